"""The Agents SDK's items and tool outputs on their way through a guard."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import agents

from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._guard import Guard
from firewall_sdk.integrations._structures import as_json_data, digest, parsed, text_in
from firewall_sdk.integrations._verdict import Verdict

_OUTPUTS = ("function_call_output", "custom_tool_call_output")
# Python's parser takes a hundred times a text's size in memory.
_LONGEST_LITERAL = 200_000
# JSON and Python spell a date differently.
_DATE = re.compile(r"\d{4}-\d\d-\d\d[\dT:.+Z-]*")


def as_items(given: str | Sequence[Any]) -> list[Any]:
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return [item if isinstance(item, Mapping) else as_json_data(item) for item in items]


def result_key(call_id: object) -> str:
    return f"result {call_id}"


def key_of(item: Mapping[str, Any]) -> str:
    if item.get("role") == "assistant":
        return digest("assistant", item.get("id"), said(item))
    if "role" in item:
        return digest(item["role"], item.get("content"))
    if item.get("type") in _OUTPUTS:
        return digest(item.get("call_id"), item.get("output"))
    return digest(item.get("type"), item.get("call_id") or item.get("id"), item.get("name"))


def said(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or part.get("refusal") or "" for part in content)


def is_answer(item: Mapping[str, Any]) -> bool:
    return item.get("role") == "assistant"


def scan_input(guard: Guard, items: Sequence[Any], *, only_new: bool) -> Iterator[Verdict]:
    """The verdicts of a guard without a conversation, from the last item to the first."""
    for item in reversed(items):
        if only_new and is_answer(item):
            return
        if item.get("role") == "user":
            yield guard.message(item)
        elif item.get("type") in _OUTPUTS:
            yield guard.result(item.get("call_id"), item.get("output"), allow_urls=True)


def read_input(
    guard: ConversationGuard, items: Sequence[Any], *, is_from_model: bool
) -> list[Verdict]:
    """All before the user's last message is history: a session also keeps a blocked message."""
    items = [item for item in items if not _is_read(guard, item)]
    users = (at for at, item in enumerate(items) if item.get("role") == "user")
    start = max(users, default=0)
    given = [_as_record(item) for item in items]
    if is_from_model:
        given = [
            {**item, "role": "context"} if item.get("role") == "user" else item for item in given
        ]
    verdicts = [*guard.history(given[:start]), *map(guard.message, given[start:])]
    for item, read, verdict in zip(items, given, verdicts, strict=True):
        role = {"role": item["role"]} if "role" in item else {}
        guard.show(key_of(item), None if verdict.value is read else {**verdict.value, **role})
    # A history's old verdicts stop nothing.
    return [verdict._replace(action="allow") for verdict in verdicts[:start]] + verdicts[start:]


def _is_read(guard: ConversationGuard, item: Mapping[str, Any]) -> bool:
    if item.get("type") in _OUTPUTS and guard.has_read(result_key(item.get("call_id"))):
        return True
    # A user may say the same twice.
    return item.get("role") != "user" and guard.has_read(key_of(item))


def for_model(guard: ConversationGuard, item: Any) -> Any:
    """An item that came by no guardrail, such as a shell's output, is read now."""
    [data] = as_items([item])
    if not guard.has_read(key := key_of(data)):
        if data.get("type") in _OUTPUTS and guard.has_read(result_key(data.get("call_id"))):
            view = guard.view(result_key(data["call_id"]), None)
            guard.show(key, None if view is None else {**data, "output": view})
        else:
            read = _as_record(data)
            view = guard.message(read).value
            guard.show(key, None if view is read else view)
    return guard.view(key, item)


def sent_as(call: Any, output: object) -> Any:
    """The SDK sends a tool's result as content blocks, or else as its `str`."""
    if isinstance(output, str) or call is None:
        return output if isinstance(output, str) else str(output)
    return agents.ItemHelpers.tool_call_output_item(call, output)["output"]


def as_json(sent: Any, output: object) -> Any:
    """A record as JSON, in which its fields can be told apart, unless that would show more."""
    if not isinstance(sent, str) or isinstance(output, str):
        return sent
    data = as_json_data(output)
    if not isinstance(data, dict | list) or not _shows_all(sent, data):
        return sent
    return json.dumps(data, ensure_ascii=False)


def as_scanned(sent: Any, output: object) -> Any:
    """An object's `str` may hold more than its fields, and hides their line breaks in escapes."""
    if not isinstance(sent, str) or isinstance(output, str):
        return sent
    fields = json.dumps(as_json_data(output), ensure_ascii=False)
    return fields if _literal(sent) is not None else [sent, fields]


def as_output(content: Any) -> Any:
    """Content blocks in the form in which a tool returns them."""
    if not isinstance(content, list):
        return content
    return [{**block, "type": block["type"].removeprefix("input_")} for block in content]


def arguments(text: str | None) -> Any:
    """`None` if they are not JSON."""
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None


def custom_input(given: str, allowed: object) -> str:
    """A conversation reads a custom tool's text as a record, if it is JSON."""
    if isinstance(allowed, str):
        return allowed
    return given if allowed == arguments(given) else json.dumps(allowed, ensure_ascii=False)


def answer_text(text: str, *, is_json: bool) -> str:
    return text_in(parsed(text)) if is_json else text


def restore_message(guard: Guard, message: Any, *, is_json: bool) -> None:
    for part in message.content:
        if part.type != "output_text":
            continue
        if is_json and (data := parsed(part.text)) is not part.text:
            part.text = json.dumps(guard.restored(data), ensure_ascii=False)
        else:
            part.text = str(guard.restored(part.text))


def _shows_all(sent: str, data: object) -> bool:
    """An object's `str` may leave a field out, so that the model does not get it."""
    at = 0
    for text in _strings(data):
        if not _DATE.fullmatch(text) and (at := sent.find(repr(text)[1:-1], at)) < 0:
            return False
    return True


def _strings(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for item in data.items() if isinstance(data, dict) else data:
            yield from _strings(item)


def _literal(text: str) -> Any:
    """The plain dict or list whose `str` this is, or `None`."""
    if not text.startswith(("{'", "[{'")) or len(text) > _LONGEST_LITERAL:
        return None
    try:
        data = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return data if str(data) == text else None


def _as_record(item: Any) -> Any:
    """A history holds a tool's dict in Python's spelling, and a conversation reads JSON."""
    output = item.get("output") if item.get("type") in _OUTPUTS else None
    data = _literal(output) if isinstance(output, str) else None
    return item if data is None else {**item, "output": as_json(output, data)}
