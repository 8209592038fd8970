"""How the native walk of a tool result reads the types that it does not know itself."""

import dataclasses
import datetime
import enum
import ipaddress
import numbers
import os
import sys
import types
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from operator import attrgetter, methodcaller
from typing import Any

from firewall_sdk._values import records

# What a reader's function returns. walk.rs has the same numbers.
NO_TEXT, VALUE, ITEMS, ENTRIES = range(4)

_Entries = Iterator[tuple[str, object]]
_WITHOUT_TEXT = (
    numbers.Number,
    datetime.date,
    datetime.time,
    datetime.timedelta,
    datetime.tzinfo,
    uuid.UUID,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)
_PANDAS_WITHOUT_TEXT = ("pandas._libs.missing.NAType", "pandas.Period", "pandas.Interval")
_RECORDS: dict[str, Callable[[Any], object]] = {
    "email.message.Message": records.mail_entries,
    "sqlite3.Row": records.row_entries,
    "sqlalchemy.engine.Row": records.row_entries,
    "pandas.DataFrame": records.pandas_frame_entries,
    "pandas.Series": records.pandas_series_entries,
    "polars.DataFrame": lambda frame: frame.to_dict(as_series=False).items(),
    "polars.Series": lambda series: [(series.name, series.to_list())],
}


def reader_for(cls: type) -> tuple[int, Callable[[Any], object] | None]:
    """What an instance holds, and the function that gets it."""
    if issubclass(cls, _WITHOUT_TEXT) or _is(cls, *_PANDAS_WITHOUT_TEXT):
        return NO_TEXT, None
    if issubclass(cls, enum.Enum):
        return VALUE, attrgetter("value")
    if issubclass(cls, bytearray | memoryview):
        return VALUE, bytes
    if issubclass(cls, os.PathLike):
        return VALUE, os.fspath
    if _is(cls, "collections.UserString", "pydantic.AnyUrl", "pydantic_core.Url"):
        return VALUE, str
    if _is(cls, "pydantic.SecretStr", "pydantic.SecretBytes"):
        return VALUE, str  # The model is shown the mask too.
    if _is(cls, "numpy.ndarray", "numpy.generic"):
        return VALUE, methodcaller("tolist")
    if _is(cls, "pydantic.BaseModel"):
        return ENTRIES, _model_fields
    for path, read in _RECORDS.items():
        if _is(cls, path):
            return ENTRIES, read
    if issubclass(cls, Mapping):
        return ENTRIES, methodcaller("items")
    if dataclasses.is_dataclass(cls):
        return ENTRIES, _dataclass_fields
    if issubclass(cls, types.SimpleNamespace):
        return VALUE, vars
    if issubclass(cls, tuple) and hasattr(cls, "_asdict"):
        return VALUE, methodcaller("_asdict")
    if issubclass(cls, Collection) and not issubclass(cls, Iterator):
        # Such a record may iterate over its names alone.
        if hasattr(cls, "items"):
            return ENTRIES, methodcaller("items")
        return ITEMS, iter
    raise TypeError(
        f"cannot scan a value of type {cls.__name__}: "
        "pass the text, list or dict that the model will be shown"
    )


def _is(cls: type, *paths: str) -> bool:
    """Imports nothing: a class of a module that is not loaded can have no instance."""
    for path in paths:
        module, _, name = path.rpartition(".")
        if module in sys.modules and issubclass(cls, getattr(sys.modules[module], name)):
            return True
    return False


def _dataclass_fields(value: Any) -> _Entries:
    return ((field.name, getattr(value, field.name, None)) for field in dataclasses.fields(value))


def _model_fields(model: Any) -> _Entries:
    yield from vars(model).items()
    # The model may be shown the alias, and a secret can be known by its key alone.
    for name, field in getattr(type(model), "model_fields", {}).items():
        alias = field.serialization_alias
        if alias and alias != name and isinstance(value := vars(model).get(name), str):
            yield alias, value
    yield from (getattr(model, "model_extra", None) or {}).items()
    for name in getattr(type(model), "model_computed_fields", ()):
        yield name, getattr(model, name)
