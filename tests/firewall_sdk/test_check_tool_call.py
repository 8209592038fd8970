"""`check_tool_call`: `scan_tool_call`'s verdict, with an audit record."""

import pytest

from firewall_sdk import CLEAN, Firewall, derive_user_hash

OPTIONS = {
    "allowed_tools": {"get_order"},
    "id_resolver": lambda name, args: [args["id"]],
    "allowed_hosts": ["shop.test"],
}
LINKS = {"id": "A", "links": ["https://shop.test/", "https://other.test/"]}


def test_an_allowed_call_writes_no_record(call, audit):
    fw = Firewall(**OPTIONS)
    assert call(fw, "check_tool_call", "get_order", {"id": "A"}, allowed_ids={"A"}) is CLEAN
    assert audit() == []


@pytest.mark.parametrize(
    ("name", "args", "rule_name", "path"),
    [
        ("refund", {"id": "A"}, "Unknown Tool", []),
        ("get_order", {"id": "B"}, "Cross-Entity Access", []),
        ("get_order", {}, "Cross-Entity Access", []),
        ("get_order", LINKS, "Unapproved Link", ["links", 1]),
    ],
)
def test_a_denial_is_the_scans_and_is_logged(call, audit, name, args, rule_name, path):
    fw = Firewall(agent="shop", **OPTIONS)
    result = call(fw, "check_tool_call", name, args, allowed_ids={"A"}, user_id="ann")
    assert result == fw.scan_tool_call(name, args, allowed_ids={"A"})
    expected = {
        "checkpoint": "CP-3",
        "rule_name": rule_name,
        "agent": "shop",
        "tool": name,
        "path": path,
        "action": "deny",
        "user_hash": derive_user_hash("ann"),
    }
    assert [{key: record[key] for key in expected} for record in audit()] == [expected]


def test_without_allowed_ids_no_id_is_allowed(call):
    assert not call(Firewall(**OPTIONS), "check_tool_call", "get_order", {"id": "A"})


def test_monitor_mode_still_denies_what_is_not_authorised(call, audit):
    fw = Firewall(mode="monitor", **OPTIONS)
    assert call(fw, "check_tool_call", "get_order", LINKS, allowed_ids={"A"}) is CLEAN
    assert call(fw, "check_tool_call", "get_order", LINKS, allowed_ids={"B"}).rule_id == "CP-3"
    assert [(r["rule_id"], r["action"]) for r in audit()] == [("S-05", "allow"), ("CP-3", "deny")]


def test_the_switch_turns_it_off(call):
    assert call(Firewall(tool_auth=False, **OPTIONS), "check_tool_call", "refund", {}) is CLEAN


def test_a_name_that_the_model_chose_is_masked_and_cut_in_the_log(audit, secret):
    assert not Firewall(**OPTIONS).check_tool_call(f"{secret} ann@shop.test {'x ' * 500}", {})
    [record] = audit()
    assert len(record["tool"]) == 100
    assert secret not in str(record)
    assert "ann@" not in str(record)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        (None, {}, "name"),
        ("get_order", {"allowed_ids": "A"}, "allowed_ids"),
        ("get_order", {"session_id": 7}, "session_id"),
    ],
)
def test_a_wrong_type_is_named(call, name, options, cause):
    with pytest.raises(TypeError, match=cause):
        call(Firewall(**OPTIONS), "check_tool_call", name, {"id": "A"}, **options)
