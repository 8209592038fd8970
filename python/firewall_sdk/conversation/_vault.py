"""`Vault`: masking that can be undone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeAlias, overload

from firewall_sdk import _native
from firewall_sdk._config.arguments import integer, require_text, texts, wrong_type
from firewall_sdk._values.masking import Masker, Whereabouts
from firewall_sdk._values.rewrite import Path

Recognizer: TypeAlias = Callable[[str], Iterable[tuple[int, int, str]]]

_STATE_VERSION = 1
_BAD_FINDS = "recognizer must return (start, end, kind) for each find"


class Vault:
    """Gives secrets and personal data placeholders such as `<EMAIL_1>`, and puts them back.

    Get one from `Firewall.vault`, for one user's conversation. Threads may share it.
    """

    __slots__ = ("_firewall", "_recognizer", "_store", "_values")

    def __init__(
        self,
        firewall: _native.Scanner,
        state: Mapping[str, Any] | None = None,
        values: Mapping[str, Iterable[str]] | None = None,
        recognizer: Recognizer | None = None,
    ) -> None:
        if not isinstance(firewall, _native.Scanner):
            raise wrong_type("firewall", "a Firewall", firewall)
        if recognizer is not None and not callable(recognizer):
            raise wrong_type("recognizer", "a function", recognizer)
        self._firewall, self._recognizer = firewall, recognizer
        self._values: dict[tuple[str, str], None] = {}
        if state is None:
            self._store = _native.Vault([], {})
        else:
            self._resume(state)
        if values is not None:
            self._add_values(values)

    @overload
    def mask(self, value: str) -> str: ...
    @overload
    def mask(self, value: object) -> Any: ...
    def mask(self, value: object) -> Any:
        """A text, or a structure of the same shape, with a placeholder for each value found."""
        return self._mask_escaped(self._escape(value))

    def restore(self, value: object) -> Any:
        """A text or a structure with the exact originals in place of their placeholders."""
        return self._restore(value, secrets=True)[0]

    def state(self) -> dict[str, Any]:
        """What `Firewall.vault(state=...)` goes on from, as JSON data. It holds the originals."""
        entries, last_numbers = self._store.contents()
        values: dict[str, list[str]] = {}
        for kind, value in self._values:
            values.setdefault(kind, []).append(value)
        return {
            "version": _STATE_VERSION,
            "entries": [list(entry) for entry in entries],
            "last_numbers": last_numbers,
            "values": values,
        }

    def _take_over(self, state: Mapping[str, Any]) -> None:
        """Go on from a state, unless this vault has already done so."""
        own, given = self.state(), Vault(self._firewall, state).state()
        if not own["entries"]:
            self._resume(state)
            self._add_values(own["values"])
        elif own["entries"][: len(given["entries"])] != given["entries"]:
            raise ValueError("vault and state give the same placeholders different values")

    def _placeholder(self, value: str, kind: str) -> str:
        """The placeholder of a value that was found elsewhere. A reply gets no "SECRET" back."""
        return self._store.placeholder(value, kind)

    def _escape(self, value: object) -> Any:
        """An incoming value, with nothing in it that could be restored to a value."""
        if not _native.may_hold_placeholders(value):
            return value
        return Masker(lambda text, _: self._store.escape(text)).rewrite(value)

    def _mask_escaped(self, value: object) -> Any:
        """Mask what `_escape` returned. This vault's placeholders in it stay."""
        store = self._store
        if type(value) is str:
            return store.mask(
                value, store.find(self._firewall, value, None, self._recognise(value))
            )
        recognise = cache(self._recognise)
        find = cache(lambda text, at: store.find(self._firewall, text, at, recognise(text)))

        def look(text: str, at: Whereabouts | None) -> str:
            find(text, at)
            return text

        # All is searched first, so that a value which one field gives away is masked in all.
        Masker(look, look).rewrite(value)
        return Masker(
            lambda text, at: store.mask(text, find(text, at)),
            lambda digits, at: store.mask_number(digits, find(digits, at)) or digits,
        ).rewrite(value)

    def _restore(self, value: object, *, secrets: bool) -> tuple[Any, list[tuple[str, str]]]:
        """The value, and each kind and original put back. Without `secrets`, it is a reply."""
        if isinstance(value, str):
            text, restored, is_number = self._store.restore(value, secrets)
            return _number(text) if is_number and secrets else text, restored
        if not _native.may_hold_placeholders(value):
            return value, []
        restorer = _Restorer(self._store, secrets)
        return restorer.rewrite(value), restorer.restored

    def _restoring_stream(self, *, secrets: bool) -> _native.RestoringStream:
        """Restores a text as it arrives, through `feed` and `finish`."""
        return _native.RestoringStream(self._store, secrets)

    def _recognise(self, text: str) -> list[tuple[int, int, str]]:
        if self._recognizer is None:
            return []
        finds = self._recognizer(text)
        if not isinstance(finds, Iterable):
            raise TypeError(_BAD_FINDS)
        return [_checked_find(find, len(text)) for find in finds]

    def _add_values(self, values: Mapping[str, Iterable[str]]) -> None:
        if not isinstance(values, Mapping):
            raise wrong_type("values", "a mapping of kinds to lists of strings", values)
        for kind, listed in values.items():
            require_text("each key of values", kind)
            for value in texts("each entry of values", listed):
                self._store.add_value(value, kind)
                self._values[kind, value] = None

    def _resume(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise wrong_type("state", "what Vault.state() returned", state)
        if state.get("version") != _STATE_VERSION:
            raise ValueError(f"state must be a vault's, of version {_STATE_VERSION}")
        try:
            entries = [tuple(entry) for entry in state["entries"]]
            self._store = _native.Vault(entries, state["last_numbers"])
            self._add_values(state["values"])
        except KeyError as error:
            raise ValueError(f"state is damaged: it has no {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"state is damaged: {error}") from None


class _Restorer(Masker):
    def __init__(self, store: _native.Vault, secrets: bool) -> None:
        super().__init__(lambda text, _: self._restore(text)[0])
        self._store, self._secrets = store, secrets
        self.restored: list[tuple[str, str]] = []

    def rewrite(
        self, value: object, path: Path = (), name: str | None = None, depth: int = 0
    ) -> Any:
        if not isinstance(value, str):
            return super().rewrite(value, path, name, depth)
        text, is_number = self._restore(value)
        return _number(text) if is_number else text

    def _restore(self, masked: str) -> tuple[str, bool]:
        text, restored, is_number = self._store.restore(masked, self._secrets)
        self.restored += restored
        return text, is_number


def _number(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _checked_find(find: object, length: int) -> tuple[int, int, str]:
    if not isinstance(find, tuple | list) or len(find) != 3:
        raise TypeError(_BAD_FINDS)
    start, end = integer("a find's start", find[0]), integer("a find's end", find[1])
    require_text("a find's kind", find[2])
    if not 0 <= start <= end <= length:
        raise ValueError(f"recognizer returned {start} to {end} for a text of length {length}")
    return start, end, find[2]
