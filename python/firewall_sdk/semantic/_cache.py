"""A bounded cache that needs no lock, so that a process may fork while it is in use."""

from typing import Generic, TypeVar

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Cache(Generic[_Key, _Value]):
    """Holds the last `size` entries that were used, and at most twice as many."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.clear()

    def clear(self) -> None:
        self._newer: dict[_Key, _Value] = {}
        self._older: dict[_Key, _Value] = {}

    def get(self, key: _Key) -> _Value | None:
        if (value := self._newer.get(key)) is None and (value := self._older.get(key)) is not None:
            self[key] = value
        return value

    def __setitem__(self, key: _Key, value: _Value) -> None:
        if len(self._newer) >= self._size:
            self._older, self._newer = self._newer, {}
        self._newer[key] = value
