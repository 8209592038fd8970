"""A message as the texts, calls and results that it holds, and a copy of it with others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, TypeVar, cast

from firewall_sdk._messages.fields import edited, sequence
from firewall_sdk._messages.message import open_message
from firewall_sdk._messages.part import Part
from firewall_sdk._messages.readings import Joined, Text

__all__ = ["Part", "read_history", "read_parts", "with_parts"]

_Message = TypeVar("_Message")


def read_parts(message: object) -> list[Part]:
    """The parts of an OpenAI, Anthropic or LangChain message, in order. Empty texts are left out.

    Raises `TypeError` or `ValueError` for a message in any other format.
    """
    try:
        opened = open_message(message)
        if cause := opened.unread():
            raise ValueError(f"not an OpenAI, Anthropic or LangChain message: {cause}")
        parts = [p for p in opened.parts() if p.kind in ("call", "result") or p.value != ""]
    except RecursionError:
        raise ValueError("its content is nested too deeply") from None
    return list(_joined(parts))


def with_parts(message: _Message, values: Mapping[int, object]) -> _Message:
    """A copy in which the parts at these indices have new values. All else stays as it was.

    A text in place of a structure is a notice, and nothing is left of what it replaces.
    """
    if not values:
        return message
    parts = read_parts(message)
    edits = [edit for index, new in values.items() for edit in parts[index].reading.edits(new)]
    return cast(_Message, edited(message, edits))


def read_history(messages: Sequence[Any], name: str = "history") -> list[list[Part]]:
    """The parts of each message. An error names the argument, as `name`, and the index."""
    history = []
    for index, message in enumerate(sequence(name, messages)):
        try:
            history.append(read_parts(message))
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name}[{index}]: {error}") from None
    return history


def _joined(parts: list[Part]) -> Iterator[Part]:
    """Makes one text of the speaker's blocks, so that nothing can hide by being split over them.

    It stands where the first block does. A reply is joined between one call or result and the next.
    """
    is_reply = any(part.kind == "reply" for part in parts)
    for _, group in groupby(parts, lambda part: is_reply and part.kind in ("call", "result")):
        run = list(group)
        spoken = [part for part in run if _is_spoken(part)]
        for part in run:
            if not _is_spoken(part) or len(spoken) == 1:
                yield part
            elif part is spoken[0]:
                yield _one_text(spoken)


def _is_spoken(part: Part) -> bool:
    return part.kind in ("system", "user", "reply") and not part.is_reasoning


def _one_text(parts: list[Part]) -> Part:
    kind, texts = parts[0].kind, [cast(Text, part.reading) for part in parts]
    # A provider cuts a reply into blocks in mid-sentence, wherever a citation begins or ends.
    if kind == "reply":
        return Part.of(kind, Joined(texts, ""))
    part = Part.of(kind, Joined(texts, "\n"))
    seams = (before.value[-1] + after.value[0] for before, after in pairwise(texts))
    if any(not any(map(str.isspace, seam)) for seam in seams):
        return replace(part, unbroken=Joined(texts, "").value)
    return part
