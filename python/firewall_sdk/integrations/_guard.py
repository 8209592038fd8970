"""The checks of one run of an agent, where a firewall judges each text and call by itself."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from firewall_sdk import Caller, Decision, Firewall, ScanResult
from firewall_sdk.integrations._structures import parsed
from firewall_sdk.trace import normalize_trace

# What the model is told. None quotes the attacker's own words.
_CALL_DENIED = "The firewall denied this tool call ({}). The tool did not run."
_RESULT_WITHHELD = (
    "The firewall withheld this content ({}). The tool did run, so do not repeat the call."
)
_NOBODY_TO_ASK = (
    "The firewall denied this tool call ({}): it needs a person's approval, and there is nobody "
    "to ask. The tool did not run."
)


class Verdict(NamedTuple):
    """`value` is what to pass on. An allow names a rule where a part was cut out."""

    action: str
    value: Any
    rule_id: str | None = None
    rule_name: str | None = None
    matched_text: str | None = None
    reason: str | None = None
    id: str | None = None

    @classmethod
    def of(cls, decision: Decision) -> Self:
        if decision and decision.would:
            return cls("allow", decision.value)
        rule = decision.rule_id, decision.rule_name
        return cls(decision.action, decision.value, *rule, "", decision.reason, decision.id)

    @classmethod
    def of_scan(cls, result: ScanResult, value: Any, notice: str = "") -> Self:
        if result.clean:
            return cls("allow", value)
        notice = notice.format(result.rule_id)
        return cls("deny", notice, result.rule_id, result.rule_name, result.matched_text)

    @classmethod
    def of_message(cls, decisions: Sequence[Decision], message: object) -> Self:
        """Only its user's own words deny a message. Any other part is replaced within it."""
        for decision in decisions:
            if decision.checkpoint == "input" and not decision:
                return cls.of(decision)._replace(value=message)
        named = (cls.of(decision) for decision in decisions if decision.checkpoint != "tool_call")
        first = next((verdict for verdict in named if verdict.rule_id), cls("allow", None))
        return first._replace(action="allow", value=message)

    @property
    def result(self) -> ScanResult:
        return ScanResult(self.rule_id is None, self.rule_id, self.rule_name, self.matched_text)

    def unanswered(self) -> Self:
        """An ask as a deny."""
        return self._replace(action="deny", value=_NOBODY_TO_ASK.format(self.rule_id))


class Guard:
    """Keeps nothing between checks: it never asks, and it withholds a whole result."""

    def __init__(self, firewall: Firewall, caller: Caller) -> None:
        self.firewall, self.caller = firewall, caller
        self.system_prompt = ""

    def update(self, caller: Caller, system_prompt: str | None = None) -> None:
        self.caller = caller
        if system_prompt is not None:
            self.system_prompt = system_prompt

    def message(self, message: object) -> Verdict:
        """A user's message, with any documents in it. The verdict's value is a message too."""
        conversation = self.firewall.conversation(caller=self.caller)
        decisions = conversation.add_messages([message])
        verdict = Verdict.of_message(decisions, conversation.messages[0])
        if verdict.action == "allow":
            return verdict
        # A decision does not quote the attack, and a `ScanResult` does.
        text = "\n".join(entry["content"] for entry in normalize_trace([message]))
        scan = self.firewall.scan_input(text)
        is_same = scan.rule_id == verdict.rule_id
        return verdict._replace(matched_text=scan.matched_text) if is_same else verdict

    def call(self, call_id: str, name: str, args: Any) -> Verdict:
        who = self.caller
        result = self.firewall.check_tool_call(
            name, args, allowed_ids=who.allowed_ids, user_id=who.user_id, session_id=who.session_id
        )
        return Verdict.of_scan(result, args, _CALL_DENIED)

    def result(self, call_id: str, content: Any, *, allow_urls: bool | None = None) -> Verdict:
        """A result as it is sent to the model: a text, or a list of content blocks."""
        blocks = content if isinstance(content, list) else [content]
        # Parsed, since the classifier takes a long JSON text for one odd sentence.
        texts = [parsed(_text_of(block)) for block in blocks]
        return Verdict.of_scan(self.data(texts, allow_urls), content, _RESULT_WITHHELD)

    def data(self, value: object, allow_urls: bool | None) -> ScanResult:
        who = self.caller
        return self.firewall.check_data(
            value, allow_urls=allow_urls, user_id=who.user_id, session_id=who.session_id
        )

    def reply(self, text: str) -> Verdict:
        who = self.caller
        result = self.firewall.check_output(
            text, user_id=who.user_id, session_id=who.session_id, **self._reply_options()
        )
        return Verdict.of_scan(result, text)

    def stream(self) -> Any:
        return self.firewall.stream_output(**self._reply_options())

    def restored(self, data: Any) -> Any:
        """A text or JSON data for a person to read, with all but the secrets put back."""
        return data

    def _reply_options(self) -> dict[str, Any]:
        return {
            "system_prompt": self.system_prompt,
            "requester_email": self.caller.requester_email,
            "allowed_ids": self.caller.allowed_ids,
            "all_user_emails": self.caller.all_user_emails,
        }


def warn_if_withheld(tool: str, verdict: Verdict) -> None:
    if verdict.action == "deny":
        warnings.warn(
            f"The model does not get the tool {tool!a}: its description was blocked by "
            f"{verdict.rule_id} ({verdict.rule_name}).",
            stacklevel=1,
        )


def _text_of(block: object) -> str:
    if isinstance(block, str):
        return block
    [entry] = normalize_trace([{"role": "tool", "tool_call_id": "", "content": [block]}])
    return str(entry["content"])
