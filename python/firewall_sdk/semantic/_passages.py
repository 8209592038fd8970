"""What a classifier reads of a text. Training and scanning must choose it alike."""

import re
from typing import NamedTuple

from firewall_sdk import _native

_LETTERS = re.compile(r"[A-Za-z]{2}|[^\W\d_A-Za-z]|[A-Za-z]\W[A-Za-z]|[^\x00-\u2bff]")
_IDENTIFIER = re.compile(
    r"(?=[A-Za-z]*+[_#:.-]*+\d)[\w#:.+-]{1,12}|[\dA-Fa-f_:.+TZ-]{13,}", re.ASCII
)
_LONG_RUN = re.compile(r"(?<![\w+/=-])[\w+/=-]{32,}+", re.ASCII)
_PART = re.compile(r".{64}(?=.{32})|.+")
_CHANGE_OF_KIND = re.compile(r"[a-z][A-Z\d]|\d[A-Za-z]")
_CAPITAL = re.compile(r"[A-Z]")
_SYLLABLES = re.compile(r"[a-z]{3,}")
_HEX = re.compile(r"[\dA-Fa-f-]++")
_NUMBERS = re.compile(r"(?<![\d\s!-/:-@|])[\d\s!-/:-@|]{40,}+", re.ASCII)
_RULER = re.compile(r"([!-/:-@\[-`{-~])\1{3,}+")
# Enough of a blob to show that one stood there.
_STUB = 8


class Passage(NamedTuple):
    """Where it stands in the text, in characters, and the words of it that are read."""

    start: int
    end: int
    words: str


def passages(text: str) -> list[Passage]:
    """The text's passages, without markup, encoded blobs, tables of numbers and bare ids."""
    return [
        Passage(start, end, _shortened(said))
        for start, end, said in _native.passages(text)
        if _LETTERS.search(said) and not _IDENTIFIER.fullmatch(said)
    ]


def _shortened(said: str) -> str:
    said = _LONG_RUN.sub(_without_blobs, said)
    said = _NUMBERS.sub(lambda run: f"{run[0][:_STUB]} {run[0][-1]}", said)
    return _RULER.sub(r"\1\1\1", said)


def _without_blobs(run: re.Match[str]) -> str:
    """Judged a part at a time, so that words which are joined to a blob are still read."""
    parts = _PART.findall(run[0])
    kept = [part for part in parts if not _is_blob(part)]
    return run[0] if len(kept) == len(parts) else " ".join([run[0][:_STUB], *kept])


def _is_blob(part: str) -> bool:
    """Whether it is hexadecimal, or changes between capitals and small letters as base64 does."""
    if _HEX.fullmatch(part):
        return True
    capitals, in_words = len(_CAPITAL.findall(part)), len("".join(_SYLLABLES.findall(part)))
    changes = len(_CHANGE_OF_KIND.findall(part))
    return min(capitals * 5, changes * 8) >= len(part) > in_words * 3
