"""The checks of one run of an agent, where a firewall judges each text and call by itself."""

import warnings
from functools import partial
from typing import Any

from firewall_sdk import Caller, Firewall, ScanResult
from firewall_sdk.integrations._replies import AuditedStream, Denials, UnjudgedStream
from firewall_sdk.integrations._structures import parsed
from firewall_sdk.integrations._verdict import Verdict
from firewall_sdk.trace import normalize_trace

# What the model is told. None quotes the attacker's own words.
_CALL_DENIED = "The firewall denied this tool call ({}). The tool did not run."
_RESULT_WITHHELD = (
    "The firewall withheld this content ({}). The tool did run, so do not repeat the call."
)


class Guard:
    """Keeps nothing between checks: it never asks, and it withholds a whole result."""

    def __init__(self, firewall: Firewall, caller: Caller) -> None:
        self.firewall, self.caller = firewall, caller
        self.system_prompt = ""
        self.denials = Denials()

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
        return self.denials.judge_whole(text, self._judge_reply)

    def stream(self) -> AuditedStream:
        audit = partial(self.denials.audit_start, judge=self._judge_reply)
        return AuditedStream(self._unaudited_stream(), audit)

    def restored(self, data: Any) -> Any:
        """A text or JSON data for a person to read, with all but the secrets put back."""
        return data

    def _judge_reply(self, text: str) -> Verdict:
        who = self.caller
        result = self.firewall.check_output(
            text, user_id=who.user_id, session_id=who.session_id, **self._reply_options()
        )
        return Verdict.of_scan(result, text)

    def _unaudited_stream(self) -> Any:
        if self.firewall.describe_config()["mode"] == "monitor":
            return UnjudgedStream()
        return self.firewall.stream_output(**self._reply_options())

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
