"""Finds what a model reads in content blocks: text, documents and records, but no media bytes."""

import base64
import mimetypes
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from firewall_sdk._messages.fields import Path, field, fields_of, kind_of, plain, text_field
from firewall_sdk._messages.readings import Blocks, Data, Fields, Reading, Text

# By block type, the field that holds its text.
_TEXT_FIELDS = {
    **dict.fromkeys(("text", "input_text", "output_text"), "text"),
    **dict.fromkeys(("audio", "input_audio", "output_audio"), "transcript"),
    "refusal": "refusal",
}
_MEDIA_TYPES = frozenset(
    {"audio", "document", "file", "image", "image_url", "media", "resource", "text-plain", "video"}
    | {"computer_screenshot", "container_upload", "output_audio", "video_url"}
    | {"input_audio", "input_file", "input_image", "input_video"}
)
# A media block's fields that hold its bytes, that say where they are, or that hold such fields.
_BYTES = ("base64", "blob", "data", "file_data")
_LOCATIONS = ("file_id", "file_uri", "file_url", "image_url", "url", "video_url")
_WRAPPERS = ("file", "image_url", "input_audio", "resource", "source", "video_url")
_MIME_FIELDS = ("media_type", "mime_type", "mimeType")
# These tell the provider how to treat a block. The model does not read them.
_SETTINGS = frozenset(
    {"type", "id", "index", "detail", "format", "source_type", "extras", "meta", "_meta"}
    | {"annotations", "citations", "logprobs", "cache_control", "prompt_cache_breakpoint"}
    | {"transformations", "retrieved_at", *_MIME_FIELDS}
)
_ENCRYPTED = ("encrypted_content", "encrypted_index", "encrypted_stdout")
_HEADINGS = ("title", "context", "source", "url")

_BASE64 = re.compile(r"[\w+/=\r\n-]*", re.ASCII)
_WORD = re.compile(r"\S*")
_DATA_URL = re.compile(r"data:([^,;]*)[^,]*?(;base64)?,", re.IGNORECASE)
_LONGEST_DATA_URL_HEAD = 256
_TEXT_MIME = re.compile(r"text/|[^;]*[/+](?:json|xml|x-yaml|yaml)\b", re.IGNORECASE)


def spoken_text(block: object, path: Path) -> Text | None:
    """The words of a text block, a refusal or a transcript."""
    if isinstance(block, str):
        return Text(path, block)
    name = _TEXT_FIELDS.get(kind_of(block))
    text = text_field(block, name) if name else None
    return None if text is None else Text((*path, name), text)


def is_blocks(content: object) -> bool:
    return isinstance(content, list | tuple) and all(
        isinstance(block, str) or kind_of(block) for block in content
    )


def read_content(content: Any, path: Path) -> Reading | None:
    """Reads a text, a block, a list of blocks or a tool's own data. `None` if there is nothing."""
    if content is None:
        return None
    if isinstance(content, str):
        return Text(path, content)
    if is_blocks(content):
        found = {
            (*path, index): reading
            for index, block in enumerate(content)
            if (reading := read_content(block, (*path, index)))
        }
        return Blocks(list(found), list(found.values())) if found else None
    kind = kind_of(content)
    if not kind:
        return Data(path, content)
    if (
        spoken_text(content, path)
        or (kind in ("search_result", "web_fetch_result") and field(content, "content"))
        or (kind in _MEDIA_TYPES and _is_media(content))
    ):
        return _read_block(content, path, kind)
    return read_record(content, path)


def read_record(record: object, path: Path, *, without: tuple[str, ...] = ()) -> Fields:
    readings = {
        name: Data((*path, name), value if isinstance(record, Mapping) else plain(value))
        for name, value in fields_of(record).items()
        if name not in without and not (name in _ENCRYPTED and _is_whole(_BASE64, value))
    }
    return Fields(path, readings, is_record=True)


def text_of(content: object) -> str:
    """The text in a message's or a tool result's content. Structured data becomes JSON."""
    reading = read_content(content, ())
    return reading.text() if reading else ""


def _is_media(block: object) -> bool:
    """A tool's own record can have the type "file" too, and is told apart by holding none."""
    kind = kind_of(block)
    if kind == "text-plain" or any(_is_wrapper(name, field(block, name)) for name in _WRAPPERS):
        return True
    if any(field(block, name) for name in ("file_id", "file_url", "image_url", "source_type")):
        return True
    if kind in ("file", "document", "resource") and not text_field(block, *_MIME_FIELDS):
        # LangChain's file may be a URL alone.
        return {name for name, value in fields_of(block).items() if value} - _SETTINGS == {"url"}
    return any(field(block, name) for name in (*_BYTES, *_LOCATIONS))


def _read_block(block: object, path: Path, kind: str) -> Reading | None:
    readings = {}
    for name, value in sorted(fields_of(block).items(), key=lambda entry: _rank(entry[0])):
        if name in _SETTINGS and (not isinstance(value, str) or _is_whole(_WORD, value)):
            continue
        here = (*path, name)
        if _is_wrapper(name, value):
            reading = _read_block(value, here, kind)
        elif kind in _MEDIA_TYPES and name in (*_BYTES, *_LOCATIONS):
            reading = _read_file(block, name, here)
        else:
            reading = read_content(value, here)
        if reading:
            readings[name] = reading
    return Fields(path, readings) if len(readings) > 1 else next(iter(readings.values()), None)


def _read_file(block: object, name: str, path: Path) -> Reading | None:
    """The text of a text file, however it is encoded. Of any other file, nothing."""
    stored = field(block, name)
    if isinstance(stored, bytes | bytearray):
        is_text = _TEXT_MIME.match(_mime_type(block))
        return Text(path, stored.decode("utf-8", "replace"), _utf8) if is_text else None
    if not isinstance(stored, str) or "text" in (kind_of(block), field(block, "source_type")):
        return read_content(stored, path)
    if url := _DATA_URL.match(stored, 0, _LONGEST_DATA_URL_HEAD):
        head, mime, body = url[0], url[1] or "text/plain", stored[url.end() :]
        if not url[2]:
            if not _TEXT_MIME.match(mime):
                return None if _is_whole(_WORD, body) else Text(path, stored)
            return Text(path, unquote(body), lambda text: head + quote(_utf8(text)))
    elif name in _LOCATIONS:
        return None if _is_whole(_WORD, stored) else Text(path, stored)
    else:
        head, mime, body = "", _mime_type(block), stored
    if not _is_whole(_BASE64, body):
        return Text(path, body, lambda text: head + text)
    if not _TEXT_MIME.match(mime):
        return None
    try:
        text = base64.urlsafe_b64decode(body + "==").decode("utf-8", "replace")
    except ValueError:
        return Text(path, stored)
    return Text(path, text, lambda text: head + base64.b64encode(_utf8(text)).decode())


def _mime_type(block: object) -> str:
    if kind_of(block) == "text-plain":
        return "text/plain"
    name = text_field(block, "filename") or ""
    return text_field(block, *_MIME_FIELDS) or (name and mimetypes.guess_type(name)[0]) or ""


def _is_wrapper(name: object, value: object) -> bool:
    # As text, `file` and `source` are a record's file name or origin.
    return name in _WRAPPERS and not isinstance(value, str) and bool(fields_of(value))


def _is_whole(pattern: re.Pattern[str], value: object) -> bool:
    return isinstance(value, str) and pattern.fullmatch(value) is not None


def _rank(name: object) -> int:
    return _HEADINGS.index(name) if name in _HEADINGS else len(_HEADINGS)


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")
