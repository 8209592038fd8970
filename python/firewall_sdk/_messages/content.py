"""Fields and text of content blocks, which may be SDK objects or dicts."""

import json
from collections.abc import Mapping
from typing import Any

# By block type, the field that holds its text.
_TEXT_FIELDS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
# By block type, the fields that hold a picture, sound or file. A tool's own record can have
# the type "file" too, and is told apart by having none of them.
_MEDIA_FIELDS = {
    "image": ("source", "data"),
    "image_url": ("image_url",),
    "input_image": ("image_url", "file_id"),
    "computer_screenshot": ("image_url", "file_id"),
    "input_audio": ("input_audio",),
    "file": ("file",),
    "input_file": ("file_data", "file_id", "file_url"),
}


def field(item: object, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def kind_of(block: object) -> str:
    kind = field(block, "type")
    return kind if isinstance(kind, str) else ""


def fields_of(block: object) -> Mapping[str, Any]:
    if isinstance(block, Mapping):
        return block
    if callable(dump := getattr(block, "model_dump", None)):
        return dict(dump(exclude_none=True, warnings=False))
    return vars(block)


def plain(value: object) -> Any:
    """A copy with dicts in place of SDK objects."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping) or hasattr(value, "model_dump") or kind_of(value):
        return {str(key): plain(item) for key, item in fields_of(value).items()}
    return value


def text_of(content: object) -> str:
    """The text in a message's or a tool result's content. Structured data becomes JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, bytes | bytearray):
        return content.decode("utf-8", "replace")
    if isinstance(content, list | tuple) and all(isinstance(p, str) or kind_of(p) for p in content):
        return _joined(*content)
    kind = kind_of(content)
    if kind in _TEXT_FIELDS and isinstance(text := field(content, _TEXT_FIELDS[kind]), str):
        return text
    if any(_holds_media(content, name) for name in _MEDIA_FIELDS.get(kind, ())):
        return ""
    if kind == "document" and kind_of(source := field(content, "source")):
        body = field(source, "data" if kind_of(source) == "text" else "content")
        return _joined(field(content, "title"), field(content, "context"), body)
    if kind in ("search_result", "web_fetch_result") and field(content, "content"):
        return _joined(*(field(content, name) for name in ("title", "source", "url", "content")))
    return json.dumps(plain(content), ensure_ascii=False, default=str)


def _holds_media(block: object, name: str) -> bool:
    # In a block these two are objects. As text, they are a record's file name or origin.
    value = field(block, name)
    return bool(value) and not (name in ("file", "source") and isinstance(value, str))


def _joined(*parts: object) -> str:
    return "\n".join(filter(None, map(text_of, parts)))
