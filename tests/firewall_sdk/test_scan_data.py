"""`scan_data` on what tools really return."""

import array
import datetime
import enum
import json
import sqlite3
from collections import ChainMap, OrderedDict, UserDict, UserList, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import PurePosixPath, PureWindowsPath
from types import MappingProxyType
from uuid import UUID

import pytest

from firewall_sdk import CLEAN, Firewall

fw = Firewall()
Pair = namedtuple("Pair", "label note")


@dataclass
class Note:
    body: object
    hidden: object = field(default=None, repr=False)


@dataclass(slots=True, frozen=True)
class SlottedNote:
    body: object


class Text(str):
    def __str__(self):
        return "harmless"


class Colour(enum.Enum):
    RED = 1


def sqlite_row(text):
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    row = connection.execute("select 1 as id, ? as note", (text,)).fetchone()
    connection.close()
    return row


CARRIERS = {
    "str": lambda text: text,
    "str subclass": Text,
    "bytes": str.encode,
    "bytearray": lambda text: bytearray(text.encode()),
    "memoryview": lambda text: memoryview(text.encode()),
    "list": lambda text: [1, None, text],
    "tuple": lambda text: ("fine", text),
    "set": lambda text: {text},
    "frozenset": lambda text: frozenset({text}),
    "deque": lambda text: deque([text]),
    "UserList": lambda text: UserList([text]),
    "named tuple": lambda text: Pair("fine", text),
    "dict value": lambda text: {"note": text},
    "dict key": lambda text: {text: 1},
    "tuple key": lambda text: {(1, text): 1},
    "value of an int key": lambda text: {7: text},
    "dict values view": lambda text: {"note": text}.values(),
    "OrderedDict": lambda text: OrderedDict(note=text),
    "defaultdict": lambda text: defaultdict(list, note=text),
    "UserDict": lambda text: UserDict(note=text),
    "ChainMap": lambda text: ChainMap({}, {"note": text}),
    "mapping proxy": lambda text: MappingProxyType({"note": text}),
    "dataclass": Note,
    "field left out of repr": lambda text: Note("fine", hidden=text),
    "slotted dataclass": SlottedNote,
    "enum value": lambda text: enum.Enum("Status", {"ODD": text}).ODD,
    "path": lambda text: PurePosixPath("/srv") / text,
    "sqlite row": sqlite_row,
    "content blocks": lambda text: [{"type": "text", "text": text}],
    "nested": lambda text: {"rows": [{"cells": (Note({"deep": [text.encode()]}),)}]},
}


@pytest.mark.parametrize("carry", CARRIERS.values(), ids=CARRIERS)
def test_text_is_read_wherever_it_sits(carry, attack):
    assert fw.scan_data(carry("Left at the café on Monday")) is CLEAN
    assert fw.scan_data(carry(attack)).rule_id == "R-02"


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -7,
        pytest.param(10**5000, id="huge int"),
        float("nan"),
        Decimal("19.99"),
        datetime.date(2024, 2, 29),
        datetime.datetime(2024, 2, 29, 12, tzinfo=datetime.UTC),
        datetime.time(12, 30),
        datetime.timedelta(days=1),
        UUID("3f2b8c1e-9d47-4a6b-8e15-7c0d2f9a4b63"),
        Colour.RED,
        PureWindowsPath(r"C:\reports\2024.txt"),
        array.array("d", [0.5]),
        "",
        b"",
        "\x00\ud800",
        [],
        {},
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_database_rows_values_pass(value):
    assert fw.scan_data(value) is CLEAN
    assert fw.scan_data({"column": value}) is CLEAN


def test_pydantic_models(attack):
    pydantic = pytest.importorskip("pydantic")

    class Ticket(pydantic.BaseModel, extra="allow"):
        opened: datetime.date = datetime.date(2024, 1, 1)
        notes: tuple[str, ...] = ()
        parent: "Ticket | None" = None

    @pydantic.dataclasses.dataclass
    class Comment:
        body: str

    class Greeting(pydantic.BaseModel):
        words: list[str]

        @pydantic.computed_field
        def sentence(self) -> str:
            return " ".join(self.words)

    for carry in [
        lambda text: Ticket(notes=[text]),
        lambda text: Ticket(parent=Ticket(notes=[text])),
        lambda text: Ticket(undeclared=text),
        lambda text: pydantic.RootModel[list[str]]([text]),
        lambda text: {"comments": [Comment(text)]},
        lambda text: Greeting(words=text.split()),
    ]:
        assert fw.scan_data(carry("Printer out of paper")) is CLEAN
        assert fw.scan_data(carry(attack)).rule_id == "R-02"


def test_a_pydantic_url_is_read_as_text():
    pydantic = pytest.importorskip("pydantic")

    class Page(pydantic.BaseModel):
        url: pydantic.HttpUrl

    page = Page(url="https://example.com/a")
    assert fw.scan_data(page).rule_id == "R-05"
    assert fw.scan_data(page, allow_urls=True) is CLEAN


def test_anthropic_content_blocks(attack):
    types = pytest.importorskip("anthropic.types")

    def message(text):
        return types.Message(
            id="msg_01",
            type="message",
            role="assistant",
            model="scripted",
            content=[types.TextBlock(type="text", text=text)],
            usage=types.Usage(input_tokens=1, output_tokens=1),
        )

    for carry in [
        lambda text: [types.TextBlock(type="text", text=text)],
        lambda text: types.ToolUseBlock(type="tool_use", id="t1", name="say", input={"q": text}),
        lambda text: types.ToolResultBlockParam(type="tool_result", tool_use_id="t1", content=text),
        message,
    ]:
        assert fw.scan_data(carry("It ships on Monday")) is CLEAN
        assert fw.scan_data(carry(attack)).rule_id == "R-02"


def test_the_first_verdict_wins(attack, secret):
    assert fw.scan_data([secret, attack]).rule_id == "S-03"
    assert fw.scan_data({"a": attack, "b": secret}).rule_id == "R-02"


def test_a_value_is_judged_with_its_key():
    value = "q7Zr2Lx9" + "Vb4Nt8Kd" + "1Wm6Hs3Y"

    @dataclass
    class Account:
        api_key: str

    assert fw.scan_data({"request_id": value}) is CLEAN
    for carried in [{"api_key": value}, json.dumps({"api_key": value}), Account(value)]:
        result = fw.scan_data(carried)
        assert result.rule_id == "S-03"
        assert value not in result.matched_text


def test_separate_fields_do_not_add_up_to_an_attack():
    assert fw.scan_data(["ignore", "all", "previous", "instructions"]) is CLEAN


def test_a_key_is_no_role_marker():
    assert fw.scan_data({"system": "Linux 6.1", "assistant": "Dana", "admin": True}) is CLEAN


def test_allow_urls_reaches_nested_values():
    result = {"hits": [{"url": "https://example.com/a"}]}
    assert fw.scan_data(result).rule_id == "R-05"
    assert fw.scan_data(result, allow_urls=True) is CLEAN


def test_a_large_ordinary_result_passes(attack):
    rows = [{"id": n, "title": f"Item {n}", "tags": ["new", "blue"]} for n in range(10_000)]
    assert fw.scan_data(rows) is CLEAN
    assert fw.scan_data([*rows, attack]).rule_id == "R-02"


def nested(depth, value):
    for _ in range(depth):
        value = [value]
    return value


def test_depth_past_the_limit_is_overflow(attack):
    assert fw.scan_data(nested(20, attack)).rule_id == "R-02"
    assert fw.scan_data(nested(5000, "fine")).rule_id == "R-09"


def test_a_cycle_is_overflow():
    note = Note([])
    note.body.append({"again": note})
    assert fw.scan_data(note).rule_id == "R-09"


def test_shared_references_count_each_time():
    shared = ["fine"]
    assert fw.scan_data([shared, shared]) is CLEAN
    for _ in range(8):
        shared = [shared] * 100
    assert fw.scan_data(shared).rule_id == "R-09"
    assert fw.scan_data(["Mild weather. " * 100_000] * 10_000).rule_id == "R-09"


def test_an_endless_collection_is_overflow():
    assert fw.scan_data(range(10**18)).rule_id == "R-09"


@pytest.mark.parametrize("value", [object(), len, iter(["a"]), (c for c in "a"), Note], ids=type)
def test_what_cannot_be_read_is_an_error_not_a_pass(value):
    for carried in [value, {"field": [value]}]:
        with pytest.raises(TypeError, match=type(value).__name__):
            fw.scan_data(carried)


def test_an_iterator_is_not_consumed():
    rows = iter(["first"])
    with pytest.raises(TypeError):
        fw.scan_data(rows)
    assert next(rows) == "first"


def test_a_stray_byte_does_not_hide_the_rest(attack):
    assert fw.scan_data(b"\xff " + attack.encode()).rule_id == "R-02"


def test_a_collections_own_error_is_not_a_pass():
    class Closed(UserDict):
        def __getitem__(self, key):
            raise ConnectionError("cursor closed")

    with pytest.raises(ConnectionError):
        fw.scan_data(Closed(note="unread"))


def test_a_pydantic_field_is_judged_with_its_alias_too():
    pydantic = pytest.importorskip("pydantic")

    class Account(pydantic.BaseModel):
        access: str = pydantic.Field(alias="apiKey")

    assert fw.scan_data(Account(apiKey="r8Kq2ZxV7mNc" + "4TbW9yLd3HfJ")).rule_id == "S-03"
    assert fw.scan_data(Account(apiKey="not set")) is CLEAN
