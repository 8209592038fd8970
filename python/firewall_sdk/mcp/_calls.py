"""A conversation's tool calls, across the several requests that one call can take in MCP."""

import json
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from threading import Lock
from typing import Any

from firewall_sdk import Caller, Decision, Firewall, Vault
from firewall_sdk.mcp._contents import Json
from firewall_sdk.mcp._question import KEY_PREFIX

# Of the calls that wait for an answer, the oldest lapses. It is then judged anew.
_MOST_WAITING = 1000


class Calls:
    def __init__(self, firewall: Firewall, caller: Caller, vault: Vault | None) -> None:
        # A conversation has one caller, whose rights may change from request to request.
        self._allowed_ids: list[Any] = []
        caller = replace(caller, allowed_ids=self._allowed_ids)
        self.conversation = firewall.conversation(caller=caller, sees_user=False, vault=vault)
        self._lock = Lock()
        self._asked: dict[str, tuple[str, Decision]] = {}
        self._unfinished: dict[str, Decision] = {}
        self._allowed: dict[str, Decision] = {}

    def judge(
        self, name: str, args: Json, caller: Caller, answers: Mapping[str, Any] | None
    ) -> Decision:
        """`answers` is `None` unless the request goes on with an earlier one."""
        if isinstance(caller.allowed_ids, str | bytes):
            raise TypeError("allowed_ids must be a collection of ids, and not one string")
        call = _identity(name, args)
        with self._lock:
            self._allowed_ids[:] = () if caller.allowed_ids is None else caller.allowed_ids
            if answers is not None and call in self._unfinished:
                decision = self._unfinished.pop(call)
            elif (declined := self._take_answers(call, answers or {})) is not None:
                return declined
            else:
                # After a yes too, as this uses it up.
                decision = self.conversation.tool_call(name, args)
            if decision.action == "ask":
                _remember(self._asked, KEY_PREFIX + decision.id, (call, decision))
            elif decision:
                _remember(self._allowed, call, decision)
        return decision

    def note_result(self, name: str, args: Json, *, is_final: bool) -> None:
        """A call that the server has a question about comes again, and needs no second yes."""
        call = _identity(name, args)
        with self._lock:
            if (decision := self._allowed.pop(call, None)) and not is_final:
                _remember(self._unfinished, call, decision)

    def _take_answers(self, call: str, answers: Mapping[str, Any]) -> Decision | None:
        """Passes a yes on to the conversation, and returns a deny for anything else."""
        for key, answer in answers.items():
            asked_call, ask = self._asked.pop(key, (None, None))
            if ask is None or asked_call != call:
                continue
            if not (isinstance(answer, Mapping) and answer.get("action") == "accept"):
                notice = (
                    f"The firewall denied this tool call ({ask.rule_id}). The tool did not run, "
                    "as the user did not approve it."
                )
                return replace(ask, action="deny", value=notice)
            self.conversation.approve(ask)
        return None


def _identity(name: str, args: Json) -> str:
    return sha256(json.dumps([name, args], sort_keys=True, default=repr).encode()).hexdigest()


def _remember(calls: dict[str, Any], key: str, value: object) -> None:
    calls[key] = value
    if len(calls) > _MOST_WAITING:
        del calls[next(iter(calls))]
