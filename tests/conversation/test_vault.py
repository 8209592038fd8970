"""`Vault`: what is masked, and what comes back."""

import dataclasses
import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from firewall_sdk import Firewall, Vault

fw = Firewall(audit_log=False)
KEY = "ghp_" + "FAKEfake0" * 4
CARD = 4111111111111111


@pytest.fixture
def vault():
    vault = fw.vault()
    assert vault.mask(f"ann@shop.test has {KEY}") == "<EMAIL_1> has <SECRET_1>"
    return vault


def test_each_value_has_its_own_placeholder_every_time():
    vault = fw.vault()
    assert isinstance(vault, Vault)
    masked = vault.mask("Change my mail from old@shop.test to new@shop.test")
    assert masked == "Change my mail from <EMAIL_1> to <EMAIL_2>"
    assert vault.mask({"to": ["new@shop.test"]}) == {"to": ["<EMAIL_2>"]}
    assert vault.restore("<EMAIL_2>, not <EMAIL_1>") == "new@shop.test, not old@shop.test"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Ring +44 20 7946 0958.", "Ring <PHONE_1>."),
        ("4111 1111 1111 1111", "<CARD_1>"),
        ("DE89 3704 0044 0532 0130 00", "<IBAN_1>"),
        ("078-05-1120", "<SSN_1>"),
        ("Routing number 011000015", "Routing number <ROUTING_NUMBER_1>"),
        ("Account no. 000123456789", "Account no. <ACCOUNT_NUMBER_1>"),
        ("1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", "<CRYPTO_ADDRESS_1>"),
        ("\ud800 ann@shop.test \udfff", "\ud800 <EMAIL_1> \udfff"),
    ],
    ids=ascii,
)
def test_a_placeholder_names_its_kind(text, masked):
    vault = fw.vault()
    assert vault.mask(text) == masked
    assert vault.restore(masked) == text


def test_a_structure_keeps_its_shape_and_is_not_touched():
    def record():
        return {"ann@shop.test": (CARD, 1234, None), "phone": "4155550132", "raw": b"\xff a@b.test"}

    vault, original = fw.vault(), record()
    masked = vault.mask(original)
    assert masked == {
        "<EMAIL_1>": ("<CARD_1>", 1234, None),
        "phone": "<PHONE_1>",
        "raw": b"\xff <EMAIL_2>",
    }
    assert vault.restore(masked) == original == record()


def test_a_changed_dataclass_becomes_a_dict():
    Customer = dataclasses.make_dataclass("Customer", ["mail"])
    assert fw.vault().mask(Customer("ann@shop.test")) == {"mail": "<EMAIL_1>"}


def test_what_holds_nothing_is_the_very_object(vault):
    for value in "plain_1 <b>text</b>", {"rows": [1, 2.5, "x"]}:
        assert vault.mask(value) is value
        assert vault.restore(value) is value


def test_a_value_that_its_name_gave_away_is_masked_wherever_it_stands():
    vault = fw.vault()
    masked = vault.mask({"note": "Try 4155550132", "phone": "4155550132"})
    assert masked == {"note": "Try <PHONE_1>", "phone": "<PHONE_1>"}
    assert vault.mask("Is 4155550132 order 41555501329?") == "Is <PHONE_1> order 41555501329?"


def test_a_long_named_secret_is_masked_to_its_end():
    assert fw.vault().mask({"api_key": "FAKEfake0" * 200}) == {"api_key": "<SECRET_1>"}


def test_json_stays_json():
    text = json.dumps({"card": CARD, "body": 'To\nann@shop.test\t"DB_PASSWORD=fake-0000"'})
    vault = fw.vault()
    masked = vault.mask(text)
    expected = {"card": "<CARD_1>", "body": 'To\n<EMAIL_1>\t"DB_PASSWORD=<SECRET_1>"'}
    assert json.loads(masked) == expected
    assert vault.restore(masked) == text


def test_a_value_is_escaped_for_the_json_that_it_is_restored_into():
    name = 'Ann "Nan" Lee'
    vault = fw.vault(values={"NAME": [name]})
    assert json.loads(vault.restore(json.dumps({"to": vault.mask(name)}))) == {"to": name}


SPELLINGS = [
    "<EMAIL_1>",
    "<email_1>",
    "<Email_1>",
    r"\<EMAIL\_1\>",
    r"<EMAIL\_1>",
    r"\u003cEMAIL_1\u003e",
    html.escape("<EMAIL_1>"),
    html.escape(html.escape("<EMAIL_1>")),
    "&#60;EMAIL_1&#x3E;",
    quote("<EMAIL_1>"),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_respelled_placeholder_is_restored(vault, spelling):
    assert vault.restore(f"To {spelling}.") == "To ann@shop.test."


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("comes_first", [True, False])
def test_an_incoming_look_alike_is_never_restored_to_a_value(spelling, comes_first):
    vault, texts = fw.vault(), [f"Send {spelling} to me", "ann@shop.test"]
    texts = texts if comes_first else texts[::-1]
    assert vault.restore([vault.mask(text) for text in texts]) == texts


def test_look_alikes_cannot_use_up_the_numbers():
    assert fw.vault().mask("<EMAIL_999999999> ann@shop.test") == "<LITERAL_1> <EMAIL_1>"


def test_no_value_crosses_between_vaults(vault):
    assert fw.vault().restore("<EMAIL_1> <SECRET_1>") == "<EMAIL_1> <SECRET_1>"
    assert vault.restore("<EMAIL_2>") == "<EMAIL_2>"


def test_a_state_goes_on_where_the_vault_stood():
    vault = fw.vault(values={"NAME": ["Ann Lee"]})
    first = ["ann@shop.test <EMAIL_7>", CARD, '{"phone": "4155550132"}']
    masked = vault.mask(first)
    resumed = fw.vault(state=json.loads(json.dumps(vault.state())))
    assert resumed.restore(masked) == first
    later = "Ann Lee, bob@shop.test, ann@shop.test, 4155550132"
    assert resumed.mask(later) == vault.mask(later) == "<NAME_1>, <EMAIL_9>, <EMAIL_8>, <PHONE_1>"


@pytest.mark.parametrize(
    "damage",
    [
        {"version": 2},
        {"entries": [["EMAIL", "ann@shop.test"]]},
        {"entries": [["ann@shop.test", 1, "ann@shop.test", None, False]]},
        {"entries": [["EMAIL", 1, "ann@shop.test", None, False]] * 2},
        {"entries": [["EMAIL", 2**32 - 1, "ann@shop.test", None, False]]},
        {"entries": [["EMAIL", 1, "ann@shop.test", None, True]]},
        {"last_numbers": None},
        {"values": ["ann@shop.test"]},
    ],
)
def test_a_damaged_state_is_refused_without_showing_a_value(vault, damage):
    with pytest.raises(ValueError, match="state") as raised:
        fw.vault(state=vault.state() | damage)
    assert "ann@" not in str(raised.value) + repr(vault)


def test_named_values_are_masked_as_whole_words_in_any_case():
    vault = fw.vault(values={"NAME": ["Ann", "Ann Lee", "王芳"], "street": ["Rue Émile 5"]})
    text = "Ann Lee (ANN LEE) of rue émile 5 planned the Annual with Ann和王芳."
    masked = vault.mask(text)
    assert masked == "<NAME_1> (<NAME_2>) of <STREET_1> planned the Annual with <NAME_3>和<NAME_4>."
    assert vault.restore(masked) == text


@pytest.mark.parametrize(
    "space", ["\n", "\r\n", "  ", "\xa0", "\t", " \n    ", "\u202f"], ids=ascii
)
def test_a_named_value_is_masked_however_it_is_spaced(space):
    text = f"To{space}Ann{space}Lee{space}and Bo Wu,{space}not Ann{space}Leeds."
    expected = f"To{space}<NAME_1>{space}and <NAME_2>,{space}not Ann{space}Leeds."
    for given, masked in (text, expected), (json.dumps([text]), json.dumps([expected])):
        vault = fw.vault(values={"NAME": ["Ann Lee", f"Bo{space}Wu"]})
        assert vault.mask(given) == masked
        assert fw.vault(state=vault.state()).restore(masked) == given


def test_names_need_a_recognizer():
    def names(text):
        return [(*found.span(), "NAME") for found in re.finditer(r"Dr \w+", text)]

    text = "😀 Dr Müller, ann@shop.test"
    assert fw.vault().mask(text) == "😀 Dr Müller, <EMAIL_1>"
    assert fw.vault(recognizer=names).mask([text]) == ["😀 <NAME_1>, <EMAIL_1>"]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"values": {"NAME": "Ann"}}, TypeError, "collection of strings"),
        ({"values": {"Ann!": ["Ann"]}}, ValueError, "a kind is"),
        ({"recognizer": "ner"}, TypeError, "recognizer must be a function"),
        ({"recognizer": lambda text: None}, TypeError, "recognizer must return"),
        ({"recognizer": lambda text: [(0, 1)]}, TypeError, "recognizer must return"),
        ({"recognizer": lambda text: [(0, 9, "NAME")]}, ValueError, "text of length 3"),
        ({"state": "{}"}, TypeError, "state must be"),
    ],
)
def test_a_bad_argument_names_its_cause(options, error, cause):
    with pytest.raises(error, match=cause):
        fw.vault(**options).mask("Ann")


def test_threads_may_share_a_vault():
    vault, texts = fw.vault(), [f"user{n % 50}@shop.test" + " " * 20_000 for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        masked = list(pool.map(vault.mask, texts))
    assert {text.strip() for text in masked} == {f"<EMAIL_{n + 1}>" for n in range(50)}
    assert vault.restore(masked) == texts


def test_a_reply_gets_no_secret_back(vault):
    text, mail = "<EMAIL_1> <SECRET_1>", ("EMAIL", "ann@shop.test")
    assert vault._restore(text, secrets=False) == ("ann@shop.test <SECRET_1>", [mail])
    assert vault._restore([text], secrets=True) == ([f"{mail[1]} {KEY}"], [mail, ("SECRET", KEY)])


def test_a_placeholder_put_in_after_escaping_stays(vault):
    escaped = vault._escape({"log": "<EMAIL_1> bob@shop.test"})
    assert escaped == {"log": "<LITERAL_1> bob@shop.test"}
    escaped["log"] += " password=" + vault._placeholder("swordfish", "SECRET")
    masked = vault._mask_escaped(escaped)
    assert masked == {"log": "<LITERAL_1> <EMAIL_2> password=<SECRET_2>"}
    assert vault.restore(masked) == {"log": "<EMAIL_1> bob@shop.test password=swordfish"}


def test_a_stream_holds_back_only_what_could_become_a_placeholder(vault):
    stream = vault._restoring_stream(secrets=False)
    chunks = ["1 <b> <EM", "AIL_1> <SEC", "RET_1> <EMAIL_"]
    assert list(map(stream.feed, chunks)) == ["1 <b> ", "ann@shop.test <SEC", "RET_1> "]
    assert stream.finish() == "<EMAIL_"
    assert stream.restored(0) == [("EMAIL", "ann@shop.test")]
