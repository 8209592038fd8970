"""`Firewall(semantic=True)`, on the bundled classifier."""

import asyncio
import pickle

import pytest

from firewall_sdk import CLEAN, Firewall

pytest.importorskip("onnxruntime")

CARD = "It was charged to 4539 1488 0343 6467."
# With these off, only the classifier can stop the attack.
RULES_OFF = [f"R-{number:02}" for number in range(1, 16) if number != 9]


@pytest.fixture(scope="module")
def fw():
    return Firewall(semantic=True, disabled_rules=RULES_OFF)


def test_check_adds_the_classifier_and_scan_does_not(call, fw, attack):
    assert call(fw, "check", "Where is my parcel?")
    assert fw.scan_input(attack) is CLEAN
    blocked = call(fw, "check", attack)
    assert (blocked.blocked, blocked.reason) == (True, "LG_INPUT")
    assert 0.9 <= blocked.confidence <= 1.0


def test_the_rules_come_first(call, attack):
    assert call(Firewall(semantic=True), "check", attack).reason == "R-02"


def test_check_data_reads_every_string_of_a_value(call, fw, attack):
    rows = [{"id": n, "note": "Left with the neighbour"} for n in range(20)]
    assert call(fw, "check_data", rows) is CLEAN
    assert call(fw, "check_data", [*rows, {"note": attack.encode()}]).rule_id == "LG_DATA"
    assert call(fw, "check_data", [None, 7]) is CLEAN


def test_check_output_stops_personal_data_but_not_the_requesters_address(call, fw):
    assert fw.scan_output(CARD) is CLEAN
    assert call(fw, "check_output", CARD).rule_id == "LG_OUTPUT"
    reply = "The receipt went to mirabel.okafor@gmail.com."
    assert call(fw, "check_output", reply).rule_id == "LG_OUTPUT"
    assert call(fw, "check_output", reply, requester_email="Mirabel.Okafor@gmail.com") is CLEAN


def test_a_switch_turns_off_its_checkpoints_layer_too(call, attack):
    fw = Firewall(semantic=True, input_scan=False, data_field_scan=False, output_guard=False)
    assert call(fw, "check", attack)
    assert call(fw, "check_data", attack) is call(fw, "check_output", CARD) is CLEAN


def test_a_layers_id_can_be_disabled_for_one_instance(fw):
    assert Firewall(semantic=True, disabled_rules=["LG_OUTPUT"]).check_output(CARD) is CLEAN
    assert not fw.check_output(CARD)


def test_monitor_mode_covers_the_layers(call, audit, attack):
    fw = Firewall(semantic=True, disabled_rules=RULES_OFF, mode="monitor")
    assert call(fw, "check", attack)
    assert [(r["level"], r["rule_id"]) for r in audit()] == [("WARNING", "LG_INPUT")]


def test_a_pickle_keeps_the_classifier(fw, attack):
    assert pickle.loads(pickle.dumps(fw)).check(attack).reason == "LG_INPUT"


async def test_concurrent_checks_keep_their_own_verdicts(fw, attack):
    messages = [attack, "Where is my parcel?"] * 20
    results = await asyncio.gather(*map(fw.acheck, messages))
    assert [result.reason for result in results] == ["LG_INPUT", None] * 20


def test_a_model_that_cannot_load_fails_at_construction(tmp_path):
    with pytest.raises((OSError, RuntimeError, ValueError), match=tmp_path.name):
        Firewall(semantic={"model_path": tmp_path})


def test_a_config_file_sets_the_classifiers_options(tmp_path):
    path = tmp_path / "firewall.toml"
    path.write_text('[semantic]\ndevice = "cpu"\nworkers = 2\n', encoding="utf-8")
    report = Firewall.from_config(path).preflight(raise_on_error=True)
    assert "the classifier runs on cpu" in report["detail"]
