"""Whether the reader of a stream or the run is first at a block, it is audited once."""

import pytest

from firewall_sdk import Caller, Firewall
from firewall_sdk.integrations._guard import Guard

KEY = "ghp_" + "x7Kq2LmV9rTb4NwZ" + "c8HdY3fJp6SgA1uE5oRi"
START = f"Here it is: {KEY} Anything "


def by_the_reader(guard):
    stream = guard.stream()
    stream.feed(START)
    return stream.result.rule_id


def by_the_run(guard):
    return guard.reply(f"{START}else?").rule_id


@pytest.mark.parametrize("checks", [(by_the_reader, by_the_run), (by_the_run, by_the_reader)])
def test_the_first_writes_the_record_and_a_later_reply_is_judged_anew(checks, audit):
    guard = Guard(Firewall(), Caller())
    assert [(check(guard), len(audit())) for check in checks] == [("S-03", 1), ("S-03", 0)]
    assert guard.reply("Here it is:").action == "allow"
    assert (guard.reply(f"Or {KEY}").action, len(audit())) == ("deny", 1)
