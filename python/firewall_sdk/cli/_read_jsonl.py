"""One field of each line of JSON Lines."""

import json
from collections.abc import Callable, Iterable, Iterator

from firewall_sdk.cli._records import Fault, Record, find_name, list_names
from firewall_sdk.cli._source import BOM

# An object becomes a tuple of pairs, since a dict would hide all but the last of a repeated key.
# A number stays as it is written.
_decode = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str).decode
_KINDS = {tuple: "an object", list: "an array", bool: "true or false", type(None): "null"}


def read_jsonl(lines: Iterable[str], field: str) -> Iterator[Record | Fault]:
    for number, line in enumerate(lines, start=1):
        # Files that were joined with `cat` have a BOM each.
        if (content := line.removeprefix(BOM)).strip():
            try:
                yield Record(number, _text_of(parse(content), field), spans_lines=False)
            except ValueError as error:
                yield Fault(number, str(error))


def parse(line: str, decode: Callable[[str], object] = _decode) -> object:
    try:
        return decode(line.rstrip("\r\n"))
    except json.JSONDecodeError as error:
        raise ValueError(f"not one JSON value on one line: {describe(error)}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def describe(error: json.JSONDecodeError) -> str:
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"


def _text_of(row: object, field: str) -> str:
    value = _member(row, field)
    if not isinstance(value, str):
        raise ValueError(f"{field!r} is {_KINDS.get(type(value), 'a number')}, not a string")
    return value


def _member(value: object, path: str) -> object:
    if isinstance(value, list):
        value = tuple((str(index), item) for index, item in enumerate(value))
    if not isinstance(value, tuple):
        raise ValueError(f"expected a JSON object with the field {path!r}")
    keys = [key for key, _ in value]
    # A key may itself hold a dot.
    for key, _, rest in ((path, "", ""), path.partition(".")):
        match find_name(key, keys):
            case [index]:
                return _member(value[index][1], rest) if rest else value[index][1]
            case [_, *_]:
                raise ValueError(f"the field {key!r} occurs more than once")
    raise ValueError(f"no field {path!r}; choose among {list_names(keys)} with --field")
