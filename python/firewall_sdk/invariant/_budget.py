"""How much work one trace may cause. The conversation sets its size, so past this it blocks."""

import time

MAX_EVENTS = 1_000
MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 32
MAX_EVALUATIONS = 200_000
MAX_FAN_OUT = 20_000
MAX_CPU_SECONDS = 20


class BudgetError(Exception):
    """Its message names the limit, and holds nothing from the trace."""


def require(within: bool, limit: int, unit: str) -> None:
    if not within:
        raise BudgetError(f"over {limit:,} {unit}")


class Budget:
    """The work done on one trace, by the thread that made this object."""

    def __init__(self) -> None:
        self._evaluations = 0
        self._fan_out = 0
        # Time on the CPU, so that a busy machine does not turn a pass into a block.
        self._deadline = time.thread_time() + MAX_CPU_SECONDS

    def charge_evaluation(self) -> None:
        self._evaluations += 1
        require(self._evaluations <= MAX_EVALUATIONS, MAX_EVALUATIONS, "evaluations")
        require(time.thread_time() <= self._deadline, MAX_CPU_SECONDS, "seconds of CPU time")
        self._fan_out = 0

    def charge_task(self) -> None:
        """A quantifier makes a task for each combination of events before it evaluates any."""
        self._fan_out += 1
        require(self._fan_out <= MAX_FAN_OUT, MAX_FAN_OUT, "combinations in a quantifier")
