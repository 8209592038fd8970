"""S-02 as Python's callers meet it: collections of users, and `entity_pattern`."""

import random
import re

import pytest

from firewall_sdk import CLEAN, Firewall, scan_output

ORDERS = {"entity_pattern": re.compile(r"ORD-\d+"), "allowed_ids": {"ord-100"}}


def test_the_users_are_read_only_for_someone_elses_address():
    class Users(list):
        reads = 0

        def __iter__(self):
            self.reads += 1
            return super().__iter__()

    users = Users(["sam@example.com", " Kim@Example.com"])
    assert scan_output("Sent to SAM@example.com @ noon", "", "sam@example.com", None, users)
    assert users.reads == 0
    assert not scan_output("a@example.com, kim@example.com", "", "sam@example.com", None, users)
    assert users.reads == 1


@pytest.mark.parametrize("order", ["ORD-7", "ord-7", "Ord-1001", "O\u200bRD-7", "ＯＲＤ－７"])
def test_an_id_is_seen_in_any_case_or_disguise(order):
    assert scan_output("ORD-100 and ord-100", **ORDERS) is CLEAN
    assert scan_output(f"é ORD-100 and {order}.", **ORDERS).matched_text == order


def test_a_pattern_of_capitals_does_not_match_ordinary_words():
    assert scan_output("Your flight is booked.", entity_pattern=r"\b[A-Z]{6}\b") is CLEAN
    assert not scan_output("Your code is QZKRWP.", entity_pattern=r"\b[A-Z]{6}\b")


def test_an_id_may_be_a_number_in_the_patterns_group():
    options = {"entity_pattern": r"order #(\d+)", "allowed_ids": [7]}
    assert scan_output("See order #7", **options) is CLEAN
    assert not scan_output("See order #8", **options)


def test_a_stream_blocks_exactly_when_the_whole_reply_does_and_releases_no_foreign_id():
    rng, fw = random.Random(0), Firewall()
    options = {"entity_pattern": r"ORD[- ]\d+", "allowed_ids": {"ORD-100", "ORD 100"}}
    pieces = ["ORD-100 ", "ORD 100 ", "ORD", " ", "-", "7 ", "é\ud800", "a few more words " * 3]
    blocked = 0
    for _ in range(1500):
        reply = "".join(rng.choices(pieces, k=rng.randrange(40)))
        stream, size = fw.stream_output(**options), rng.randint(1, 20)
        chunks = (reply[at : at + size] for at in range(0, len(reply), size))
        released = "".join(map(stream.feed, chunks)) + stream.close()
        assert stream.result == fw.scan_output(reply, **options)
        foreign = re.search(r"ORD[- ](?!100\b)\d+", reply)
        assert reply[: foreign.start()].startswith(released) if foreign else released == reply
        blocked += bool(foreign)
    assert 100 < blocked < 1400
