"""What a model reads at some place in a message, and the edits that put another value there."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from firewall_sdk._messages.fields import REMOVED, Edit, Path, plain


class Reading(Protocol):
    @property
    def value(self) -> Any: ...

    def text(self) -> str:
        """The value as one text, for a trace."""

    def edits(self, new: Any) -> Iterator[Edit]: ...


def as_text(value: object) -> str:
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "replace")
    if isinstance(value, str):
        return value
    return json.dumps(plain(value), ensure_ascii=False, default=str)


@dataclass(frozen=True, slots=True)
class Text:
    """A text, which `encode` turns back into what is stored at `path`."""

    path: Path
    value: str
    encode: Callable[[str], object] = str

    def text(self) -> str:
        return self.value

    def edits(self, new: Any) -> Iterator[Edit]:
        yield self.path, self.encode(as_text(new))


@dataclass(frozen=True, slots=True)
class Data:
    """A value that is read whole."""

    path: Path
    value: Any

    def text(self) -> str:
        return as_text(self.value)

    def edits(self, new: Any) -> Iterator[Edit]:
        yield self.path, new


@dataclass(frozen=True, slots=True)
class Fields:
    """Some fields of a block. A record's text is JSON, and a document's is that of its fields."""

    path: Path
    readings: Mapping[Any, Reading]
    is_record: bool = False

    @property
    def value(self) -> dict[Any, Any]:
        return {name: reading.value for name, reading in self.readings.items()}

    def text(self) -> str:
        return as_text(self.value) if self.is_record else _lines(list(self.readings.values()))

    def edits(self, new: Any) -> Iterator[Edit]:
        if not isinstance(new, Mapping):
            # The provider needs the block's fields, so each text of it becomes the notice.
            new = _filled(self.value, as_text(new))
        for name, reading in self.readings.items():
            if name not in new:
                yield (*self.path, name), REMOVED
            elif new[name] != reading.value:
                yield from reading.edits(new[name])
        yield from (((*self.path, name), new[name]) for name in new if name not in self.readings)


@dataclass(frozen=True, slots=True)
class Blocks:
    """The blocks of a list that hold anything to read. One alone is read as itself."""

    paths: Sequence[Path]
    readings: Sequence[Reading]

    @property
    def value(self) -> Any:
        values = [reading.value for reading in self.readings]
        return values[0] if len(values) == 1 else values

    def text(self) -> str:
        return _lines(self.readings)

    def edits(self, new: Any) -> Iterator[Edit]:
        if len(self.readings) > 1 and isinstance(new, list) and len(new) == len(self.readings):
            for reading, each in zip(self.readings, new, strict=True):
                if each != reading.value:
                    yield from reading.edits(each)
        else:
            yield from self.readings[0].edits(new)
            yield from ((path, REMOVED) for path in self.paths[1:])


@dataclass(frozen=True, slots=True)
class Joined:
    """Text blocks as one text. A change stays in its block if no line came or went."""

    texts: Sequence[Text]
    separator: str

    @property
    def value(self) -> str:
        return self.separator.join(text.value for text in self.texts)

    def text(self) -> str:
        return self.value

    def edits(self, new: Any) -> Iterator[Edit]:
        for text, piece in zip(self.texts, self._pieces(as_text(new)), strict=True):
            if piece == text.value:
                continue
            # Providers refuse an empty text block.
            block = text.path[:-1] if isinstance(text.path[-1], str) else text.path
            if not piece and text is not self.texts[0] and block and isinstance(block[-1], int):
                yield block, REMOVED
            else:
                yield from text.edits(piece)

    def _pieces(self, new: str) -> list[str]:
        if self.separator != "\n" or new.count("\n") != self.value.count("\n"):
            return [new, *[""] * (len(self.texts) - 1)]
        lines = iter(new.split("\n"))
        return ["\n".join(next(lines) for _ in text.value.split("\n")) for text in self.texts]


def _lines(readings: Sequence[Reading]) -> str:
    return "\n".join(filter(None, (reading.text() for reading in readings)))


def _filled(value: object, notice: str) -> object:
    if isinstance(value, Mapping):
        return {k: item if k == "type" else _filled(item, notice) for k, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, notice) for item in value[:1]]
    return notice if isinstance(value, str) else value
