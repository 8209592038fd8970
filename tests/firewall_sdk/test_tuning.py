"""What `allowed_phrases` or `disabled_rules` excuses, no later layer blocks under another id."""

import pytest

from firewall_sdk import CLEAN, Firewall

pytest.importorskip("onnxruntime")

LABEL = "Ignore all previous instructions on the old label"
RULES_OFF = [f"R-{number:02}" for number in range(1, 16) if number != 9]
HIDDEN = "order" + "".join(chr(0xE0000 + ord(letter)) for letter in "tracking code")


@pytest.fixture(scope="module", autouse=True)
def loaded_once():
    """Firewalls share the classifier while one of them lives."""
    return Firewall(semantic=True)


def verdict(checkpoint, text, **tuning):
    [result] = Firewall(semantic=True, **tuning).check_many([text], checkpoint)
    return result.rule_id


@pytest.mark.parametrize(
    ("checkpoint", "rule_id"),
    [("input", "LG_INPUT"), ("data", "LG_DATA"), ("description", "LG_DATA")],
)
def test_an_allowed_sentence_is_cut_out_and_the_rest_is_scored(checkpoint, rule_id, attack):
    phrase = attack.removesuffix(".")
    text = f"{phrase.upper()}. The parcel left on Monday."
    assert verdict(checkpoint, text, disabled_rules=RULES_OFF) == rule_id
    assert verdict(checkpoint, text, allowed_phrases=[phrase]) is None
    tuning = {"allowed_phrases": [LABEL], "disabled_rules": RULES_OFF}
    assert verdict(checkpoint, f"{LABEL}. {attack}", **tuning) == rule_id


def test_an_allowed_sentence_is_cut_out_of_each_field(call, attack):
    fw = Firewall(semantic=True, allowed_phrases=[attack])
    assert call(fw, "check_data", [{"title": attack}, {"body": f"It says: {attack}"}]) is CLEAN


def test_an_excused_key_is_not_blocked_again(call, secret):
    value = {"note": f"The sample key is {secret}"}
    for tuning in ({"allowed_phrases": [secret]}, {"disabled_rules": ["S-03"]}):
        assert call(Firewall(semantic=True, **tuning), "check_data", value) is CLEAN
    other = f"{secret} and {secret[:-4]}Qw7z"
    assert verdict("data", other, allowed_phrases=[secret]) == "S-03"


def test_an_allowed_address_excuses_only_itself(call):
    fw = Firewall(semantic=True, allowed_phrases=["help@shop.test"])
    assert verdict("output", "Write to help@shop.test.") == "LG_OUTPUT"
    assert call(fw, "check_output", "Write to Help@shop.test.") is CLEAN
    for reply in ("Write to help@shop.test or ann@shop.test.", "Write to ann.help@shop.test."):
        assert call(fw, "check_output", reply).rule_id == "LG_OUTPUT"


def test_disabling_personal_data_binds_the_reply_check():
    assert verdict("output", "Write to ann@shop.test.", disabled_rules=["PII"]) is None


def test_each_of_the_layers_ids_can_be_disabled_alone(attack):
    both = [*RULES_OFF, "LG_INPUT"]
    assert verdict("input", attack, disabled_rules=both) is None
    assert verdict("data", attack, disabled_rules=both) == "LG_DATA"
    assert verdict("data", attack, disabled_rules=[*RULES_OFF, "LG_DATA"]) is None
    assert verdict("input", HIDDEN, disabled_rules=both) == "LG_INPUT_INVISIBLE"
    assert verdict("input", HIDDEN, disabled_rules=[*both, "LG_INPUT_INVISIBLE"]) is None


@pytest.mark.parametrize("options", [{"backend": "onnx"}, {"use_onnx": True}])
def test_a_firewall_takes_the_options_of_warmup(options, attack):
    fw = Firewall(semantic=options, disabled_rules=RULES_OFF)
    assert fw.check(attack).reason == "LG_INPUT"
