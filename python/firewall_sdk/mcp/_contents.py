"""Finds what a model can read in an MCP message, and puts other values in its place."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

Json: TypeAlias = dict[str, Any]

_ENVELOPES = frozenset({"content", "contents", "messages", "resource", "result", "task", "tasks"})
# For the client's program, and not its model. The server's requests are checked as requests.
_NOT_SHOWN = frozenset({"_meta", "icons", "inputRequests", "nextCursor", "requestState", "taskId"})
# The protocol's own words, which are read only where they are more than a word.
_LABELS = frozenset({"cacheScope", "mimeType", "resultType", "role", "status", "type"})
_LABEL = re.compile(r"[\w.+/-]{0,100}(?:; ?charset=[\w-]{1,20})?", re.ASCII)
_STRUCTURED = "structuredContent"


class _Place(NamedTuple):
    holder: Any
    key: str | int
    value: Any


class Contents:
    """`values` holds the texts and records of `message`, which is a copy of the one given.

    `known` is the URI that the client asked for, and that a resource gives back.
    """

    def __init__(self, message: Json, known: str | None = None) -> None:
        self.message = dict(message)
        self._places = [at for at in _places(self.message) if (at.key, at.value) != ("uri", known)]
        self._copy: tuple[bool, bool] | None = None
        # Most servers send a result twice: as a record, and as the text of that record.
        texts = [place for place in self._places if place.key != _STRUCTURED]
        if len(texts) == 1 and isinstance(texts[0].value, str) and _STRUCTURED in message:
            self._copy = _kind_of_copy(message[_STRUCTURED], texts[0].value)
            self._places = texts if self._copy else self._places
        self.values = [place.value for place in self._places]

    def replace(self, values: Sequence[Any]) -> Json:
        """Raises `ValueError` if the values no longer have the message's shape."""
        for place, value in zip(self._places, values, strict=True):
            if value != place.value:
                is_blob = place.key == "blob" and isinstance(value, str)
                place.holder[place.key] = _to_blob(value) if is_blob else value
        if self._copy:
            is_parsed, is_wrapped = self._copy
            record = json.loads(values[0]) if is_parsed else values[0]
            self.message[_STRUCTURED] = {"result": record} if is_wrapped else record
        return self.message


def _places(holder: Any) -> Iterator[_Place]:
    """It copies each envelope on its way, so that the original stays as it is."""
    for key, value in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
        if not isinstance(value, str | dict | list) or key in _NOT_SHOWN:
            continue
        if not isinstance(value, str):
            if key in _ENVELOPES or isinstance(key, int):
                holder[key] = value.copy()
                yield from _places(holder[key])
            elif value:
                yield _Place(holder, key, value)
        elif key == "blob":
            if _is_text(holder.get("mimeType")):
                yield _Place(holder, key, _from_blob(value))
        elif not (key in _LABELS and _LABEL.fullmatch(value)) and not _is_media(holder, key):
            yield _Place(holder, key, value)


def _kind_of_copy(record: object, text: str) -> tuple[bool, bool] | None:
    """Whether the record is the text as parsed JSON, and whether it stands under "result"."""
    if record == {"result": text}:
        return False, True
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if record == parsed:
        return True, False
    return (True, True) if record == {"result": parsed} else None


def _is_media(holder: Any, key: object) -> bool:
    return key == "data" and holder.get("type") in ("image", "audio")


def _is_text(mime_type: object) -> bool:
    kind = str(mime_type).partition(";")[0].strip().lower()
    return kind.startswith("text/") or kind.endswith(("json", "xml", "yaml"))


def _from_blob(blob: str) -> str:
    try:
        return base64.b64decode(blob + "==").decode(errors="replace")
    except ValueError:
        return blob


def _to_blob(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()
