"""The calls that wait for a person, and what that person has said yes to."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from firewall_sdk import _native

# The oldest ask lapses, and can then no longer be approved.
_MOST_PENDING = 1000


class Ask(NamedTuple):
    tool: str
    args: Any
    fingerprint: str
    # Each argument and value that a yes vouches for.
    values: list[tuple[str, str]]
    # Whether a yes also lets these exact arguments pass, once.
    holds_once: bool


def fingerprint(tool: str, args: object) -> str:
    return sha256(f"{tool!a} {_native.Ledger.canonical(args)}".encode()).hexdigest()


class Approvals:
    """Its conversation's lock guards it."""

    def __init__(self, ledger: _native.Ledger) -> None:
        self._ledger = ledger
        self._pending: dict[str, Ask] = {}
        self._values: dict[tuple[str, str, str], None] = {}
        # By fingerprint: how many yeses are still unused, also where that is none.
        self._once: Counter[str] = Counter()
        # The calls that were last held, whose results vouch for nothing.
        self._held: set[str] = set()
        # The calls that a yes has let through, and whose results are still to come.
        self._running: Counter[str] = Counter()

    def wait(self, decision_id: str, ask: Ask) -> None:
        self._pending[decision_id] = ask
        if len(self._pending) > _MOST_PENDING:
            del self._pending[next(iter(self._pending))]

    def hold(self, call: str) -> None:
        self._held.add(call)

    @property
    def holds_any(self) -> bool:
        return bool(self._held)

    def release(self, call: str) -> None:
        self._held.discard(call)

    def approve(self, decision_id: str) -> Ask:
        ask = self._pending.pop(decision_id, None)
        if ask is None:
            raise ValueError(
                "only an ask of this conversation can be approved, and only once: "
                "this decision is not waiting"
            )
        for argument, value in ask.values:
            self._vouch(ask.tool, argument, value)
        if ask.holds_once:
            self._once[ask.fingerprint] += 1
        self.release(ask.fingerprint)
        return ask

    def use(self, call: str) -> bool:
        """Whether a yes to this very call was still unused."""
        if not self._once[call]:
            return False
        self._once[call] -= 1
        self._running[call] += 1
        return True

    def was_given(self, call: str) -> bool:
        return call in self._once

    def finish(self, tool: str, args: object, *, is_live: bool) -> bool:
        """Notes a call's result, and returns whether the call was held."""
        if not (self._held or self._once):
            return False
        call = fingerprint(tool, args)
        if is_live and (self._running[call] or self.use(call)):
            self._running[call] -= 1
        return call in self._held

    def state(self) -> dict[str, Any]:
        pending = {key: ask._asdict() for key, ask in self._pending.items()}
        state = {"pending": pending, "values": list(self._values), "once": self._once}
        copy: dict[str, Any] = json.loads(json.dumps(state, default=_as_json))
        return copy

    def resume(self, state: Mapping[str, Any]) -> None:
        """Raises `KeyError`, `TypeError`, `ValueError` or `AttributeError` if it is damaged."""
        for tool, argument, value in state["values"]:
            self._vouch(tool, argument, value)
        for call, count in state["once"].items():
            if type(count) is not int or count < 0:
                raise ValueError("a count of approvals is no count")
            self._once[call] = count
        for key, entry in state["pending"].items():
            ask = Ask(**entry)
            values = [(argument, value) for argument, value in ask.values]
            words = [ask.tool, ask.fingerprint, *(word for pair in values for word in pair)]
            if any(type(word) is not str for word in words) or type(ask.holds_once) is not bool:
                raise TypeError("a pending ask has a field of the wrong type")
            self._pending[key] = ask._replace(values=values)
            self._held.add(ask.fingerprint)

    def _vouch(self, tool: str, argument: str, value: str) -> None:
        self._ledger.approve(tool, argument, value)
        self._values[tool, argument, value] = None


def _as_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return list(value)
    dump = getattr(value, "model_dump", None)
    return dump() if dump else getattr(value, "__dict__", None) or str(value)
