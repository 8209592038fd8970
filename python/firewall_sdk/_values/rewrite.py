"""A copy of a structure with some of its texts changed. The original is never touched."""

from collections.abc import Callable
from typing import Any, TypeAlias

from firewall_sdk._values.readers import ENTRIES, ITEMS, VALUE, reader_for

Path: TypeAlias = tuple[object, ...]
# Takes a text's path, the name of the entry that it belongs to, and the text.
Change: TypeAlias = Callable[[Path, str | None, str], str]

MAX_DEPTH = 128


class Rewriter:
    """Changes texts with `change`. A subclass may also change keys and numbers.

    Whatever holds no change is returned as the very object. A changed list, tuple, set or bytes
    keeps its type. Any other changed record becomes a dict, and any other collection a list.
    """

    def __init__(self, change: Change) -> None:
        self._change = change

    def key(self, path: Path, key: str) -> str | None:
        """The key that the entry at `path` gets, or `None` to leave the entry out."""
        return key

    def left_out(self, key: str, value: object) -> None:
        """Is told of each entry that `key` left out."""

    def number(self, path: Path, name: str | None, number: int | float) -> object:
        return number

    def rewrite(
        self, value: object, path: Path = (), name: str | None = None, depth: int = 0
    ) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"the value is nested more than {MAX_DEPTH} levels deep")
        if isinstance(value, str):
            changed = self._change(path, name, value)
            return value if changed == value else changed
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int | float):
            return self.number(path, name, value)
        if isinstance(value, bytes):
            text = value.decode("utf-8", "replace")
            changed = self._change(path, name, text)
            return value if changed == text else changed.encode("utf-8", "replace")
        if type(value) is dict:
            return self._entries(value, value.items(), path, depth + 1)
        if type(value) in (list, tuple):
            return self._items(value, value, path, name, depth + 1)
        kind, read = reader_for(type(value))
        if read is None:
            return value
        inner = read(value)
        if kind == ENTRIES:
            return self._entries(value, inner, path, depth + 1)
        if kind == ITEMS:
            return self._items(value, inner, path, name, depth + 1)
        assert kind == VALUE
        rewritten = self.rewrite(inner, path, name, depth + 1)
        return value if rewritten is inner else rewritten

    def _entries(self, record: object, entries: Any, path: Path, depth: int) -> object:
        copy: dict[object, object] = {}
        is_changed = False
        for key, item in entries:
            here = (*path, key)
            name = key if isinstance(key, str) else None
            new_key = key if name is None else self.key(here, name)
            if name is not None and new_key is None:
                self.left_out(name, item)
                is_changed = True
                continue
            copy[new_key] = self.rewrite(item, here, name, depth)
            is_changed |= copy[new_key] is not item or (name is not None and new_key != name)
        return copy if is_changed else record

    def _items(self, whole: object, items: Any, path: Path, name: str | None, depth: int) -> object:
        old = list(items)
        new = [self.rewrite(item, (*path, index), name, depth) for index, item in enumerate(old)]
        if all(after is before for after, before in zip(new, old, strict=True)):
            return whole
        for kind in (tuple, set, frozenset):
            if isinstance(whole, kind):
                return kind(new)
        return new
