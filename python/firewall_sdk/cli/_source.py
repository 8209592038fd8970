"""One file or standard input, read as text with its line ends kept."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

# No more is held in memory, since the firewall would block it unread.
MAX_TEXT_LENGTH = 64 << 20
STDIN = "-"
BOM = "\ufeff"

# What "surrogateescape" leaves for a byte that it cannot decode, and NUL.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_NUL = "a NUL byte"
# Text with a stray control character is still text, and is never skipped.
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY_CONTROLS = 3
_HEAD_BYTES = 8192


class UnreadableError(ValueError):
    """The input cannot be read from this line on."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


class BinaryFileError(UnreadableError):
    """The input is text in no encoding."""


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
        try:
            text = self._stream.readline(size) if one_line else self._stream.read(size)
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise self._unreadable(line, str(reason), getattr(error, "object", b"")) from None
        if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
            seen = text.encode("utf-8", "surrogateescape") if line == 1 else b""
            line += count_line_ends(text, 0, found.start())
            byte = ord(found[0]) & 0xFF
            raise self._unreadable(line, f"byte 0x{byte:02x}" if byte else _NUL, seen)
        return text

    def _unreadable(self, line: int, reason: str, seen: bytes) -> UnreadableError:
        """`seen` stands in for the first bytes of a pipe, which cannot be read again."""
        if self._raw.seekable():
            self._raw.seek(0)
            seen = self._raw.read(_HEAD_BYTES)
        head, fault = seen[:_HEAD_BYTES], f"not {self._stream.encoding} text ({reason})"
        if wide := _wide_encoding(head):
            advice = "" if wide == self._stream.encoding else f"; add --encoding {wide}"
            return UnreadableError(line, fault + advice)
        if head.startswith(b"%PDF-") or len(_CONTROL.findall(head)) > _STRAY_CONTROLS:
            return BinaryFileError(1, "a binary file, and not text")
        if reason == _NUL:
            return UnreadableError(line, f"{_NUL}, which text does not have")
        return UnreadableError(line, f"{fault}; name the file's encoding, as in --encoding cp1252")


def _wide_encoding(head: bytes) -> str | None:
    """The encoding with NUL bytes in which this is text, by its BOM or by its Latin letters."""
    for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        if head.startswith(BOM.encode(name)):
            return name[: len("utf-16")]
        text = head.decode(name, "replace")
        latin = sum(" " <= character <= "~" for character in text)
        if "\0" not in text and latin > len(text) / 2:
            return name
    return None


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
