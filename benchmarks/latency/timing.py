"""Time several calls on the same inputs, in turns, so that noise falls on all of them alike."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.peers import Worker

# CPython caches a string's UTF-8, so each call gets a string that nothing has read yet.
FRESH_TEXT = "text = item.encode().decode()"
_MOST_CALLS_A_TURN = 5000
# A pattern is compiled when a text first needs it, so each call first reads the items untimed.
_WARM_UP_SECONDS = 0.2


@dataclass(frozen=True)
class Effort:
    """How many turns each call gets, and for how many seconds. A turn is one call at least."""

    rounds: int
    seconds: float


@dataclass(frozen=True)
class Call:
    """An expression to time in a worker. `prepare` runs before it, untimed, given an `item`."""

    worker: Worker
    expression: str
    prepare: str = FRESH_TEXT


@dataclass
class Timings:
    """One call's nanoseconds and outcome, by the index of its input."""

    nanoseconds: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    outcomes: dict[int, bool] = field(default_factory=dict)

    def inputs_with(self, outcome: bool) -> set[int]:
        return {index for index, seen in self.outcomes.items() if seen == outcome}

    def percentile(self, percent: int, inputs: Collection[int] | None = None) -> float:
        """In microseconds, over the calls on `inputs`, or over all."""
        ordered = sorted(self._microseconds(inputs))
        return ordered[len(ordered) * percent // 100]

    def mean(self, inputs: Collection[int] | None = None) -> float:
        """In microseconds, over the calls on `inputs`, or over all."""
        return statistics.fmean(self._microseconds(inputs))

    def _microseconds(self, inputs: Collection[int] | None) -> list[float]:
        chosen = self.nanoseconds if inputs is None else inputs
        return [ns / 1000 for index in chosen for ns in self.nanoseconds[index]]

    def add(self, samples: list[tuple[int, float, bool]]) -> None:
        for index, nanoseconds, outcome in samples:
            self.nanoseconds[index].append(nanoseconds)
            self.outcomes[index] = outcome


def race(calls: Sequence[Call], items: Sequence[Any], effort: Effort) -> list[Timings]:
    """Rotate each call over the items for as long as the effort allows."""
    _load(calls, items)
    for call in calls:
        call.worker.time_calls(call.prepare, call.expression, 0, len(items), _WARM_UP_SECONDS)
    timings = [Timings() for _ in calls]
    cursors = [0] * len(calls)
    for _ in range(effort.rounds):
        for place, call in enumerate(calls):
            samples = call.worker.time_calls(
                call.prepare, call.expression, cursors[place], _MOST_CALLS_A_TURN, effort.seconds
            )
            timings[place].add(samples)
            cursors[place] = (cursors[place] + len(samples)) % len(items)
    return timings


def sweep(calls: Sequence[Call], items: Sequence[Any], turn: int = 1000) -> list[Timings]:
    """Make each call once on every item, `turn` items at a time."""
    _load(calls, items)
    timings = [Timings() for _ in calls]
    for first in range(0, len(items), turn):
        count = min(turn, len(items) - first)
        for call, timing in zip(calls, timings, strict=True):
            timing.add(call.worker.time_calls(call.prepare, call.expression, first, count, 1e6))
    return timings


def _load(calls: Sequence[Call], items: Sequence[Any]) -> None:
    for worker in {call.worker for call in calls}:
        worker.run(items=list(items))
