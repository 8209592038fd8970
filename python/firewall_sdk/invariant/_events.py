"""A trace as events that Invariant is sure to accept.

It reports an event that it cannot parse by printing it whole, and then analyses nothing.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from firewall_sdk.invariant import _budget
from firewall_sdk.trace import normalize_trace

# Invariant takes a string with this value for the whole trace, and recurses without end.
_ROOT_MARKER = "<root>"


def events_of(trace: Sequence[Any]) -> list[dict[str, Any]]:
    """Raises `BudgetError` for a trace that is too long, too large or too deep."""
    if isinstance(trace, list | tuple):  # Before the work of reading it.
        _require_events(len(trace))
    try:
        messages = normalize_trace(trace)
    except RecursionError:
        raise _budget.BudgetError(f"over {_budget.MAX_DEPTH} levels of nesting") from None
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    _require_events(len(messages) + len(calls))
    for call in calls:
        call["id"] = _optional_text(call["id"])
        call["function"]["name"] = str(call["function"]["name"])
    for message in messages:
        if message["role"] == "tool":
            message["tool_call_id"] = _optional_text(message["tool_call_id"])
    copier = _Copier()
    return [copier.copy(message, 0) for message in messages]


def _require_events(count: int) -> None:
    _budget.require(count <= _budget.MAX_EVENTS, _budget.MAX_EVENTS, "events")


def _optional_text(value: object) -> str | None:
    return None if value is None else str(value)


class _Copier:
    """Copies values as JSON's types, and counts their size as it goes."""

    # What a value costs beside its text: Invariant's time goes by values more than by length.
    _CHARACTERS_PER_VALUE = 20

    def __init__(self) -> None:
        self._size = 0

    def copy(self, value: object, depth: int) -> Any:
        _budget.require(depth <= _budget.MAX_DEPTH, _budget.MAX_DEPTH, "levels of nesting")
        self._charge(self._CHARACTERS_PER_VALUE)
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            return {self._text(key): self.copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.copy(item, depth + 1) for item in value]
        return self._text(value)

    def _text(self, value: object) -> str:
        text = str(value)
        self._charge(len(text))
        if text == _ROOT_MARKER:
            return text + " "
        # Pydantic refuses lone surrogates.
        return text.encode("utf-8", "replace").decode()

    def _charge(self, characters: int) -> None:
        self._size += characters
        _budget.require(self._size <= _budget.MAX_CHARACTERS, _budget.MAX_CHARACTERS, "characters")
