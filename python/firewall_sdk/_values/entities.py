"""S-02 for ids: the matches of a caller's `entity_pattern` that are not the requester's."""

import re
from collections.abc import Collection, Iterator
from enum import Enum
from functools import lru_cache
from itertools import islice
from typing import Any

from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._native import fold


class ForeignIds:
    __slots__ = ("_allowed", "_caseless", "_comparable", "_pattern")

    def __init__(self, pattern: object, allowed: Collection[Any] | None) -> None:
        self._pattern = checked_pattern(pattern)
        self._caseless = _caseless_if_mixed(self._pattern)
        self._allowed = allowed if allowed is not None else ()
        self._comparable: set[str] | None = None

    def find(self, text: str, every: bool) -> list[tuple[int, int]]:
        """Their spans. Unless `every`, one for each letter case that is tried."""
        found: list[tuple[int, int]] = []
        for pattern, cased in self._searches(text):
            if len(cased) == len(text) and pattern.search(cased):
                recased = pattern is not self._pattern or cased is not text
                spans = self._foreign(pattern, cased, recased=recased)
                found += islice(spans, None if every else 1)
        return found

    def _searches(self, text: str) -> list[tuple[re.Pattern[str], str]]:
        if self._caseless:
            return [(self._pattern, text), (self._caseless, text)]
        # Quicker than IGNORECASE, under which `re` no longer searches for a literal prefix.
        return [(self._pattern, cased) for cased in (text, text.upper(), text.lower())]

    def _foreign(
        self, pattern: re.Pattern[str], text: str, *, recased: bool
    ) -> Iterator[tuple[int, int]]:
        if self._comparable is None:
            self._comparable = {_comparable(_spelling(allowed)) for allowed in self._allowed}
        for match in pattern.finditer(text):
            # In another case, a pattern such as [A-Z]{6} would match ordinary words.
            if not match[0] or (recased and not any(map(str.isdigit, match[0]))):
                continue
            spellings = (match[0], match[1] or "") if self._pattern.groups == 1 else (match[0],)
            if self._comparable.isdisjoint(map(_comparable, spellings)):
                yield match.span()


def checked_pattern(pattern: object) -> re.Pattern[str]:
    source = pattern.pattern if isinstance(pattern, re.Pattern) else pattern
    if not isinstance(source, str):
        raise wrong_type("entity_pattern", "a regular expression for text", pattern)
    if "\b" in source:
        raise ValueError(
            r"entity_pattern holds a backspace, so it would match no id: for \b, write it as a "
            "raw string in Python, or in single quotes in TOML"
        )
    try:
        return pattern if isinstance(pattern, re.Pattern) else re.compile(source)
    except re.error as error:
        raise ValueError(f"entity_pattern is not a regular expression: {error}") from None


@lru_cache(maxsize=256)
def _caseless_if_mixed(pattern: re.Pattern[str]) -> re.Pattern[str] | None:
    """A pattern such as cus_[A-Z0-9]+ matches neither an upper-cased nor a lower-cased text."""
    letters = re.sub(r"\\.", "", pattern.pattern)
    if letters in (letters.upper(), letters.lower()):
        return None
    return re.compile(pattern.pattern, pattern.flags | re.IGNORECASE)


def _spelling(identifier: object) -> str:
    return str(identifier.value if isinstance(identifier, Enum) else identifier)


def _comparable(identifier: str) -> str:
    return fold(identifier.upper()).lower()
