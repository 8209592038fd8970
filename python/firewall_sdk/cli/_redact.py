"""`firewall-sdk redact`."""

import codecs
import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator

from firewall_sdk.cli._excerpts import MASK
from firewall_sdk.cli._inputs import format_by_name
from firewall_sdk.cli._read_jsonl import parse
from firewall_sdk.cli._setup import load_rules_only
from firewall_sdk.cli._source import (
    BOM,
    MAX_TEXT_LENGTH,
    Source,
    UnreadableError,
    display_name,
    open_source,
)
from firewall_sdk.cli._terminal import PASSED, printable

_Redact = Callable[[str], str]

# In valid JSON: a string, which is a key if a colon follows it, or a number.
_JSON_VALUE = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|-?\d[\d.eE+-]*+')
# Of a long key, which stands before every value in its array.
_LONGEST_LABEL = 64


def run(options: Namespace) -> int:
    redact = load_rules_only(options).redact
    is_jsonl = (options.format or format_by_name(options.path)) == "jsonl"
    encode = codecs.getincrementalencoder(options.encoding)("backslashreplace").encode
    try:
        with open_source(options.path, options.encoding) as source:
            for text in (_redact_jsonl if is_jsonl else _redact_text)(source, redact):
                if sys.stdout.isatty():
                    shown = text.removeprefix(BOM).replace("\r\n", "\n")
                    sys.stdout.write(printable(shown, keep="\n\t"))
                else:
                    sys.stdout.buffer.write(encode(text))
    except UnreadableError as error:
        raise ValueError(f"{display_name(options.path)}:{error.line}: {error}") from None
    return PASSED


def _redact_text(source: Source, redact: _Redact) -> Iterator[str]:
    # Whole, since a private key spans many lines.
    for text in source.blocks(MAX_TEXT_LENGTH + 1):
        if len(text) > MAX_TEXT_LENGTH:
            raise UnreadableError(1, f"over {MAX_TEXT_LENGTH:,} characters; split the file")
        yield redact(text)


def _redact_jsonl(source: Source, redact: _Redact) -> Iterator[str]:
    for number, line in enumerate(source.lines(), start=1):
        try:
            if (content := line.removeprefix(BOM)).strip():
                parse(content)
        except ValueError as error:
            raise UnreadableError(number, f"{error}; --format text reads any file") from None
        yield _redact_json(line, redact)


def _redact_json(line: str, redact: _Redact) -> str:
    """Rewrites only the values that change, so that the rest keeps its spelling."""
    key = ""

    def replace(token: re.Match[str]) -> str:
        nonlocal key
        value = json.loads(token[1]) if token[1] else token[0]
        masked = redact(value)
        if token[2]:
            key = masked[-_LONGEST_LABEL:]
        elif masked == value:
            masked = _redact_as_value_of(key, value, redact)
        return token[0] if masked == value else _quote(masked, token[0]) + (token[2] or "")

    return _JSON_VALUE.sub(replace, line)


def _redact_as_value_of(key: str, value: str, redact: _Redact) -> str:
    """A key such as "password" is what marks its value as a secret."""
    label = f'"{key}": "'
    masked = redact(f'{label}{value}"')
    return masked[len(label) :].removesuffix('"') if masked.startswith(label) else MASK


def _quote(value: str, original: str) -> str:
    return json.dumps(value, ensure_ascii=original.isascii())
