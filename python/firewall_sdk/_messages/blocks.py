"""Turns one content block, or one Responses item, into parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._messages import tools
from firewall_sdk._messages.content import read_content, spoken_text
from firewall_sdk._messages.fields import REMOVED, Edit, Path, field, items_at, kind_of, text_field
from firewall_sdk._messages.part import Kind, Part
from firewall_sdk._messages.readings import Fields, Joined, Text

_REASONING = ("reasoning", "thinking", "reasoning_content")
_CITED_FIELDS = ("title", "document_title", "filename", "source", "url", "cited_text")
_WITHOUT_TEXT = frozenset(
    {"redacted_thinking", "fallback", "tool_removal", "remove", "item_reference"}
    | {"compaction_trigger", "current_time_reminder", "reasoning_deadline"}
)


def is_known_item(item: object) -> bool:
    """Whether something without a role can stand in a history by itself."""
    return (
        kind_of(item) in (*_WITHOUT_TEXT, *_REASONING, "compaction", "mcp_approval_response")
        or spoken_text(item, ()) is not None
        or tools.is_result(item)
        or tools.is_call(item)
        or tools.is_listing(item)
    )


def block_parts(block: object, path: Path, speaker: Kind) -> Iterator[Part]:
    """A block of a type that is new to us is read whole, as context."""
    kind = kind_of(block)
    if text := spoken_text(block, path):
        yield from citation_parts(block, path)
        yield Part.of(speaker, text)
    elif kind in _WITHOUT_TEXT:
        return
    elif kind in _REASONING:
        yield from _reasoning_parts(block, path, speaker)
    elif kind == "non_standard" and kind_of(wrapped := field(block, "value")):
        yield from block_parts(wrapped, (*path, "value"), speaker)
    elif kind in ("compaction", "mcp_approval_response"):
        name = "content" if kind == "compaction" else "reason"
        if reading := read_content(field(block, name), (*path, name)):
            yield Part.of("context", reading)
    elif tools.is_result(block):
        yield tools.result_part(block, path)
    elif tools.is_listing(block):
        yield from tools.listing_parts(block, path)
    elif speaker == "reply" and tools.is_call(block):
        yield (call := tools.call_part(block, path))
        yield from tools.hosted_result_parts(block, path, call)
    elif not kind:
        raise wrong_type("a content block", "a str, or have a 'type'", block)
    elif reading := read_content(block, path):
        yield Part.of("context", reading)


def citation_parts(holder: object, path: Path) -> Iterator[Part]:
    for citation, here in (
        *items_at(holder, "citations", path),
        *items_at(holder, "annotations", path),
    ):
        if (nested := field(citation, "url_citation")) is not None:
            citation, here = nested, (*here, "url_citation")
        texts = {
            name: Text((*here, name), text)
            for name in _CITED_FIELDS
            if (text := text_field(citation, name))
        }
        if texts:
            yield Part.of("context", Fields(here, texts))


def _reasoning_parts(block: object, path: Path, speaker: Kind) -> Iterator[Part]:
    holders = [(block, path), *items_at(block, "summary", path), *items_at(block, "content", path)]
    if isinstance(nested := field(block, "reasoning_content"), dict):
        holders.append((nested, (*path, "reasoning_content")))
    texts = [
        Text((*here, name), text)
        for holder, here in holders
        for name in (*_REASONING, "text")
        if (text := text_field(holder, name))
    ]
    if not texts:
        return
    if speaker != "reply":
        yield Part.of("context", Joined(texts, "\n"))
        return
    joined = Joined(texts, "\n")
    reading = _Signed(path, joined.value) if text_field(block, "signature") and path else joined
    yield replace(Part.of("reply", reading), is_reasoning=True)


@dataclass(frozen=True, slots=True)
class _Signed:
    """Thinking that the provider would refuse if it were changed, so that a change drops it."""

    path: Path
    value: str

    def text(self) -> str:
        return self.value

    def edits(self, new: Any) -> Iterator[Edit]:
        if new != self.value:
            yield self.path, REMOVED
