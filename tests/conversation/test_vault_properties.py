"""What holds for every value, on seeded ones made of awkward pieces."""

import json
import os
import random

import pytest

from firewall_sdk import Firewall

fw = Firewall(audit_log=False)
ROUNDS = int(os.environ.get("FIREWALL_SDK_ROUNDS", "1500"))
VALUES = [
    *("ann@shop.test", "bob@shop.test", "josé@shop.test", "+44 20 7946 0958", "4111111111111111"),
    *("ghp_" + "FAKEfake0" * 4, "DB_PASSWORD=fake-0000", "Phone: 4155550132", "Ann Lee"),
]
PIECES = [
    *VALUES,
    *("<EMAIL_1>", "<email_2>", "<SECRET_1>", "<LITERAL_1>", "<CARD_1>", "<NAME_1>", "<X_1000>"),
    *(r"\<EMAIL\_1\>", "&lt;EMAIL_1&gt;", "%3CCARD_1%3E", r"\u003cEMAIL_1\u003e", '"<CARD_1>"'),
    *("<", ">", "&lt;", "&gt;", "EMAIL_1", "EMAIL", "_", "1", "-", ".", "e", "%", "%20", "&"),
    *("\\", "\\", "\\n", "\\u00e9", '"', '"', "'", "{", "}", "[", "]", ":", ",", "(", "*"),
    *(" ", " ", " ", "\n", "\0", "word", "é", "😀", "\u200b", "\ud800", "\ufeff", "\x1b[0m"),
    *('password="fAk3\\"fAk3fAk3"', 'Q "x" \\ y', "4155550132"),
]
KEYS = ["phone", "password", "api_key", "ssn", "note"]


def new_vault():
    return fw.vault(values={"NAME": ["Ann Lee", 'Q "x" \\ y']})


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(9)))


def structure(rng, depth=0):
    match rng.randrange(5 if depth < 3 else 3):
        case 0 | 1:
            return text(rng)
        case 2:
            return rng.choice([4111111111111111, -4111111111111111, 4155550132, 7, 0.5, True, None])
        case 3:
            return [structure(rng, depth + 1) for _ in range(rng.randrange(4))]
    keys = [rng.choice([*KEYS, text(rng)]) for _ in range(rng.randrange(4))]
    return {key: structure(rng, depth + 1) for key in keys}


def json_text(rng):
    style = {"ensure_ascii": rng.random() < 0.5, "indent": rng.choice([None, 1])}
    return json.dumps([structure(rng)], **style)


def damaged_json(rng):
    whole = json_text(rng)
    cut = rng.randrange(len(whole))
    return whole[:cut] + text(rng) + whole[cut + rng.randrange(3) :]


@pytest.mark.parametrize("make", [text, structure, json_text, damaged_json])
def test_restoring_undoes_masking_also_after_more_was_masked(make):
    rng, changed = random.Random(make.__name__), 0
    for _ in range(ROUNDS):
        vault, values = new_vault(), [make(rng) for _ in range(3)]
        masked = [vault.mask(value) for value in values]
        resumed = fw.vault(state=json.loads(json.dumps(vault.state())))
        assert list(map(vault.restore, masked)) == values
        assert list(map(resumed.restore, masked)) == values
        changed += masked != values
    assert changed > ROUNDS / 2


def test_masked_json_is_valid():
    rng = random.Random(0)
    for _ in range(ROUNDS):
        original = json_text(rng)
        for masked in new_vault().mask(original), fw.redact(original):
            assert isinstance(json.loads(masked), list)


@pytest.mark.parametrize("make", [text, json_text, damaged_json])
def test_a_stream_restores_alike_at_every_split(make):
    rng = random.Random(make.__name__)
    for _ in range(ROUNDS // 3):
        vault, original = new_vault(), make(rng)
        masked = vault.mask(original)
        for chunks in [masked, *((masked[:at], masked[at:]) for at in range(len(masked)))]:
            stream = vault._restoring_stream(secrets=True)
            assert "".join(map(stream.feed, chunks)) + stream.finish() == original


def test_a_stream_restores_what_a_model_wrote_as_a_whole_text_would_be():
    rng, vault = random.Random(0), new_vault()
    vault.mask([4111111111111111, *VALUES, "<EMAIL_1000>"])
    for _ in range(ROUNDS):
        written = rng.choice([text, damaged_json])(rng)
        stream = vault._restoring_stream(secrets=False)
        streamed = "".join(map(stream.feed, written)) + stream.finish()
        assert (streamed, stream.restored(0)) == vault._restore(written, secrets=False)
