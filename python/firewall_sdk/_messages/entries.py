"""Messages as the entries of a trace: a view of their parts."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._messages.blocks import block_parts
from firewall_sdk._messages.fields import field, kind_of, plain, sequence
from firewall_sdk._messages.message import Message, open_message
from firewall_sdk._messages.part import Part
from firewall_sdk._messages.tools import is_result

Entry = dict[str, Any]


def result_of(block: object) -> Entry:
    """A result block or item as an OpenAI tool message."""
    return _tool_message(next(block_parts(block, (), "user")))


def blocks_entry(blocks: Sequence[Any]) -> Entry:
    """One entry for Anthropic content blocks or Responses output items."""
    return _assistant_entry(_output_parts(blocks))


def message_entry(message: object) -> Entry:
    """One entry for a message, or for a Responses item."""
    return _entry(_opened(message, "the message"))


def history_entries(name: str, messages: Sequence[Any]) -> Iterator[Entry]:
    """Entries in the order in which things happened."""
    for index, message in enumerate(sequence(name, messages)):
        opened = _opened(message, f"{name}[{index}]")
        if opened.role == "assistant":
            yield from _assistant_entries(opened.parts())
        # An item such as `reasoning` says nothing and calls nothing.
        elif (entry := _entry(opened)) != {"role": "assistant", "content": ""}:
            yield entry


def response_entries(response: object) -> Iterator[Entry]:
    """Entries for what a provider's API or a LangChain model returned, or for its content alone."""
    if isinstance(response, str):
        return _assistant_entries(_output_parts([response]))
    for blocks in (response, field(response, "output")):
        if isinstance(blocks, list | tuple):
            return _assistant_entries(_output_parts(blocks))
    if isinstance(choices := field(response, "choices"), list):
        return history_entries("choices", [field(choice, "message") for choice in choices])
    if field(response, "content") is None and field(response, "role") is None:
        raise wrong_type("pending_response", "a model's response, or its content", response)
    message = Message("assistant", response)
    _warn_if_unread(message, "pending_response")
    return _assistant_entries(message.parts())


def _opened(message: object, place: str) -> Message:
    opened = open_message(message)
    _warn_if_unread(opened, place)
    return opened


def _warn_if_unread(message: Message, place: str) -> None:
    if cause := message.unread():
        _warn_caller(
            f"{place} is not an OpenAI, Anthropic or LangChain message, and the trace may lack "
            f"what it says: {cause}"
        )


def _warn_caller(text: str) -> None:
    """Warns at the line of the program that called the package."""
    package, level, frame = str(Path(__file__).parents[1]), 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, stacklevel=level)


def _entry(message: Message) -> Entry:
    if message.role in ("tool", "function") or (message.role is None and is_result(message.body)):
        return _tool_message(message.parts()[0])
    if message.role in ("assistant", None):
        return _assistant_entry(message.parts())
    if message.content is None or isinstance(message.content, str):
        return {"role": message.role, "content": message.content or ""}
    return {"role": message.role, "content": plain(list(sequence("content", message.content)))}


def _output_parts(blocks: Sequence[Any]) -> list[Part]:
    parts: list[Part] = []
    for block in blocks:
        is_message = kind_of(block) == "message"
        parts += (
            Message("assistant", block).parts() if is_message else block_parts(block, (), "reply")
        )
    return parts


def _assistant_entries(parts: list[Part]) -> Iterator[Entry]:
    """Split where the provider ran a tool mid-reply, so that text follows the data it drew on."""
    start = 0
    for end, (before, after) in enumerate(pairwise(parts), 1):
        if before.kind == "result" and after.kind != "result":
            yield _assistant_entry(parts[start:end])
            start = end
    yield _assistant_entry(parts[start:])


def _assistant_entry(parts: Iterable[Part]) -> Entry:
    """What the provider brought in, such as a citation or a listing, counts as a tool's result."""
    texts, calls, results = [], [], []
    for part in parts:
        if part.kind == "call":
            calls.append(_call(part))
        elif part.kind != "reply":
            results.append(_tool_message(part))
        elif not part.is_reasoning:
            texts.append(part.value)
    entry: Entry = {"role": "assistant", "content": "".join(texts)}
    if calls:
        entry["tool_calls"] = calls
    if results:
        entry["tool_results"] = results
    return entry


def _call(part: Part) -> Entry:
    """Arguments that are no JSON object are kept under "input"."""
    arguments = part.value if isinstance(part.value, Mapping) else {"input": part.value}
    arguments = {name: value for name, value in arguments.items() if value is not None}
    call = {"id": part.call_id, "name": part.name, "arguments": arguments}
    if part.namespace and part.name:
        call |= {"name": part.name.removeprefix(f"{part.namespace}."), "namespace": part.namespace}
    return call


def _tool_message(part: Part) -> Entry:
    text = part.reading.text()
    content = f"{part.name}: {text}" if part.kind == "description" and part.name else text
    return {"role": "tool", "tool_call_id": part.call_id, "content": content}
