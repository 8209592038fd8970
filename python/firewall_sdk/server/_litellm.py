"""LiteLLM's generic guardrail API: one request before the model is called, and one after."""

import logging
from collections.abc import Iterator
from typing import Any

from firewall_sdk import Caller, Conversation, Decision, Firewall
from firewall_sdk.server._checks import refusing_bad_arguments, require_working_models
from firewall_sdk.server._histories import Histories
from firewall_sdk.server._metrics import Metrics
from firewall_sdk.server._shapes import GuardrailAnswer, GuardrailRequest, Record

_log = logging.getLogger("firewall_sdk.server")

_NO_HISTORY = (
    "The firewall blocked a tool call, because it does not have the messages that led to it. "
    "It needs LiteLLM's pre_call mode too, and both checks of a call at the same copy."
)
_CANNOT_REWRITE = "The firewall would have to change this {}, which LiteLLM cannot do here."
_TYPE_IT = "If you do want this, ask for it in a new message, and type the value yourself."
# What the model has read is unknown, so a stranger's text is assumed.
_UNKNOWN_HISTORY = [{"role": "tool", "tool_call_id": "unknown", "content": "Some text."}]


class Guardrail:
    def __init__(self, firewall: Firewall, metrics: Metrics) -> None:
        config = firewall.describe_config()
        if would_mask := config.pop("mask_personal_data"):
            firewall = Firewall(**config)
        _log.log(
            logging.WARNING if would_mask else logging.INFO,
            "The LiteLLM route masks no personal data, since it cannot rewrite tool calls.",
        )
        self._firewall, self._metrics, self._histories = firewall, metrics, Histories()
        self._monitors = config["mode"] == "monitor"

    def litellm(self, request: GuardrailRequest) -> GuardrailAnswer:
        if request["input_type"] == "request":
            return self._before_model(request)
        return self._after_model(request)

    def _before_model(self, request: GuardrailRequest) -> GuardrailAnswer:
        texts, rows = request.get("texts") or [], request.get("structured_messages")
        messages = rows or [{"role": "user", "content": text} for text in texts]
        replies = (at for at, each in enumerate(messages) if each.get("role") == "assistant")
        start = max(replies, default=-1) + 1
        # LiteLLM makes the rows by translation, which may leave a text out.
        in_rows = set(_strings(messages))
        left_out = [text for text in dict.fromkeys(texts) if text and text not in in_rows]
        history = messages + [{"role": "context", "content": text} for text in left_out]

        with refusing_bad_arguments(start):
            conversation = self._conversation(request, history[:start])
            decisions = conversation.add_messages(history[start:])
        self._metrics.count(*decisions)
        require_working_models(conversation.decisions)
        # An earlier message that was denied becomes a notice, or it would block every later turn.
        for decision in [each for each in decisions if each.checkpoint == "input"][-1:]:
            if not decision:
                return _blocked(decision)

        answer: GuardrailAnswer = {"action": "GUARDRAIL_INTERVENED"}
        cleaned = conversation.messages
        changes = list(_changes(history, cleaned))
        new_texts = {old: new for old, new in changes if old is not None}
        if new_texts:
            answer["texts"] = [new_texts.get(text, text) for text in texts]
        # Texts go back in place, where rows are translated again and may lose something.
        if not {old for old, _ in changes} <= set(texts):
            if not rows or cleaned[len(rows) :] != history[len(rows) :]:
                return self._refuse(_CANNOT_REWRITE.format("request"))
            answer["structured_messages"] = cleaned[: len(rows)]

        tools = request.get("tools") or []
        verdicts = self._describe(request, tools)
        if not all(verdicts):
            answer["tools"] = [tool for tool, ok in zip(tools, verdicts, strict=True) if ok]
            # To LiteLLM, an empty list means that nothing changed.
            if not answer["tools"]:
                return _blocked(verdicts[0])
        self._histories.keep(request, history)
        return answer if len(answer) > 1 else {"action": "NONE"}

    def _describe(self, request: GuardrailRequest, tools: list[Record]) -> list[Decision]:
        """Apart from the history: these are mostly the client's own, and no stranger's text."""
        conversation, decisions = self._conversation(request, []), []
        for tool in tools:
            function = tool.get("function")
            name = (function if isinstance(function, dict) else tool).get("name")
            decisions.append(conversation.tool_description(str(name or ""), None, tool))
        self._metrics.count(*decisions)
        require_working_models(decisions)
        return decisions

    def _after_model(self, request: GuardrailRequest) -> GuardrailAnswer:
        history, calls = self._histories.find(request), request.get("tool_calls")
        if history is None and calls and not self._monitors:
            return self._refuse(_NO_HISTORY)
        conversation = self._conversation(request, _UNKNOWN_HISTORY if history is None else history)
        texts = request.get("texts") or []
        # A provider cuts one reply into several texts, at citations and in mid-sentence.
        replies = [*texts, "".join(texts)] if len(texts) > 1 else texts
        decisions = [conversation.reply(text) for text in replies if text]
        if calls:
            with refusing_bad_arguments(0):
                decisions += conversation.add_messages([{"role": "assistant", "tool_calls": calls}])
        self._metrics.count(*decisions)
        require_working_models(decisions)
        for action in ("deny", "ask"):
            for decision in decisions:
                if decision.action == action:
                    return _blocked(decision)
        # The tool would get a secret's placeholder.
        if any(each.changed and each.checkpoint == "tool_call" for each in decisions):
            return self._refuse(_CANNOT_REWRITE.format("tool call"))
        return {"action": "NONE"}

    def _conversation(self, request: GuardrailRequest, history: list[Record]) -> Conversation:
        key = request.get("request_data") or {}
        caller = Caller(
            user_id=key.get("user_api_key_end_user_id") or key.get("user_api_key_user_id"),
            session_id=request.get("litellm_trace_id") or "",
            requester_email=key.get("user_api_key_user_email") or "",
        )
        return self._firewall.conversation(caller=caller, history=history)

    def _refuse(self, reason: str) -> GuardrailAnswer:
        _log.warning(reason)
        return (
            {"action": "NONE"}
            if self._monitors
            else {"action": "BLOCKED", "blocked_reason": reason}
        )


def _blocked(decision: Decision) -> GuardrailAnswer:
    reason = f"Blocked by the firewall ({decision.rule_id}). {decision.reason}"
    if decision.action == "ask":
        reason = f"{reason} {_TYPE_IT}"
    return {"action": "BLOCKED", "blocked_reason": reason}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _changes(old: Any, new: Any) -> Iterator[tuple[str | None, Any]]:
    """Each text that changed, with what it became. `None` stands for any other change."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _changes(old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _changes(*pair)
    else:
        yield old if isinstance(old, str) and isinstance(new, str) else None, new
