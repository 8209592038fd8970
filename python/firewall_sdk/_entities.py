"""S-02 for ids: the matches of a caller's `entity_pattern` that are not the requester's."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from firewall_sdk._arguments import wrong_type
from firewall_sdk._native import fold


class ForeignIds:
    __slots__ = ("_allowed", "_comparable", "_pattern")

    def __init__(self, pattern: object, allowed: Collection[Any] | None) -> None:
        self._pattern = checked_pattern(pattern)
        self._allowed = allowed if allowed is not None else ()
        self._comparable: set[str] | None = None

    def find(self, text: str, every: bool) -> list[tuple[int, int, bool]]:
        """Spans, each with whether it is one of the folded text. Unless `every`, one per view."""
        views = [(text, False)]
        if not text.isascii() and (folded := fold(text)) != text:
            views.append((folded, True))
        found = []
        for view, is_folded in views:
            for cased in (view, view.upper(), view.lower()):
                if len(cased) == len(view) and self._pattern.search(cased):
                    spans = self._foreign(cased, recased=cased is not view)
                    found += [(*span, is_folded) for span in islice(spans, None if every else 1)]
        return found

    def _foreign(self, text: str, *, recased: bool) -> Iterator[tuple[int, int]]:
        if self._comparable is None:
            self._comparable = {_comparable(str(allowed)) for allowed in self._allowed}
        for match in self._pattern.finditer(text):
            # In another case, a pattern such as [A-Z]{6} would match ordinary words.
            if not match[0] or (recased and not any(map(str.isdigit, match[0]))):
                continue
            spellings = (match[0], match[1] or "") if self._pattern.groups == 1 else (match[0],)
            if self._comparable.isdisjoint(map(_comparable, spellings)):
                yield match.span()


def checked_pattern(pattern: object) -> re.Pattern[str]:
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
        return pattern
    if not isinstance(pattern, str):
        raise wrong_type("entity_pattern", "a regular expression for text", pattern)
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"entity_pattern is not a regular expression: {error}") from None


def _comparable(identifier: str) -> str:
    return fold(identifier.upper()).lower()
