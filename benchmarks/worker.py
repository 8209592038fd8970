"""Run one library's calls for a benchmark, in that library's own environment.

Requests and answers are pickles on the standard streams; `peers.Worker` is the other end. Calls
arrive as source text, as they do for `timeit`, so that no wrapper function is timed with them.
"""

import gc
import os
import pickle
import statistics
import sys
import time
from typing import Any

_TIMED_LOOP = """
def timed_loop(items, index, most_calls, deadline, clock):
    samples = []
    while True:
        item = items[index]
        {prepare}
        started = clock()
        outcome = {call}
        ended = clock()
        samples.append((index, ended - started, bool(outcome)))
        del outcome
        index = (index + 1) % len(items)
        if ended > deadline or len(samples) == most_calls:
            return samples
"""

namespace: dict[str, Any] = {}


def run(code: str, values: dict[str, Any]) -> None:
    namespace.update(values)
    exec(code, namespace)


def evaluate(expression: str) -> Any:
    return eval(expression, namespace)


def time_calls(
    prepare: str, call: str, first: int, most_calls: int, seconds: float
) -> list[tuple[int, float, bool]]:
    """Rotate over `items`. Each sample is an index, nanoseconds and the truth of the outcome."""
    clock_cost = statistics.median(ns for _, ns, _ in _sample("", "None", 0, 200, 1.0))
    samples = _sample(prepare, call, first, most_calls, seconds)
    return [(index, ns - clock_cost, outcome) for index, ns, outcome in samples]


def _sample(
    prepare: str, call: str, first: int, most_calls: int, seconds: float
) -> list[tuple[int, int, bool]]:
    exec(_TIMED_LOOP.format(prepare=prepare, call=call), namespace)
    clock = time.perf_counter_ns
    deadline = clock() + int(seconds * 1e9)
    gc.disable()
    try:
        samples: list[tuple[int, int, bool]] = namespace["timed_loop"](
            namespace["items"], first, most_calls, deadline, clock
        )
    finally:
        gc.enable()
    return samples


def main() -> None:
    # A peer prints on every block, so the answers move to a descriptor of their own.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    while True:
        try:
            name, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        pickle.dump(globals()[name](*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    main()
