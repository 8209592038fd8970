"""One file or standard input, read as text with its line ends kept."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from firewall_sdk._native import MAX_TEXT_LENGTH

STDIN = "-"
BOM = "\ufeff"

# What "surrogateescape" leaves for a byte that it cannot decode, and NUL.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


class UnreadableError(ValueError):
    """The input cannot be read from this line on."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class Source:
    def __init__(self, stream: io.TextIOWrapper, raw: BinaryIO) -> None:
        self._stream = stream
        self._raw = raw

    @property
    def bytes_read(self) -> int:
        return self._raw.tell() if self._raw.seekable() else 0

    def lines(self) -> Iterator[str]:
        number = 1
        while line := self._read(number, MAX_TEXT_LENGTH + 1, one_line=True):
            if len(line) > MAX_TEXT_LENGTH:
                raise UnreadableError(number, f"a line has over {MAX_TEXT_LENGTH:,} characters")
            yield line
            number += 1

    def blocks(self, size: int) -> Iterator[str]:
        number = 1
        while block := self._read(number, size, one_line=False):
            yield block
            number += count_line_ends(block)

    def _read(self, line: int, size: int, *, one_line: bool) -> str:
        fault = f"not {self._stream.encoding} text"
        advice = "name the file's encoding, as in --encoding utf-16 or --encoding cp1252"
        try:
            text = self._stream.readline(size) if one_line else self._stream.read(size)
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise UnreadableError(line, f"{fault} ({reason}); {advice}") from None
        if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
            line += count_line_ends(text, 0, found.start())
            if found[0] == "\0":
                cause = "a NUL byte, which text does not have; for UTF-16, add --encoding utf-16"
            else:
                cause = f"{fault} (byte 0x{ord(found[0]) & 0xFF:02x}); {advice}"
            raise UnreadableError(line, cause)
        return text


@contextmanager
def open_source(path: str, encoding: str) -> Iterator[Source]:
    raw = sys.stdin.buffer if path == STDIN else Path(path).open("rb")  # noqa: SIM115
    # A strict decoder fails a whole buffer at once, and could not name the line.
    stream = io.TextIOWrapper(raw, encoding, errors="surrogateescape", newline="")
    try:
        yield Source(stream, raw)
    finally:
        if path == STDIN:
            stream.detach()
        else:
            stream.close()


def display_name(path: str) -> str:
    return "<stdin>" if path == STDIN else path


def count_line_ends(text: str, start: int = 0, end: int | None = None) -> int:
    feeds, returns = text.count("\n", start, end), text.count("\r", start, end)
    return feeds + returns - text.count("\r\n", start, end) if returns else feeds
