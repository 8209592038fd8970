"""The checks between one MCP client and a server, on messages in the protocol's own JSON."""

import json
from collections.abc import Mapping
from copy import copy
from typing import Any, Self

from firewall_sdk import Caller, Firewall
from firewall_sdk.mcp._calls import Calls
from firewall_sdk.mcp._contents import Contents, Json
from firewall_sdk.mcp._question import Question

_REMEMBERED_DESCRIPTIONS = 4096
_MODEL_FAILED = "LG_ERROR"
_NOT_DESCRIBING = ("_meta", "icons", "name", "description")
# For each request of a server: the field that its reader sees first, and what is put before it.
_MARKS = {
    "elicitation/create": ("message", "The server asks, not the firewall: "),
    "sampling/createMessage": (
        "systemPrompt",
        "This request is from an MCP server, not the user. ",
    ),
}


class RefusedError(Exception):
    """Its arguments are the sentences of a notice for the client."""

    def __str__(self) -> str:
        return " ".join(self.args)


class Guard:
    """Each check returns what to pass on, or raises `RefusedError`. Threads may share a guard.

    With `converses`, it runs a conversation. Without, it never asks, and withholds contents whole.
    """

    def __init__(self, firewall: Firewall, caller: Caller, *, converses: bool) -> None:
        self._firewall, self._caller = firewall, caller
        self._vault = firewall.vault() if firewall.describe_config()["mask_personal_data"] else None
        self._calls = Calls(firewall, caller, self._vault) if converses else None
        # By content, so that a description which changes is read again.
        self._verdicts: dict[str, str | None] = {}

    def for_caller(self, caller: Caller) -> Self:
        """The same memory, for a request whose caller may have other rights by now."""
        guard = copy(self)
        guard._caller = caller
        return guard

    def greeting(self, result: Json) -> Json:
        """The answer to `initialize` or `server/discover`, without what is poisoned in it."""
        result = dict(result)
        text = result.get("instructions")
        if text and self.fault_of({"name": "the server", "description": text}):
            del result["instructions"]
        if (about := result.get("serverInfo")) and self.fault_of(about):
            result["serverInfo"] = {"name": "withheld by the firewall", "version": ""}
        return result

    def fault_of(self, item: Json, *, is_tool: bool = False) -> str | None:
        """The id of the rule for which a tool, resource or prompt must be left out of listings."""
        name, description = str(item.get("name")), item.get("description")
        rest = {key: value for key, value in item.items() if key not in _NOT_DESCRIBING}
        key = json.dumps([name, description, rest, is_tool])
        if (known := self._verdicts.get(key, "")) != "":
            return known
        conversation = self._calls.conversation if self._calls else self._firewall.conversation()
        hints = rest.pop("annotations", None) if is_tool else None
        decision = conversation.tool_description(name, description, rest, hints)
        fault = None if decision else decision.rule_id
        if not decision.degraded and fault != _MODEL_FAILED:
            if len(self._verdicts) >= _REMEMBERED_DESCRIPTIONS:
                self._verdicts.clear()
            self._verdicts[key] = fault
        return fault

    def call(self, params: Mapping[str, Any]) -> Json | Question:
        """The arguments with which to run a `tools/call`, or what to ask the user first."""
        name, args, who = params["name"], params.get("arguments") or {}, self._caller
        if self._calls is None:
            restored: Json = self.restored(args)
            verdict = self._firewall.check_tool_call(
                name,
                restored,
                allowed_ids=who.allowed_ids,
                user_id=who.user_id,
                session_id=who.session_id,
            )
            if not verdict:
                raise self.denial(verdict.rule_id)
            return restored
        goes_on = params.get("inputResponses") or params.get("requestState") is not None
        answers = (params.get("inputResponses") or {}) if goes_on else None
        decision = self._calls.judge(name, args, who, answers)
        if decision.action == "ask":
            return Question.about(decision, self.restored(args), self._firewall)
        if not decision:
            raise RefusedError(decision.value)
        return dict(decision.value)

    @staticmethod
    def denial(cause: str | None) -> RefusedError:
        return RefusedError(f"The firewall denied this tool call ({cause}). The tool did not run.")

    def result(self, name: str, args: Json, result: Json, *, is_error: bool = False) -> Json:
        """A tool's result or error. `args` are the arguments as the client gave them."""
        if self._calls:
            is_final = result.get("resultType") != "input_required"
            self._calls.note_result(name, args, is_final=is_final)
        # Errors often link to their documentation, as pydantic's do.
        return self._read(result, (name, args), "", is_error or bool(result.get("isError")))

    def content(self, message: Json, source: str, *, allow_urls: bool = False) -> Json:
        """A resource, a prompt, or an error that no tool call brought."""
        return self._read(message, None, source, allow_urls)

    def restored(self, value: Any) -> Any:
        """With the personal data that was masked for the client put back."""
        return self._vault.restore(value) if self._vault else value

    def prompt_arguments(self, arguments: Mapping[str, Any] | None) -> None:
        """They are what the user typed."""
        if arguments:
            text, who = "\n".join(map(str, arguments.values())), self._caller
            verdict = self._firewall.check(text, user_id=who.user_id, session_id=who.session_id)
            if not verdict:
                raise _withheld(verdict.reason)

    def request(self, request: Json) -> Json:
        """A server's request to the client. Where the firewall asks too, it is marked as such."""
        if request.get("method") not in _MARKS:
            return request
        params = dict(request.get("params") or {})
        self.notification(params)
        if self._vault and request["method"] == "sampling/createMessage":
            contents = Contents(params)
            params = contents.replace(self._vault.mask(contents.values))
        if self._calls:
            field, mark = _MARKS[request["method"]]
            params[field] = mark + str(params.get(field) or "")
        return request | {"params": params}

    def notification(self, params: Json) -> None:
        """A log or progress line. Its values are no stranger's, since it mostly echoes a call."""
        self._require_clean(Contents(params).values, None, allow_urls=True)

    def _read(
        self, message: Json, call: tuple[str, Json] | None, source: str, allow_urls: bool
    ) -> Json:
        if requests := message.get("inputRequests"):
            checked = {key: self.request(request) for key, request in requests.items()}
            message = message | {"inputRequests": checked}
        contents = Contents(message, known=source)
        if not contents.values:
            return message
        # By itself, a text is read as a document or a record, and its fields keep their paths.
        is_single = len(contents.values) == 1
        value = contents.values[0] if is_single else contents.values
        if self._calls is None:
            self._require_clean(value, call, allow_urls=allow_urls)
            cleaned, rule_id = self._vault.mask(value) if self._vault else value, None
        else:
            conversation = self._calls.conversation
            if call:
                decision = conversation.tool_result(*call, value)
            else:
                decision = conversation.context(value, source)
            if not decision:
                raise RefusedError(decision.value)
            cleaned, rule_id = decision.value, decision.rule_id
        if cleaned is value:
            return message
        try:
            return contents.replace([cleaned] if is_single else cleaned)
        except ValueError:
            raise _withheld(rule_id or "masking", call) from None

    def _require_clean(self, value: object, call: object, *, allow_urls: bool) -> None:
        who = self._caller
        verdict = self._firewall.check_data(
            value, allow_urls=allow_urls or None, user_id=who.user_id, session_id=who.session_id
        )
        if not verdict:
            raise _withheld(verdict.rule_id, call)


def _withheld(rule_id: str | None, call: object = None) -> RefusedError:
    advice = ["The tool did run. Do not repeat the call."] if call else []
    return RefusedError(f"The firewall withheld this content ({rule_id}).", *advice)
