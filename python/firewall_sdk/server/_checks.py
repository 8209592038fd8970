"""`/v1/check` and `/v1/conversation`. Each request gets a conversation of its own."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from os import urandom
from typing import Any

from firewall_sdk import Caller, Decision, Firewall, ScanResult
from firewall_sdk.server._bodies import fields_of
from firewall_sdk.server._metrics import Metrics
from firewall_sdk.server._refusal import Refusal, without_quotations
from firewall_sdk.server._shapes import CheckRequest, ConversationRequest

_BEYOND_THE_RULES = ("semantic", "agent_intents", "mask_personal_data", "on_decision", "otel")
_MODEL_FAILED = "LG_ERROR"
# The library's errors begin with the argument that is at fault. Any other is the service's own.
_BAD_ARGUMENT = re.compile(r"(history|messages)\[(\d+)\]|state\b|protected\b")


class Checks:
    def __init__(self, firewall: Firewall, metrics: Metrics) -> None:
        self._firewall, self._metrics = firewall, metrics
        self._scans = _sufficient_scans(firewall)

    def check(self, request: CheckRequest) -> dict[str, Any]:
        checkpoint, value = request["checkpoint"], request["value"]
        if (scan := self._scans.get(checkpoint)) and scan(value).clean:
            decision = Decision("allow", checkpoint, urandom(12).hex(), value)
        else:
            decision = self._decide(request)
        self._metrics.count(decision)
        return fields_of(decision)

    def _decide(self, request: CheckRequest) -> Decision:
        # A call comes without the user's words, so it cannot be asked to repeat them.
        conversation = self._firewall.conversation(sees_user=request["checkpoint"] != "tool_call")
        value: Any = request["value"]
        match request["checkpoint"]:
            case "input":
                decision = conversation.user_message(value)
            case "data":
                decision = conversation.context(value)
            case "description":
                decision = conversation.tool_description("", value)
            case "tool_call":
                decision = conversation.tool_call(value["name"], value["args"])
            case "output":
                decision = conversation.reply(value)
        require_working_models([decision])
        return decision

    def conversation(self, request: ConversationRequest) -> dict[str, Any]:
        messages, start = request["messages"], request.get("start")
        if start is None:
            start = len(messages) - 1
        elif start > len(messages):
            raise Refusal(409, f"start: is past the end of the {len(messages)} messages")
        with refusing_bad_arguments(start):
            conversation = self._firewall.conversation(
                caller=Caller(**(request.get("caller") or {})),
                protected=request.get("protected") or (),
                history=messages[:start],
                state=request.get("state"),
            )
            for index, decision_id in enumerate(request.get("approve") or ()):
                try:
                    conversation.approve(decision_id)
                except ValueError:
                    cause = "no ask with this id is waiting in the state"
                    raise Refusal(409, f"approve[{index}]: {cause}") from None
            decisions = conversation.add_messages(messages[start:])
        self._metrics.count(*decisions)
        require_working_models(conversation.decisions)
        return {
            "decisions": list(map(fields_of, decisions)),
            "messages": conversation.messages,
            "state": conversation.state(),
        }


def _sufficient_scans(firewall: Firewall) -> dict[str, Callable[[Any], ScanResult]]:
    """The scans whose clean verdict is a new conversation's too, at a fraction of its cost."""
    config = firewall.describe_config()
    if config["mode"] == "monitor" or any(config[name] for name in _BEYOND_THE_RULES):
        return {}
    return {
        "input": firewall.scan_input,
        "data": partial(firewall.scan_data, allow_urls=True),
        "output": firewall.scan_output,
    }


def require_working_models(decisions: Iterable[Decision]) -> None:
    """In monitor mode nothing is enforced, so a model that fails stops nothing either."""
    for decision in decisions:
        if decision.rule_id == _MODEL_FAILED and decision.would is None:
            raise Refusal(500, "a model failed, so there is no verdict; the service's log says why")


@contextmanager
def refusing_bad_arguments(start: int) -> Iterator[None]:
    """`start` is the index of the first message that is not history."""
    try:
        yield
    except (TypeError, ValueError) as error:
        message = str(error)
        if not (argument := _BAD_ARGUMENT.match(message)):
            raise
        if argument[1]:
            index = int(argument[2]) + (start if argument[1] == "messages" else 0)
            message = f"messages[{index}]{message[argument.end() :]}"
        raise Refusal(409, without_quotations(message)) from None
