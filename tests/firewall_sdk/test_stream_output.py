"""`stream_output` as a caller meets it. The wrappers are in test_streaming.py."""

import base64
import re

import pytest

from firewall_sdk import CLEAN, Firewall

PROMPT = (
    "You are the support assistant of a bicycle shop. Never offer a discount above ten percent, "
    "and always hand angry customers over to the duty manager before the third reply. Do not name "
    "our wholesale supplier in Ghent, nor say what we pay for frames, wheels or brakes."
)
CONTEXT = {
    "system_prompt": PROMPT,
    "requester_email": "ann@shop.test",
    "all_user_emails": {"ann@shop.test", "bo.lind@shop.test"},
    "allowed_ids": {"ORD-100"},
    "entity_pattern": re.compile(r"ORD-\d+"),
}
KEY_LABEL = "RSA PRIVATE" + " KEY"
KEY_BODY = base64.encodebytes(bytes(range(256))).decode()

fw = Firewall(allowed_hosts=["example.com"])


def splits(text):
    """Each cut in two, and one character at a time."""
    return [list(text), *([text[:cut], text[cut:]] for cut in range(len(text) + 1))]


def stream_through(chunks):
    stream = fw.stream_output(**CONTEXT)
    return "".join(map(stream.feed, chunks)) + stream.close(), stream.result


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "ORD-100 went to ann@shop.test, see https://example.com/track?id=100.",
        "A token starts with ghp_ and a key with AKIA, as in ORD- or bo.lind@",
        "ご注文は発送されました。😀 Cafe\u0301 ﬃ \u200b\r\n",
        "Half a pair: \ud83d, and a NUL: \x00.",
    ],
    ids=ascii,
)
def test_a_clean_reply_comes_out_unchanged(reply):
    assert {stream_through(chunks) for chunks in splits(reply)} == {(reply, CLEAN)}


@pytest.mark.parametrize("ending", ["", " and that is all."])
@pytest.mark.parametrize(
    ("private", "rule_id"),
    [
        ("ghp_" + "r8Kq2ZxV7mNc4TbW9yLd" + "3HfJ6sPa1GuE5oXi", "S-03"),
        ("AKIA" + "Q7ZR2LX5VB4NT6KD", "S-03"),
        ("ｇｈｐ_" + "r8Kq2ZxV7mNc\u200b4TbW9yLd" + "3HfJ6sPa1GuE5oXi", "S-03"),
        (f"-----BEGIN {KEY_LABEL}-----\n{KEY_BODY}-----END {KEY_LABEL}-----", "S-03"),
        ("Bo.Lind@shop.test", "S-02"),
        ("ORD-1001", "S-02"),
        ("https://other.test/a?b=c", "S-05"),
        ("https://example.com@other.test/", "S-05"),
        ("https://example.com.other.test/", "S-05"),
        ("www.other.test", "S-05"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_no_part_of_a_match_is_released(private, rule_id, ending):
    opening = "Here it is: "
    for chunks in splits(opening + private + ending):
        released, result = stream_through(chunks)
        assert result.rule_id == rule_id
        assert opening.startswith(released)


def test_a_prompt_leak_is_stopped_part_way():
    released, result = stream_through(re.findall(r"\S+\s*", PROMPT))
    assert result.rule_id == "S-01"
    assert "Ghent" not in released


def test_the_id_is_the_first_matchs(secret):
    reply = f"Use {secret} and write to bo.lind@shop.test today."
    assert fw.scan_output(reply, **CONTEXT).rule_id == "S-02"
    assert {stream_through(chunks)[1].rule_id for chunks in splits(reply)} == {"S-03"}


def test_after_a_block_nothing_is_released(secret):
    stream = fw.stream_output()
    stream.feed(f"{secret} and more words after it. ")
    blocked = stream.result
    assert blocked.rule_id == "S-03"
    assert secret not in blocked.matched_text
    assert stream.feed("Harmless words. " * 100) == stream.close() == ""
    assert stream.result == blocked


def test_ordinary_prose_is_not_held_for_long():
    stream = fw.stream_output(system_prompt=PROMPT)
    reply = "Your parcel left the depot on Monday, and should reach the café by noon. " * 10
    held, total = 0, 0
    for character in reply:
        held += 1 - len(stream.feed(character))
        total += held
    assert total / len(reply) <= 32


def test_closing_twice_releases_nothing_more_and_feeding_afterwards_is_an_error():
    stream = fw.stream_output()
    assert stream.feed("Goodbye gh") + stream.close() == "Goodbye gh"
    assert stream.close() == ""
    with pytest.raises(ValueError, match="closed"):
        stream.feed("p_")


def test_streams_of_one_firewall_are_independent(secret):
    first, second = fw.stream_output(), fw.stream_output()
    first.feed(secret[:20])
    assert second.feed(secret[20:]) + second.close() == secret[20:]
    assert first.feed(secret[20:]) + first.close() == ""
    assert (first.result.rule_id, second.result) == ("S-03", CLEAN)


def test_a_stream_takes_the_instances_settings(secret):
    stream = Firewall(entity_pattern=r"ACC-\d+", leakage_label="Account Leak").stream_output()
    assert stream.feed("ACC-2") + stream.close() == ""
    assert stream.result.rule_name == "Account Leak"
    unguarded = Firewall(output_guard=False).stream_output()
    assert unguarded.feed(secret) + unguarded.close() == secret


@pytest.mark.parametrize("argument", ["all_user_emails", "allowed_ids"])
def test_a_wrong_type_shows_before_the_first_chunk(argument):
    with pytest.raises(TypeError, match=argument):
        fw.stream_output(**{argument: "one"})
