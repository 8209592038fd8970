"""Reads Anthropic and OpenAI messages, as SDK objects or dicts, into snapshot entries.

Neither SDK is imported. Both add block types often, so calls and results are told by how
their type's name ends, and a call of a type that is new to us still reaches the trace.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._messages.content import field, fields_of, kind_of, plain, text_of

Entry = dict[str, Any]

_CALL_ENDINGS = ("tool_use", "_call", "_approval_request")
_CHAT_CALLS = ("function", "custom")
_RESULT_ENDINGS = ("tool_result", "_output")
# A hosted tool's item holds the call and its result together.
_HOSTED_RESULTS = ("output", "outputs", "results", "error")
_NOT_ARGUMENTS = {"type", "id", "call_id", "status", "caller", "result", *_HOSTED_RESULTS}


def sequence(name: str, value: object) -> Sequence[Any]:
    # An iterator is refused, since reading it would take the messages away from the caller.
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise wrong_type(name, "a list", value)
    return value


def is_result(block: object) -> bool:
    return kind_of(block).endswith(_RESULT_ENDINGS)


def result_of(block: object) -> Entry:
    """A result block or item as an OpenAI tool message."""
    content = _first(block, "content", "output", "result", "tools")
    return _tool_message(_first(block, "tool_use_id", "call_id", "id"), content)


def assistant_entry(blocks: Sequence[Any]) -> Entry:
    """One entry for Anthropic content blocks or Responses output items."""
    texts: list[str] = []
    calls: list[Entry] = []
    results: list[Entry] = []
    for block in blocks:
        kind = kind_of(block)
        if isinstance(block, str) or kind in ("text", "output_text", "input_text", "refusal"):
            texts.append(text_of(block))
        elif kind == "message":
            texts.append(assistant_entry(_assistant_blocks(block))["content"])
        elif is_result(block):
            results.append(result_of(block))
        elif _is_call(block):
            calls.append(_call(block))
            results += _hosted_results(block)
        elif not kind:
            raise wrong_type("a content block", "a str, or have a 'type'", block)
    entry: Entry = {"role": "assistant", "content": "".join(texts)}
    if calls:
        entry["tool_calls"] = calls
    if results:
        entry["tool_results"] = results
    return entry


def message_entry(message: object) -> Entry:
    """One entry for a message, or for a Responses item."""
    role, content = field(message, "role"), field(message, "content")
    if role in ("tool", "function"):
        return _tool_message(_first(message, "tool_call_id", "name"), content)
    if role == "assistant":
        return assistant_entry(_assistant_blocks(message))
    if isinstance(role, str):
        if content is None or isinstance(content, str):
            return {"role": role, "content": content or ""}
        return {"role": role, "content": [plain(block) for block in sequence("content", content)]}
    if _is_reference(message):
        return assistant_entry([])
    if not kind_of(message):
        raise wrong_type("a message", "a dict or SDK object with a 'role' or a 'type'", message)
    return result_of(message) if is_result(message) else assistant_entry([message])


def history_entries(messages: Sequence[Any]) -> Iterator[Entry]:
    """Entries in the order in which things happened."""
    for message in messages:
        if field(message, "role") == "assistant":
            yield from _assistant_entries(_assistant_blocks(message))
            continue
        entry = message_entry(message)
        # An item such as `reasoning` says nothing and calls nothing.
        if entry != {"role": "assistant", "content": ""}:
            yield entry


def response_entries(response: object) -> Iterator[Entry]:
    """Entries for what any of the three APIs returned, or for its content alone."""
    if isinstance(response, str):
        return _assistant_entries([response])
    for blocks in (response, field(response, "output")):
        if isinstance(blocks, list | tuple):
            return _assistant_entries(blocks)
    if isinstance(choices := field(response, "choices"), list):
        return history_entries([field(choice, "message") for choice in choices])
    if field(response, "content") is None and field(response, "role") is None:
        raise wrong_type("pending_response", "a model's response, or its content", response)
    return _assistant_entries(_assistant_blocks(response))


def _assistant_entries(blocks: Sequence[Any]) -> Iterator[Entry]:
    """Split where the provider ran a tool mid-reply, so that text follows the data it drew on."""
    start = 0
    for end in range(1, len(blocks)):
        previous = blocks[end - 1]
        ran_a_tool = is_result(previous) or (_is_call(previous) and _hosted_results(previous))
        if ran_a_tool and not is_result(blocks[end]):
            yield assistant_entry(blocks[start:end])
            start = end
    yield assistant_entry(blocks[start:])


def _assistant_blocks(message: object) -> list[Any]:
    """All that an assistant message holds, with the fields beside `content` as blocks too."""
    content = field(message, "content") or []
    blocks = [content] if isinstance(content, str) else list(sequence("content", content))
    if isinstance(refusal := field(message, "refusal"), str):
        blocks.append(refusal)
    for call in field(message, "tool_calls") or ():
        blocks.append(_call_block(field(call, "id"), _chat_function(call) or call))
    if isinstance(name := field(legacy := field(message, "function_call"), "name"), str):
        blocks.append(_call_block(name, legacy))
    for result in field(message, "tool_results") or ():
        call_id, text = result["tool_call_id"], result["content"]
        blocks.append({"type": "tool_result", "tool_use_id": call_id, "content": text})
    return blocks


def _call_block(call_id: object, call: object) -> Entry:
    name, arguments = field(call, "name"), _first(call, "arguments", "input", "args")
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def _chat_function(call: object) -> object:
    """The part of a Chat Completions call that holds the name and the arguments."""
    return _first(call, "function", "custom")


def _is_reference(item: object) -> bool:
    """A Responses `item_reference`, which may leave its type out."""
    return not kind_of(item) and bool(field(item, "id")) and set(fields_of(item)) <= {"id", "type"}


def _is_call(block: object) -> bool:
    if kind_of(block).endswith(_CALL_ENDINGS) or kind_of(block) in _CHAT_CALLS:
        return True
    has_input = _first(block, "input", "arguments") is not None
    return isinstance(field(block, "name" if has_input else "call_id"), str)


def _call(block: object) -> Entry:
    if kind_of(block) in _CHAT_CALLS:
        block = _call_block(field(block, "id"), _chat_function(block) or block)
    name, arguments = field(block, "name"), _first(block, "input", "arguments", "args")
    if name is None:
        # A built-in tool, such as `shell_call`: its type names it, and its fields are the input.
        name = kind_of(block).removesuffix("_call")
        if arguments is None:
            arguments = {
                k: plain(v) for k, v in fields_of(block).items() if k not in _NOT_ARGUMENTS
            }
    return {"id": _call_id(block), "name": name, "arguments": _arguments(arguments)}


def _call_id(call: object) -> object:
    """A Responses item has an `id` of its own, but its result refers to its `call_id`."""
    call_id = field(call, "call_id")
    return call_id if isinstance(call_id, str) else field(call, "id")


def _arguments(value: object) -> dict[str, Any]:
    """A call's arguments as a dict. Anything but a JSON object is kept under "input"."""
    if value is None or value == "":
        return {}
    parsed = value
    if isinstance(value, str):
        try:
            parsed = json.loads(value)
        except (ValueError, RecursionError):
            return {"input": value}
    if not isinstance(parsed, Mapping):
        return {"input": value}
    return {key: argument for key, argument in parsed.items() if argument is not None}


def _hosted_results(call: object) -> list[Entry]:
    if not kind_of(call).endswith("_call"):
        return []
    content = _first(call, *_HOSTED_RESULTS)
    return [] if content is None else [_tool_message(_call_id(call), content)]


def _tool_message(call_id: object, content: object) -> Entry:
    return {"role": "tool", "tool_call_id": call_id, "content": text_of(content)}


def _first(item: object, *names: str) -> Any:
    return next((value for name in names if (value := field(item, name)) is not None), None)
