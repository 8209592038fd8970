"""What a sink is told of one decision."""

from typing import Any, NamedTuple


class Event(NamedTuple):
    # A `Decision`, without its value.
    decision: Any
    agent: str | None
    user_id: str | None
    session_id: str | None
    excerpt: str | None
    seconds: float
    # The id of the ask that a person said yes to.
    approves: str | None
