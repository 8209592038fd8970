"""Gets and sets the fields of messages and blocks, which may be SDK objects or dicts."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from firewall_sdk._config.arguments import wrong_type

# The field names and list indices that lead from a message to something in it.
Path: TypeAlias = tuple[Any, ...]
Edit: TypeAlias = tuple[Path, object]

# As an edit's value, takes the field or item out.
REMOVED = object()


def field(item: object, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def first_name(item: object, *names: str) -> str:
    """The first of these fields that is set, or else the first of all."""
    return next((name for name in names if field(item, name) is not None), names[0])


def first(item: object, *names: str) -> Any:
    return field(item, first_name(item, *names))


def text_field(item: object, *names: str) -> str | None:
    return next((value for name in names if isinstance(value := field(item, name), str)), None)


def items_at(item: object, name: str, path: Path) -> list[tuple[Any, Path]]:
    """The items of a field that holds a list, each with its path."""
    items = field(item, name)
    if not isinstance(items, list | tuple):
        return []
    return [(each, (*path, name, index)) for index, each in enumerate(items)]


def kind_of(block: object) -> str:
    return text_field(block, "type") or ""


def fields_of(block: object) -> Mapping[Any, Any]:
    if isinstance(block, Mapping):
        return block
    if callable(dump := getattr(block, "model_dump", None)):
        return dict(dump(exclude_none=True, warnings=False))
    return getattr(block, "__dict__", {})


def plain(value: object) -> Any:
    """A copy with dicts in place of SDK objects."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping) or hasattr(value, "model_dump") or kind_of(value):
        return {str(key): plain(item) for key, item in fields_of(value).items()}
    return value


def sequence(name: str, value: object) -> Sequence[Any]:
    # An iterator is refused, since reading it would take the messages away from the caller.
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise wrong_type(name, "a list", value)
    return value


def edited(item: Any, edits: Iterable[Edit]) -> Any:
    """A copy with these edits made, which shares all that they leave alone."""
    below: defaultdict[Any, list[Edit]] = defaultdict(list)
    for path, value in edits:
        if not path:
            return value
        below[path[0]].append((path[1:], value))
    if not below:
        return item
    if isinstance(item, Sequence):
        items = (edited(each, below.get(index, ())) for index, each in enumerate(item))
        kept = [each for each in items if each is not REMOVED]
        return tuple(kept) if isinstance(item, tuple) else kept
    changes = {name: edited(field(item, name), inner) for name, inner in below.items()}
    if isinstance(item, Mapping):
        return {name: each for name, each in {**item, **changes}.items() if each is not REMOVED}
    changes = {name: None if each is REMOVED else each for name, each in changes.items()}
    if callable(model_copy := getattr(item, "model_copy", None)):
        return model_copy(update=changes)
    changed = copy.copy(item)
    for name, each in changes.items():
        object.__setattr__(changed, name, each)  # A dataclass may be frozen.
    return changed
