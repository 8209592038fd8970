"""Turns, batches, cancellation and the bound on threads. A window here carries its own score."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from firewall_sdk.semantic._scheduler import Pending, Scheduler


class Window(NamedTuple):
    score: float
    size: int = 10


class Model:
    """Holds every batch until `gate` opens."""

    def __init__(self, batch_tokens):
        self.batch_tokens = batch_tokens
        self.batches = []
        self.entered = threading.Semaphore(0)
        self.gate = threading.Event()

    def scores(self, batch):
        self.batches.append([window.score for window in batch])
        self.entered.release()
        assert self.gate.wait(30)
        return [window.score for window in batch]


def reading(*scores):
    return lambda: Pending([Window(score) for score in scores], max)


def submit(scheduler, *scores):
    return scheduler.submit(reading(*scores))


def busy(batch_tokens, *first_scores):
    model = Model(batch_tokens)
    scheduler = Scheduler(model, workers=1)
    first = submit(scheduler, *first_scores)
    assert model.entered.acquire(timeout=30)
    return model, scheduler, first


def test_waiting_requests_share_a_batch_and_keep_their_own_scores():
    model, scheduler, _ = busy(100, 0.0)
    futures = [submit(scheduler, 0.1, 0.7), submit(scheduler, 0.2), submit(scheduler, 0.3)]
    model.gate.set()
    assert [future.result(30) for future in futures] == [0.7, 0.2, 0.3]
    assert sorted(model.batches[1]) == [0.1, 0.2, 0.3, 0.7]


def test_a_short_message_does_not_wait_for_a_long_page():
    model, scheduler, page = busy(0, *[0.1] * 100)
    message = submit(scheduler, 0.5)
    model.gate.set()
    assert (page.result(30), message.result(30)) == (0.1, 0.5)
    assert model.batches.index([0.5]) <= 2


def test_the_rest_of_a_cancelled_page_is_not_scored():
    model, scheduler, page = busy(0, *[0.1] * 100)
    assert page.cancel()
    message = submit(scheduler, 0.5)
    model.gate.set()
    assert message.result(30) == 0.5
    assert model.batches == [[0.1], [0.5]]


@pytest.mark.parametrize("requests", [1, 20])
@pytest.mark.parametrize("workers", [1, 3])
def test_as_many_batches_run_at_once_as_there_are_workers(workers, requests):
    model = Model(0)
    scheduler = Scheduler(model, workers)
    futures = [submit(scheduler, *[0.1] * 5) for _ in range(requests)]
    assert all(model.entered.acquire(timeout=30) for _ in range(workers))
    assert not model.entered.acquire(timeout=0.1)
    model.gate.set()
    assert {future.result(30) for future in futures} == {0.1}


def test_a_panic_fails_its_request_and_no_later_one():
    class Panic(BaseException):
        pass

    def read():
        raise Panic

    model, scheduler, _ = busy(100, 0.0)
    failing, later = scheduler.submit(read), submit(scheduler, 0.5)
    model.gate.set()
    assert isinstance(failing.exception(30), RuntimeError)
    assert later.result(30) == 0.5


def test_a_waiting_caller_scores_a_short_text_itself_and_counts_as_a_worker():
    model = Model(100)
    scheduler = Scheduler(model, workers=1)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(scheduler.run, reading(0.4, 0.1))
        assert model.entered.acquire(timeout=30)
        assert not first.done()
        second = scheduler.run(reading(0.5))
        assert not model.entered.acquire(timeout=0.1)
        model.gate.set()
    assert (first.result().result(0), second.result(30)) == (0.4, 0.5)


def test_a_waiting_callers_long_page_is_spread_over_the_workers():
    model = Model(0)
    page = Scheduler(model, workers=2).run(reading(*[0.1] * 5))
    assert all(model.entered.acquire(timeout=30) for _ in range(2))
    model.gate.set()
    assert page.result(30) == 0.1


def test_ctrl_c_reaches_the_caller_and_frees_its_place():
    def read():
        raise KeyboardInterrupt

    model = Model(0)
    model.gate.set()
    scheduler = Scheduler(model, workers=1)
    with pytest.raises(KeyboardInterrupt):
        scheduler.run(read)
    assert submit(scheduler, 0.5).result(30) == 0.5


def test_a_waiting_caller_needs_no_thread(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    model = Model(0)
    model.gate.set()
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert Scheduler(model, workers=2).run(reading(0.1, 0.6)).result(0) == 0.6
