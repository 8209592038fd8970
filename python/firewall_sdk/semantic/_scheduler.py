"""Runs requests on a bounded number of threads, and lets those that wait share a batch."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias
from weakref import WeakSet

from firewall_sdk._values.report import Report

_MOST_WINDOWS_WAITING = 8192


class Pending(NamedTuple):
    """Windows to score, each with a `size` in tokens, and what makes a verdict of their scores."""

    windows: Sequence[Any]
    conclude: Callable[[Sequence[Any]], Report]


Read: TypeAlias = Callable[[], Report | Pending]


class Scorer(Protocol):
    batch_tokens: int

    def scores(self, batch: Sequence[Any]) -> Sequence[Any]: ...


@dataclass
class _Request:
    read: Read
    # Never marked as running, so that it can be cancelled between two batches.
    future: Future[Report] = field(default_factory=Future)
    pending: Pending = field(init=False)
    waiting: list[int] = field(default_factory=list)
    scores: dict[int, Any] = field(default_factory=dict)

    def finish(self, outcome: Report | Exception) -> None:
        with suppress(InvalidStateError):
            if isinstance(outcome, Exception):
                self.future.set_exception(outcome)
            else:
                self.future.set_result(outcome)


class Scheduler:
    """Requests take turns window by window, so a long page does not hold up a short message.

    Nothing waits for a batch to fill. A thread lives only while there is work, so there is
    nothing to close.
    """

    def __init__(self, scorer: Scorer, workers: int) -> None:
        self._scorer = scorer
        self._workers = workers
        self.forget_work()
        _schedulers.add(self)

    def forget_work(self) -> None:
        self._lock = threading.Lock()
        self._unread: deque[_Request] = deque()
        self._turns: deque[_Request] = deque()
        self._windows_waiting = 0
        self._threads = 0

    def submit(self, read: Read) -> Future[Report]:
        request = _Request(read)
        with self._lock:
            self._add_thread()
            self._unread.append(request)
        return request.future

    def run(self, read: Read) -> Future[Report]:
        """`submit` for a caller who would only wait, and may stand in for an idle worker.

        For a short text, starting a thread and handing over add half as much again.
        """
        with self._lock:
            stands_in = self._threads < self._workers
            self._threads += stands_in
        if not stands_in:
            return self.submit(read)
        request = _Request(read)
        try:
            reading = read()
            if isinstance(reading, Report):
                request.finish(reading)
            elif sum(window.size for window in reading.windows[1:]) <= self._scorer.batch_tokens:
                request.finish(reading.conclude(self._scorer.scores(reading.windows)))
            else:
                self._queue_windows(request, reading)
        except BaseException as error:
            # Ctrl-C and its like belong to the caller. PyO3 offers no class to catch a panic by.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            request.finish(_as_exception(error))
        finally:
            self._stand_down()
        return request.future

    def _stand_down(self) -> None:
        """Leave the caller's place to a thread if work is waiting."""
        with self._lock:
            self._threads -= 1
            try:
                if self._unread or self._turns:
                    self._add_thread()
                return
            except RuntimeError:
                self._threads += 1
        self._work()

    def _add_thread(self) -> None:
        if self._threads < self._workers:
            try:
                threading.Thread(target=self._work, name="firewall-semantic", daemon=False).start()
                self._threads += 1
            except RuntimeError:
                # The system has no thread to spare. Those that are running can do the work.
                if not self._threads:
                    raise

    def _work(self) -> None:
        while step := self._next_step():
            step()

    def _next_step(self) -> Callable[[], None] | None:
        with self._lock:
            # Reading first fills batches, but windows take memory, so their number is bounded.
            if self._unread and self._windows_waiting < _MOST_WINDOWS_WAITING:
                return partial(self._read, self._unread.popleft())
            if self._turns:
                batch = self._take_batch()
                if self._turns:
                    self._add_thread()
                return partial(self._score, batch)
            self._threads -= 1
            return None

    def _take_batch(self) -> list[tuple[_Request, int]]:
        batch: list[tuple[_Request, int]] = []
        tokens = 0
        while self._turns and tokens <= self._scorer.batch_tokens:
            request = self._turns.popleft()
            if request.future.done():
                self._windows_waiting -= len(request.waiting)
                continue
            index = request.waiting.pop()
            self._windows_waiting -= 1
            batch.append((request, index))
            tokens += request.pending.windows[index].size
            if request.waiting:
                self._turns.append(request)
        return batch

    def _read(self, request: _Request) -> None:
        if request.future.done():
            return
        try:
            reading = request.read()
        except BaseException as error:
            request.finish(_as_exception(error))
            return
        if isinstance(reading, Report):
            request.finish(reading)
        else:
            self._queue_windows(request, reading)

    def _queue_windows(self, request: _Request, pending: Pending) -> None:
        with self._lock:
            request.pending, request.waiting = pending, list(range(len(pending.windows)))
            self._windows_waiting += len(pending.windows)
            self._turns.append(request)

    def _score(self, batch: list[tuple[_Request, int]]) -> None:
        try:
            scores = self._scorer.scores([request.pending.windows[at] for request, at in batch])
            complete = []
            with self._lock:
                for (request, at), score in zip(batch, scores, strict=True):
                    request.scores[at] = score
                    if len(request.scores) == len(request.pending.windows):
                        complete.append(request)
            for request in complete:
                in_order = [request.scores[at] for at in sorted(request.scores)]
                request.finish(request.pending.conclude(in_order))
        except BaseException as error:
            for request, _ in batch:
                request.finish(_as_exception(error))


def _as_exception(error: BaseException) -> Exception:
    """A panic in a Rust extension is no `Exception`, but it too must only fail the scan."""
    return error if isinstance(error, Exception) else RuntimeError(repr(error))


def _forget_parents_work() -> None:
    for scheduler in _schedulers:
        scheduler.forget_work()


_schedulers: WeakSet[Scheduler] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents_work)
