"""Finds the text in messages, tool results and structured answers."""

import json
from collections.abc import Iterator, Mapping

_MEDIA_TYPES = frozenset(
    {"audio", "base64", "file", "image", "image_url", "url", "video"}
    | {"input_audio", "input_file", "input_image"}
)
_MEDIA_KEYS = frozenset(
    {"base64", "data", "file_data", "file_url", "image_url", "input_audio", "url"}
)


def message_text(content: object) -> str:
    """The text of a user's message, which is a string or a list of parts."""
    parts = content if isinstance(content, list | tuple) else [content]
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def readable(content: object) -> object:
    """What a model reads of a string or a list of content blocks: all but the bytes of media."""
    if isinstance(content, str):
        return _with_unescaped(content)
    if isinstance(content, list | tuple):
        return [readable(block) for block in content]
    if isinstance(content, Mapping):
        kind = content.get("type")
        skipped = _MEDIA_KEYS if isinstance(kind, str) and kind in _MEDIA_TYPES else ()
        return {key: readable(value) for key, value in content.items() if key not in skipped}
    return content


def answer_texts(answer: object) -> list[str]:
    """The strings and numbers of a final answer, which may be a dataclass or a pydantic model."""
    if isinstance(answer, str):
        return [answer]
    from pydantic_core import to_jsonable_python

    return list(_leaves(to_jsonable_python(answer, fallback=str, bytes_mode="base64")))


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict | list):
                yield key
                yield from _leaves(item)
            elif item is not None:
                # A key such as "password" is what marks its value as a secret.
                yield f"{key}: {item}"
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)


def _with_unescaped(text: str) -> object:
    """Frameworks send a tool's dict as JSON, whose escapes the model reads through."""
    if "\\" not in text or not text.lstrip().startswith(("{", "[", '"')):
        return text
    try:
        # As a flat list, since a dict would lose all but the last of a repeated key.
        return [text, json.loads(text, object_pairs_hook=lambda p: [x for kv in p for x in kv])]
    except (ValueError, RecursionError):
        return text
