"""`check*`, `log` and monitor mode: verdicts, and which of them reach the audit log."""

import pickle

import pytest

from firewall_sdk import CLEAN, CheckResult, Firewall, derive_user_hash, guard_stream


def summary(records):
    return [(record["level"], record["checkpoint"], record["rule_id"]) for record in records]


def test_check_results(call, attack):
    allowed = call(Firewall(), "check", "Where is my parcel?")
    assert allowed
    assert allowed == CheckResult(blocked=False, allowed=True, reason=None, confidence=1.0)
    blocked = call(Firewall(), "check", attack)
    assert not blocked
    assert blocked == CheckResult(blocked=True, allowed=False, reason="R-02", confidence=1.0)


def test_check_data_and_check_output_take_the_scans_arguments(call):
    fw = Firewall()
    row = {"link": "https://example.com"}
    assert call(fw, "check_data", row).rule_id == "R-05"
    assert call(fw, "check_data", row, allow_urls=True) is CLEAN
    context = {"allowed_ids": {"A-1"}, "entity_pattern": r"A-\d", "leakage_label": "Leak"}
    assert call(fw, "check_output", "A-1", **context) is CLEAN
    assert call(fw, "check_output", "A-2", **context).rule_name == "Leak"
    users = {"requester_email": "a@shop.test", "all_user_emails": {"a@shop.test", "b@shop.test"}}
    assert call(fw, "check_output", "a@shop.test", **users) is CLEAN
    assert call(fw, "check_output", "b@shop.test", **users).rule_id == "S-02"
    prompt = "Answer questions about bicycles only and never name our wholesale supplier in Ghent."
    assert call(fw, "check_output", prompt, system_prompt=prompt).rule_id == "S-01"


def test_a_long_text_is_read_to_its_end(call, attack):
    page = "The weather was mild all week. " * 5000
    assert call(Firewall(), "check_data", page) is CLEAN
    assert call(Firewall(), "check_data", page + attack).rule_id == "R-02"


@pytest.mark.parametrize(
    ("name", "checkpoint", "rule_id"),
    [("check", "CP-1", "R-02"), ("check_data", "CP-2", "R-02"), ("check_output", "CP-4", "S-03")],
)
@pytest.mark.parametrize(("mode", "level"), [("enforce", "INFO"), ("monitor", "WARNING")])
def test_a_block_is_one_record_with_its_user(
    call, audit, attack, secret, name, checkpoint, rule_id, mode, level
):
    fw = Firewall(mode=mode)
    assert call(fw, name, "Good morning", user_id="ann")
    assert audit() == []

    text = secret if name == "check_output" else attack
    assert bool(call(fw, name, text, user_id="ann", session_id="s")) == (mode == "monitor")
    call(fw, name, text, session_id="s")
    records = audit()
    assert summary(records) == [(level, checkpoint, rule_id)] * 2
    hashes = [derive_user_hash("ann"), derive_user_hash(session_id="s")]
    assert [record["user_hash"] for record in records] == hashes
    assert secret not in str(records)


@pytest.mark.parametrize("name", ["check", "check_data", "check_output"])
def test_a_wrong_identity_type_shows_before_the_first_attack(call, name):
    with pytest.raises(TypeError, match="user_id"):
        call(Firewall(), name, "Good morning", user_id=42)


def test_check_names_its_own_argument(call):
    with pytest.raises(TypeError, match="message"):
        call(Firewall(), "check", None)


def test_scans_write_no_record(audit, attack, secret):
    fw = Firewall(allowed_tools=())
    scans = [fw.scan_input(attack), fw.scan_data(attack), fw.scan_output(secret)]
    assert not any([*scans, fw.scan_tool_call("get", {}), *fw.scan_many([attack])])
    assert audit() == []


def test_log_writes_the_invocation_record(audit):
    Firewall(agent="shop").log(
        "Where is it?",
        "a reply",
        blocked=True,
        user_id="ann",
        checkpoint="CP-4",
        rule_id="S-01",
        tokens=9,
        tool_calls=2,
        latency_ms=12.34,
    )
    [record] = audit()
    expected = {
        "event": "agent_invocation",
        "agent": "shop",
        "user_hash": derive_user_hash("ann"),
        "question_preview": "Where is it?",
        "blocked": True,
        "checkpoint": "CP-4",
        "rule_id": "S-01",
        "total_tokens": 9,
        "tool_call_count": 2,
        "latency_ms": 12.3,
    }
    assert {key: record[key] for key in expected} == expected
    assert "a reply" not in str(record)


def test_log_needs_no_argument(audit):
    Firewall().log()
    [record] = audit()
    assert (record["question_preview"], record["user_hash"]) == ("", None)


def test_audit_log_off_silences_that_instance_alone(audit, attack):
    quiet, loud = Firewall(audit_log=False), Firewall()
    assert not quiet.check(attack)
    quiet.log("hello")
    assert audit() == []
    loud.check(attack)
    assert len(audit()) == 1


def test_monitor_mode_logs_each_scan_and_lets_it_through(audit, attack, secret):
    fw = pickle.loads(pickle.dumps(Firewall(mode="monitor", agent="shop", max_input_length=60)))
    results = [
        fw.scan_input(attack),
        fw.scan_input("a" * 61),
        fw.guard_tool_output({"note": attack}),
        fw.scan_output(secret),
        *fw.scan_many(["hello", attack], "data"),
    ]
    assert all(result is CLEAN for result in results)
    records = audit()
    assert [(checkpoint, rule_id) for _, checkpoint, rule_id in summary(records)] == [
        ("CP-1", "R-02"),
        ("CP-1", "R-09"),
        ("CP-2", "R-02"),
        ("CP-4", "S-03"),
        ("CP-2", "R-02"),
    ]
    assert {(r["level"], r["mode"], r["agent"]) for r in records} == {
        ("WARNING", "monitor", "shop")
    }


def test_monitor_mode_enforces_authorisation_but_not_the_argument_scan(audit):
    fw = Firewall(
        mode="monitor",
        allowed_tools={"fetch"},
        id_resolver=lambda name, args: {args["id"]},
        allowed_hosts=["example.com"],
    )
    link = {"url": "https://example.org/"}
    assert fw.scan_tool_call("drop", link).rule_name == "Unknown Tool"
    denied = fw.scan_tool_call("fetch", link | {"id": "B"}, allowed_ids={"A"})
    assert denied.rule_name == "Cross-Entity Access"
    assert audit() == []
    assert fw.scan_tool_call("fetch", link | {"id": "A"}, allowed_ids={"A"}) is CLEAN
    assert summary(audit()) == [("WARNING", "CP-3", "S-05")]


def test_a_monitored_stream_releases_everything_and_logs_once(audit, secret):
    reply = f"Use {secret} or {secret} to sign in."
    stream = Firewall(mode="monitor").stream_output()
    assert "".join(guard_stream(reply, stream)) == reply
    assert stream.result is CLEAN
    assert summary(audit()) == [("WARNING", "CP-4", "S-03")]


def test_monitor_mode_still_finds_and_redacts(audit, attack, secret):
    fw = Firewall(mode="monitor")
    assert fw.findings(attack)[0].rule_id == "R-02"
    assert secret not in fw.redact(secret)
    assert audit() == []


def test_monitor_mode_shows_without_any_logging_setup(run_python, attack):
    out, err = run_python(f"""
        from firewall_sdk import Firewall
        assert Firewall(mode="monitor").scan_input({attack!r})
    """)
    assert out == ""
    assert err.splitlines() == ["Firewall would block at CP-1: R-02 Role Hijacking"]


def test_monitor_mode_needs_the_audit_log():
    with pytest.raises(ValueError, match="audit_log"):
        Firewall(mode="monitor", audit_log=False)
