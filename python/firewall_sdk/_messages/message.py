"""Tells a message's format and role, and finds its parts, one for each block."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from firewall_sdk import _native
from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._messages import tools
from firewall_sdk._messages.blocks import block_parts, citation_parts, is_known_item
from firewall_sdk._messages.fields import (
    Path,
    field,
    fields_of,
    items_at,
    kind_of,
    sequence,
    text_field,
)
from firewall_sdk._messages.part import Kind, Part
from firewall_sdk._messages.readings import Text

# LangChain's names for the roles. Its chunks have types such as "AIMessageChunk".
_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant"}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")
# Any other role is neither the user nor the developer, so that its words are context.
_SPEAKERS: dict[str, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "reply",
}
_KNOWN_FIELDS = frozenset(
    {"role", "type", "id", "name", "status", "phase", "tool_call_id", "audio", "annotations"}
    | {"tool_calls", "function_call", "refusal", "output_config", "clear_at"}
)


@dataclass(frozen=True, slots=True)
class Message:
    # None for a Responses item, which is read as a block is.
    role: str | None
    body: Any
    path: Path = ()

    @property
    def content(self) -> Any:
        return self.body[1] if _is_pair(self.body) else field(self.body, "content")

    def parts(self) -> list[Part]:
        if self.role is None:
            if _is_reference(self.body):
                return []
            return list(block_parts(self.body, self.path, "reply"))
        if self.role in ("tool", "function") and not _is_pair(self.body):
            return [tools.tool_message_part(self.body, self.path)]
        speaker = _SPEAKERS.get(self.role, "context")
        parts = list(self._content_parts(speaker))
        if speaker != "reply":
            return parts
        parts = [*citation_parts(self.body, self.path), *parts]
        parts += _parts_beside_content(self.body, self.path)
        if isinstance(extra := field(self.body, "additional_kwargs"), Mapping):
            parts += _parts_beside_content(extra, (*self.path, "additional_kwargs"))
        return _each_call_once(parts, self.path) if _langchain_type(kind_of(self.body)) else parts

    def unread(self) -> str | None:
        """Why some of the message cannot be read, if that is so."""
        if self.role is None:
            if is_known_item(self.body) or _is_reference(self.body):
                return None
            return f"it has no role, and the unknown type {_quoted(kind_of(self.body))}"
        if items_at(self.body, "parts", ()):
            return "it has 'parts', as Gemini's messages do, in place of 'content'"
        if self.role not in _SPEAKERS and items_at(self.body, "tool_calls", ()):
            return f"it has 'tool_calls', but its role is {_quoted(self.role)}, not 'assistant'"
        if self.content is None:
            unknown = [k for k, v in fields_of(self.body).items() if v and k not in _KNOWN_FIELDS]
            if unknown and not any(part.value or part.name for part in self.parts()):
                return f"it has no 'content', and the unknown field {_quoted(str(unknown[0]))}"
        return None

    def _content_parts(self, speaker: Kind) -> Iterator[Part]:
        path = (*self.path, 1 if _is_pair(self.body) else "content")
        if isinstance(self.content, str):
            yield Part.of(speaker, Text(path, self.content))
        elif self.content is not None:
            for index, block in enumerate(sequence("content", self.content)):
                yield from block_parts(block, (*path, index), speaker)


def open_message(message: Any) -> Message:
    if _is_pair(message):
        return Message(_LANGCHAIN_ROLES.get(message[0], message[0]), message)
    body, kind = message, kind_of(message)
    path: Path = ()
    # LangChain's two ways to store a message: `messages_to_dict`, and `dumpd`.
    for name, applies in (("data", _langchain_type(kind)), ("kwargs", kind == "constructor")):
        inner = field(message, name) if applies else None
        if isinstance(inner, Mapping) and "content" in inner:
            body, path, kind = inner, (name,), kind_of(inner) or kind
    role = text_field(body, "role")
    if role is None and field(body, "content") is not None:
        role = _langchain_type(kind)
    if tools.is_listing(body) or role == "remove":
        return Message(None, body, path)
    if role is None and not kind and not _is_reference(body):
        raise wrong_type("a message", "a dict or SDK object with a 'role' or a 'type'", message)
    return Message(role and _LANGCHAIN_ROLES.get(role, role), body, path)


def _langchain_type(kind: str) -> str | None:
    name = kind.removesuffix("MessageChunk").lower()
    return name if name in _LANGCHAIN_TYPES else None


def _is_pair(message: object) -> bool:
    """LangChain takes ("user", "Hello") for a message."""
    return isinstance(message, tuple) and len(message) == 2 and isinstance(message[0], str)


def _is_reference(item: object) -> bool:
    """A Responses `item_reference`, which may leave its type out."""
    return not kind_of(item) and bool(field(item, "id")) and set(fields_of(item)) <= {"id", "type"}


def _parts_beside_content(message: object, path: Path) -> Iterator[Part]:
    for name in ("reasoning_content", "reasoning"):
        if thought := text_field(message, name):
            yield replace(Part.of("reply", Text((*path, name), thought)), is_reasoning=True)
        elif kind_of(item := field(message, name)) == "reasoning":
            yield from block_parts(item, (*path, name), "reply")
    if refusal := text_field(message, "refusal"):
        yield Part.of("reply", Text((*path, "refusal"), refusal))
    if transcript := text_field(field(message, "audio"), "transcript"):
        yield Part.of("reply", Text((*path, "audio", "transcript"), transcript))
    for name in ("tool_calls", "invalid_tool_calls"):
        calls = field(message, name)
        # A lazy iterator, as pydantic makes of an `Iterable` field, could be read only once.
        if isinstance(calls, Iterator | Mapping | str):
            raise wrong_type(name, "a list", calls)
        yield from (tools.call_part(call, here) for call, here in items_at(message, name, path))
    if legacy_name := text_field(legacy := field(message, "function_call"), "name"):
        yield tools.call_part(legacy, (*path, "function_call"), legacy_name)
    for result, here in items_at(message, "tool_results", path):
        yield tools.tool_message_part(result, here)


def _each_call_once(parts: list[Part], path: Path) -> list[Part]:
    """LangChain runs what is in `tool_calls`, and keeps the provider's form of it as well."""

    def is_run(part: Part) -> bool:
        place = getattr(part.reading, "path", ())[len(path) :]
        return place[:1] in (("tool_calls",), ("invalid_tool_calls",))

    copies = defaultdict(list)
    run = {part.call_id for part in parts if part.kind == "call" and is_run(part)} - {None}
    kept = []
    for part in parts:
        if part.kind == "call" and part.call_id in run and not is_run(part):
            copies[part.call_id].append(part.reading)
        else:
            kept.append(part)
    return [
        replace(part, reading=tools.Copies([part.reading, *copies[part.call_id]]))
        if part.kind == "call" and part.call_id in copies
        else part
        for part in kept
    ]


def _quoted(name: str) -> str:
    return ascii(_native.without_secrets(name[:1000])[:40])
