"""The texts inside structured answers, schemas and results that were sent as JSON."""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Any


def as_json_data(value: object) -> Any:
    """Dicts and lists in place of dataclasses and pydantic models."""
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value, fallback=str, bytes_mode="base64")


def text_in(value: object) -> str:
    """A text itself, or a structure's keys, strings and numbers, one to a line."""
    return value if isinstance(value, str) else "\n".join(_lines(as_json_data(value)))


def _lines(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, dict | list):
                yield key
                yield from _lines(item)
            elif item is not None:
                # A key such as "password" is what marks its value as a secret.
                yield f"{key}: {item}"
    elif isinstance(value, list):
        for item in value:
            yield from _lines(item)
    elif value is not None:
        yield str(value)


def parsed(text: str) -> Any:
    """The structure that a text spells in JSON, or else the text."""
    if not text.lstrip().startswith(("{", "[", '"')):
        return text
    try:
        return json.loads(text, object_pairs_hook=_keeping_repeats)
    except (ValueError, RecursionError):
        return text


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> object:
    record = dict(pairs)
    return record if len(record) == len(pairs) else [{key: item} for key, item in pairs]


def digest(*values: object) -> str:
    return sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]
