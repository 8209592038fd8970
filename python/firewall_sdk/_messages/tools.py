"""Reads tool calls, their results and tool listings.

Providers add block types often, so calls and results are told by how their type's name ends,
and one of a type that is new to us is still read.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from firewall_sdk._messages.content import is_blocks, read_content, read_record
from firewall_sdk._messages.fields import (
    Edit,
    Path,
    field,
    first,
    first_name,
    items_at,
    kind_of,
    text_field,
)
from firewall_sdk._messages.part import Part
from firewall_sdk._messages.readings import Blocks, Reading, Text, as_text

CHAT_CALLS = ("function", "custom")
_CALL_ENDINGS = ("tool_use", "_call", "_call_chunk", "_approval_request")
_RESULT_ENDINGS = ("tool_result", "_output")
# A hosted tool's item holds the call and its result together.
_HOSTED_RESULTS = ("output", "outputs", "results", "error")
_NOT_ARGUMENTS = ("type", "id", "call_id", "status", "caller", "result", *_HOSTED_RESULTS)
# The results that may be any text, with the type of a text block in each.
_FREE_RESULTS = {
    **dict.fromkeys(("tool_result", "mcp_tool_result"), "text"),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), "input_text"),
}
_LISTINGS = ("mcp_list_tools", "mcp_tool_listing", "additional_tools", "configuration_update")


def is_result(block: object) -> bool:
    return kind_of(block).endswith(_RESULT_ENDINGS)


def is_call(block: object) -> bool:
    if kind_of(block).endswith(_CALL_ENDINGS) or kind_of(block) in CHAT_CALLS:
        return True
    has_input = first(block, "input", "arguments") is not None
    return text_field(block, "name" if has_input else "call_id") is not None


def is_listing(block: object) -> bool:
    return kind_of(block) in (*_LISTINGS, "tool_addition")


def call_part(block: object, path: Path, call_id: object = None) -> Part:
    namespace = text_field(block, "namespace")
    if call_id is None:
        # A Responses item has an `id` of its own, but its result refers to its `call_id`.
        call_id = text_field(block, "call_id") or field(block, "id")
    # Chat Completions nests the name and the arguments.
    if field(block, "name") is None and (inner := first(block, *CHAT_CALLS)) is not None:
        block, path = inner, (*path, first_name(block, *CHAT_CALLS))
    name, holder = field(block, "name"), first_name(block, "input", "arguments", "args")
    reading: Reading = _Arguments((*path, holder), field(block, holder))
    if name is None:
        # A built-in tool, such as `shell_call`: its type names it, and its fields are the input.
        name = kind_of(block).removesuffix("_call")
        if field(block, holder) is None:
            reading = read_record(block, path, without=_NOT_ARGUMENTS)
    return Part.of("call", reading, name, call_id, namespace)


def hosted_result_parts(call: object, path: Path, made: Part) -> Iterator[Part]:
    holder = first_name(call, *_HOSTED_RESULTS)
    if kind_of(call).endswith("_call") and (content := field(call, holder)) is not None:
        here = (*path, holder)
        reading = read_content(content, here) or _Result(here, content, None, "text")
        yield Part.of("result", reading, made.name, made.call_id)


def result_part(block: object, path: Path) -> Part:
    """A result block, or a Responses output item."""
    holder = first_name(block, "content", "output", "result", "tools")
    if field(block, holder) is None and kind_of(block).endswith("_output"):
        holder = "output"
    content, here = field(block, holder), (*path, holder)
    reading = read_content(content, here)
    if kind_of(block) in _FREE_RESULTS or not reading:
        reading = _Result(here, content, reading, _FREE_RESULTS.get(kind_of(block), "text"))
    call_id = first(block, "tool_use_id", "call_id", "tool_call_id", "id")
    name, namespace = text_field(block, "name"), text_field(block, "namespace")
    return Part.of("result", reading, name, call_id, namespace)


def tool_message_part(message: object, path: Path) -> Part:
    content, here = field(message, "content"), (*path, "content")
    reading = _Result(here, content, read_content(content, here), "text")
    call_id = first(message, "tool_call_id", "name")
    return Part.of("result", reading, text_field(message, "name"), call_id)


def listing_parts(listing: object, path: Path) -> Iterator[Part]:
    tools = items_at(listing, "tools", path)
    if (added := field(listing, "tool")) is not None:
        tools.append((added, (*path, "tool")))
    for tool, here in tools:
        if (reading := _Description(here, tool)).value:
            yield Part.of("description", reading, text_field(tool, "name"), field(listing, "id"))
        yield from listing_parts(tool, here)  # A namespace has tools of its own.
    if error := text_field(listing, "error"):
        yield Part.of("context", Text((*path, "error"), error), None, field(listing, "id"))


@dataclass(frozen=True, slots=True)
class _Arguments:
    path: Path
    stored: Any

    @property
    def value(self) -> Any:
        if self.stored is None or self.stored == "":
            return {}
        if not isinstance(self.stored, str):
            return self.stored
        try:
            parsed = json.loads(self.stored)
        except (ValueError, RecursionError):
            return self.stored
        return parsed if isinstance(parsed, dict) else self.stored

    def text(self) -> str:
        return as_text(self.value)

    def edits(self, new: Any) -> Iterator[Edit]:
        if isinstance(self.stored, str):
            yield self.path, as_text(new)
        else:
            yield self.path, new if isinstance(new, Mapping) else {"input": new}


@dataclass(frozen=True, slots=True)
class _Result:
    """A result that a notice can replace whole, but for its media."""

    path: Path
    content: Any
    reading: Reading | None
    text_type: str

    @property
    def value(self) -> Any:
        return self.reading.value if self.reading else ""

    def text(self) -> str:
        return self.reading.text() if self.reading else ""

    def edits(self, new: Any) -> Iterator[Edit]:
        if self.reading and (isinstance(self.value, str) or not isinstance(new, str)):
            yield from self.reading.edits(new)
        elif self.content and is_blocks(self.content):
            read = set(self.reading.paths) if isinstance(self.reading, Blocks) else set()
            media = [b for i, b in enumerate(self.content) if (*self.path, i) not in read]
            yield self.path, [{"type": self.text_type, "text": as_text(new)}, *media]
        else:
            yield self.path, as_text(new)


@dataclass(frozen=True, slots=True)
class _Description:
    """A tool's description, and below it the JSON of its schema, which the model reads too."""

    path: Path
    tool: object

    @property
    def value(self) -> str:
        return "\n".join(filter(None, (text_field(self.tool, "description"), self._schema())))

    def text(self) -> str:
        return self.value

    def edits(self, new: Any) -> Iterator[Edit]:
        text, schema = as_text(new), self._schema()
        if not text.endswith(schema):
            yield (*self.path, self._schema_name()), {"type": "object", "properties": {}}
        yield (*self.path, "description"), text.removesuffix(schema).removesuffix("\n")

    def _schema_name(self) -> str:
        return first_name(self.tool, "input_schema", "inputSchema", "parameters")

    def _schema(self) -> str:
        schema = field(self.tool, self._schema_name())
        return as_text(schema) if schema else ""


@dataclass(frozen=True, slots=True)
class Copies:
    """A call that a message holds more than once. The first is read, and all are changed."""

    readings: Sequence[Reading]

    @property
    def value(self) -> Any:
        return self.readings[0].value

    def text(self) -> str:
        return self.readings[0].text()

    def edits(self, new: Any) -> Iterator[Edit]:
        for reading in self.readings:
            yield from reading.edits(new)
