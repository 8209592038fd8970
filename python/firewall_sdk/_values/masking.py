"""Masking inside a structure: its texts, its keys and its whole numbers."""

from collections.abc import Callable
from typing import Any, TypeAlias

from firewall_sdk import _native
from firewall_sdk._values.rewrite import Path, Rewriter

# A value's key, the keys that lead to it (`None` for a place in a list), and its record's captions.
Whereabouts: TypeAlias = tuple[str | None, Path, tuple[str, ...]]
# Takes a text, or a number's digits, and where it stands, unless it is a key.
Mask: TypeAlias = Callable[[str, Whereabouts | None], str]

# No rule knows a shorter number, and Python refuses to spell out a huge one.
_LEAST_NUMBER, _GREATEST_NUMBER = 1000, 10**40


class Masker(Rewriter):
    """Changes texts and keys, and with `mask_digits` also turns whole numbers into texts."""

    def __init__(self, mask: Mask, mask_digits: Mask | None = None) -> None:
        super().__init__(lambda path, name, text: mask(text, self._whereabouts(path, name)))
        self._mask, self._mask_digits = mask, mask_digits
        self._captions: tuple[str, ...] = ()

    def key(self, path: Path, key: str) -> str:
        return self._mask(key, None)

    def number(self, path: Path, name: str | None, number: int | float) -> object:
        is_searched = isinstance(number, int) and _LEAST_NUMBER <= abs(number) < _GREATEST_NUMBER
        if self._mask_digits is None or not is_searched:
            return number
        digits = str(int(number))
        masked = self._mask_digits(digits, self._whereabouts(path, name))
        return number if masked == digits else masked

    def rewrite(
        self, value: object, path: Path = (), name: str | None = None, depth: int = 0
    ) -> Any:
        if not isinstance(value, bytes):
            return super().rewrite(value, path, name, depth)
        # Bytes that are not UTF-8 must come back as they were.
        text = value.decode("utf-8", "surrogateescape")
        masked = self._mask(text, self._whereabouts(path, name))
        return value if masked == text else masked.encode("utf-8", "surrogateescape")

    def _entries(self, record: object, entries: Any, path: Path, depth: int) -> object:
        entries, outer = list(entries), self._captions
        self._captions = tuple(
            item
            for key, item in entries
            if isinstance(key, str) and isinstance(item, str) and _native.is_caption_key(key)
        )
        rewritten = super()._entries(record, entries, path, depth)
        self._captions = outer
        return rewritten

    def _whereabouts(self, path: Path, name: str | None) -> Whereabouts:
        way = [step if isinstance(step, str) else None for step in path]
        return name, tuple(way), self._captions


class Redactor(Masker):
    """Masks for good. Keys that would become alike are numbered, so that no entry is lost."""

    def __init__(self, firewall: _native.Scanner) -> None:
        def redact(text: str, at: Whereabouts | None) -> str:
            return _native.redact_entry(firewall, text, at)

        super().__init__(redact, redact)
        self._new_keys: dict[str, str] = {}
        self._uses: dict[str, int] = {}

    def key(self, path: Path, key: str) -> str:
        if key not in self._new_keys:
            new = masked = super().key(path, key)
            while new in self._uses:
                self._uses[masked] += 1
                new = f"{masked} {self._uses[masked]}"
            self._new_keys[key], self._uses[new] = new, 1
        return self._new_keys[key]
