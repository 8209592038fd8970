"""Checks of callers' arguments. An error names the argument and its type, never its value."""

import operator
from collections.abc import Collection, Iterable
from typing import Any, SupportsFloat, SupportsIndex


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def require_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise wrong_type(name, "a str", value)


def require_optional_text(name: str, value: object) -> None:
    if value is not None and not isinstance(value, str):
        raise wrong_type(name, "a str or None", value)


def switch(name: str, value: object, *, default: bool) -> bool:
    """A real `bool` only: the string "false" would otherwise count as on."""
    if value is None:
        return default
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", value)
    return value


def integer(name: str, value: object) -> int:
    """A plain `int`, also for numpy's."""
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise wrong_type(name, "an int", value)
    return operator.index(value)


def optional_number(name: str, value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, str) or not isinstance(value, SupportsFloat):
        raise wrong_type(name, "a number or None", value)
    return float(value)


def items(name: str, value: object, kind: type | tuple[type, ...], noun: str) -> tuple[Any, ...]:
    """A copy of a collection, which later changes to the caller's own cannot reach."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise wrong_type(name, f"a collection of {noun}", value)
    copied = tuple(value)
    for item in copied:
        if not isinstance(item, kind):
            raise TypeError(f"{name} must hold only {noun}, not {type(item).__name__}")
    return copied


def texts(name: str, value: object) -> tuple[str, ...]:
    return items(name, value, str, "strings")


def reject_unknown_keys(keys: Iterable[object], known: Collection[str], where: str = "") -> None:
    for key in keys:
        if key not in known:
            import difflib

            close = difflib.get_close_matches(str(key).lower(), known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
            raise ValueError(f"unknown key {key!r}{where}; {hint}")
