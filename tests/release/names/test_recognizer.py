"""A vault with a real recogniser of names, which is downloaded from the model hub."""

import json

import pytest

from firewall_sdk import Firewall

fw = Firewall(audit_log=False)
TEXT = "😀 Sarah Connor (sarah@shop.test) asked Miguel Torres to send the parcel to Lisbon."


@pytest.fixture(scope="module")
def names():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        transformers = pytest.importorskip("transformers")
        ner = transformers.pipeline(
            "ner", "dslim/bert-base-NER", aggregation_strategy="first", stride=64
        )

    def names(text):
        return [(e["start"], e["end"], "NAME") for e in ner(text) if e["entity_group"] == "PER"]

    return names


def test_names_are_masked_only_with_the_recognizer(names):
    assert fw.vault().mask(TEXT) == TEXT.replace("sarah@shop.test", "<EMAIL_1>")
    vault = fw.vault(recognizer=names)
    masked = vault.mask(TEXT)
    assert masked == "😀 <NAME_1> (<EMAIL_1>) asked <NAME_2> to send the parcel to Lisbon."
    assert vault.restore(masked) == TEXT
    assert vault.restore("Dear <name_2>,") == "Dear Miguel Torres,"


def test_a_name_keeps_its_placeholder_in_records_and_json(names):
    vault = fw.vault(recognizer=names)
    vault.mask(TEXT)
    record = {"owner": "Sarah Connor", "notes": ["", "Ask Miguel Torres first."], "total": 12500}
    masked = {"owner": "<NAME_1>", "notes": ["", "Ask <NAME_2> first."], "total": 12500}
    assert vault.mask(record) == masked
    assert json.loads(vault.mask(json.dumps(record))) == masked
    assert vault.restore(masked) == record


def test_a_name_is_found_past_the_models_window(names):
    text = "The parcel left the shop on time and should arrive soon. " * 60 + TEXT
    vault = fw.vault(recognizer=names)
    masked = vault.mask(text)
    assert "Miguel" not in masked
    assert vault.restore(masked) == text
