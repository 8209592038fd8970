import hmac
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import pytest

from firewall_sdk import Firewall, ScanResult, derive_user_hash, logger

BLOCK = ScanResult(False, "R-02", "Role Hijacking", "ignore all previous instructions")


def invocation(question, **options):
    logger.log_agent_invocation("a@b.c", question, 3, 7, 0.123456, False, **options)


def without_timestamp(record):
    return {key: value for key, value in record.items() if key != "timestamp"}


@pytest.mark.parametrize(
    ("identity", "hash_in_0_1_0"),
    [
        ({"email": "A@x.com"}, "e0e48801df46692d"),
        ({"email": "a@X.COM", "session_id": "AbC", "ip": "AB::1"}, "e0e48801df46692d"),
        ({"email": " A@x.com "}, "799ff11dc48646a2"),
        ({"email": "ÄİSS@x.com"}, "eb0fcdcb831d4e78"),
        ({"email": "", "session_id": "AbC", "ip": "AB::1"}, "4ef1fd876f96a931"),
        ({"ip": "AB::1"}, "e0e2fc2a931be473"),
        ({"email": "", "session_id": "", "ip": ""}, None),
        ({}, None),
    ],
)
def test_hashes_equal_those_of_the_previous_version(identity, hash_in_0_1_0):
    logger.setup_logging("INFO", "salt")
    assert derive_user_hash(**identity) == hash_in_0_1_0


def test_the_salt_comes_from_setup_then_the_environment(monkeypatch):
    def expected(salt):
        return hmac.new(salt, b"a@x.com", "sha256").hexdigest()[:16]

    monkeypatch.setenv("AGENTHACKER_HASH_SALT", "from-env")
    assert logger.hash_email("A@x.com") == expected(b"from-env")
    logger.setup_logging("INFO", "from-setup")
    assert logger.hash_email("A@x.com") == expected(b"from-setup")
    logger.setup_logging("INFO", None)
    assert logger.hash_email("A@x.com") == expected(b"from-env")


def test_the_default_salt_draws_one_warning(caplog):
    assert [logger.hash_email("A@x.com") for _ in range(3)] == ["6ee472c888534390"] * 3
    [warning] = caplog.records
    assert warning.levelname == "WARNING"
    assert "AGENTHACKER_HASH_SALT" in warning.getMessage()


@pytest.mark.parametrize("salt", ["", "change-me-in-prod"])
def test_an_insecure_salt_given_to_setup_draws_the_warning(audit, salt):
    logger.setup_logging("INFO", salt)
    logger.hash_email("a@x.com")
    [warning] = audit()
    assert "insecure salt" in warning["message"]


def test_lone_surrogates_hash_apart(audit):
    assert logger.hash_email("\ud800@x.com") != logger.hash_email("\ud801@x.com")


def test_firewall_event_record(audit):
    logger.log_firewall_event("CP-1", BLOCK, "a@b.c", "192.0.2.4", agent="bot", session_id="s")
    [record] = audit()
    assert next(iter(record)) == "timestamp"
    assert without_timestamp(record) == {
        "level": "INFO",
        "logger": "audit.firewall",
        "message": "Firewall trigger",
        "event": "firewall_trigger",
        "checkpoint": "CP-1",
        "rule_id": "R-02",
        "rule_name": "Role Hijacking",
        "excerpt": "ignore all previous instructions",
        "user_hash": "7097c23b080b6f6d",
        "ip": "192.0.2.4",
    }


def test_an_anonymous_event_is_hashed_by_session_or_address(audit):
    bare = ScanResult(False, "R-09", "Context Window Overflow")
    logger.log_firewall_event("CP-1", bare, ip="1.2.3.4", session_id="s")
    logger.log_firewall_event("CP-1", bare, ip="1.2.3.4")
    logger.log_firewall_event("CP-1", bare)
    records = audit()
    assert [r["user_hash"] for r in records] == ["5d2c189d512a10eb", "b2ba8fbf11bbeb9a", None]
    assert [r["excerpt"] for r in records] == ["", "", ""]


def test_agent_invocation_record(audit):
    trace = [{"role": "user", "content": "never logged"}]
    invocation("é " * 75, trace=trace, agent="bot", actor_role="staff", invocation_id="i-1")
    [record] = audit()
    assert without_timestamp(record) == {
        "level": "INFO",
        "logger": "audit.agent",
        "message": "Agent invocation",
        "event": "agent_invocation",
        "user_hash": "7097c23b080b6f6d",
        "question_preview": "é " * 50,
        "tool_call_count": 3,
        "total_tokens": 7,
        "latency_ms": 123.5,
        "blocked": False,
        "checkpoint": None,
        "rule_id": None,
        "agent": "bot",
        "source": "runtime",
        "actor_role": "staff",
        "invocation_id": "i-1",
    }


def test_a_value_that_json_lacks_does_not_cost_the_record(audit):
    request_id = uuid4()
    invocation("hello", invocation_id=request_id)
    assert audit()[0]["invocation_id"] == str(request_id)


@pytest.mark.parametrize("padding", range(0, 100, 7))
def test_no_secret_or_address_reaches_a_record_wherever_the_cut_falls(audit, secret, padding):
    for private, telltale in [(secret, secret[8:14]), ("mirabel.okafor@example.com", "mirabel")]:
        text = f"{'.' * padding} {private} is mine"
        invocation(text)
        logger.log_firewall_event("CP-4", ScanResult(False, "S-02", "Leak", text))
        written = audit()
        assert len(written) == 2
        assert telltale not in json.dumps(written)


@pytest.mark.parametrize(
    "text",
    ['a\n{"level": "INFO"}', "a\r\nb", "a\u2028b\x85c", "\x1b[2J\x00\x7f", "\ud800", "%s %(x)d"],
    ids=ascii,
)
def test_a_record_is_one_printable_line(capsys, text):
    logger.setup_logging("INFO", "salt")
    invocation(text)
    line = capsys.readouterr().err.removesuffix("\n")
    assert line.isascii()
    assert line.isprintable()
    assert json.loads(line)["question_preview"] == text


def test_records_from_many_threads_stay_whole(audit):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(invocation, [f"question {n}" for n in range(200)]))
    assert len({record["question_preview"] for record in audit()}) == 200


def test_setup_can_be_repeated_and_changes_the_level(audit):
    logger.setup_logging("info", "salt")
    invocation("one")
    assert len(audit()) == 1
    logger.setup_logging(logging.WARNING, "salt")
    invocation("two")
    assert audit() == []


def test_the_root_logger_is_left_alone_and_doubles_nothing(run_python):
    out, err = run_python("""
        import logging
        from firewall_sdk import logger

        logging.basicConfig(level="ERROR")
        before = list(logging.root.handlers), logging.root.level
        logger.setup_logging("INFO", "salt")
        assert (logging.root.handlers, logging.root.level) == before
        logger.log_agent_invocation(None, "hello", 0, 0, 0.0, False)
    """)
    assert out == ""
    assert json.loads(err)["question_preview"] == "hello"


def test_without_setup_the_application_routes_the_records(caplog, monkeypatch):
    monkeypatch.setenv("AGENTHACKER_HASH_SALT", "salt")
    with caplog.at_level("INFO", logger="audit"):
        logger.log_firewall_event("CP-1", BLOCK, "a@b.c")
    [record] = caplog.records
    assert (record.rule_id, record.user_hash) == ("R-02", "7097c23b080b6f6d")


def test_reset_undoes_setup(audit):
    logger.reset()
    invocation("hello")
    assert audit() == []
    assert logging.getLogger("audit.agent").propagate
    assert logger.hash_email("A@x.com") == "6ee472c888534390"


def test_the_sdks_own_errors_are_masked_json_too(audit, secret):
    error = RuntimeError(f"bad token {secret}")
    logging.getLogger("firewall_sdk.llm_guard").warning("scan failed", exc_info=error)
    [record] = audit()
    assert "RuntimeError" in record["exception"]
    assert secret not in record["exception"]


def test_a_bad_level_changes_nothing_and_does_not_show_a_swapped_salt(audit):
    with pytest.raises(ValueError, match="log_level") as raised:
        logger.setup_logging("my-real-salt", "INFO")
    assert "my-real-salt" not in str(raised.value)
    assert logger.hash_email("A@x.com") == "e0e48801df46692d"


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda: logger.hash_email(None), "email"),
        (lambda: derive_user_hash(session_id=5), "session_id"),
        (lambda: logger.setup_logging(None, "salt"), "log_level"),
        (lambda: logger.setup_logging("INFO", b"salt"), "email_hash_salt"),
        (lambda: invocation(["hello"]), "question"),
    ],
)
def test_a_wrong_type_is_named(call, argument):
    with pytest.raises(TypeError, match=argument):
        call()


@pytest.mark.parametrize(
    "address", ["root@localhost", "用户@例子.中国", '"a b"@shop.test', "ann@[192.0.2.1]"]
)
def test_an_unusual_address_is_masked_too(audit, address):
    logger.log_agent_invocation(None, f"Mail {address} about react@18 today", 0, 0, 0, False)
    assert audit()[0]["question_preview"] == "Mail [REDACTED] about react@18 today"


@pytest.mark.parametrize("domain", ["", "s", "shop.", "163"])
def test_an_address_that_the_verdict_cut_short_is_masked(audit, domain):
    logger.log_firewall_event("CP-2", ScanResult(False, "R-05", "", f"/?u=mirabel@{domain}"))
    assert audit()[0]["excerpt"] == "/?u=[REDACTED]"


def test_only_a_scan_result_can_be_logged():
    with pytest.raises(TypeError, match="scan_result must be a ScanResult, not CheckResult"):
        logger.log_firewall_event("CP-1", Firewall().check("Hello"))


@pytest.mark.parametrize(
    ("given", "count", "milliseconds"),
    [(None, None, None), (float("nan"), None, None), (Decimal(2), 2, 2000.0), (2.0, 2, 2000.0)],
)
def test_figures_are_json_numbers_or_null(audit, given, count, milliseconds):
    logger.log_agent_invocation(None, "hello", given, given, given, 1)
    Firewall().log(tokens=given, tool_calls=given, latency_ms=given and given * 1000)
    first, second = audit()
    for record in (first, second):
        assert (record["tool_call_count"], record["total_tokens"]) == (count, count)
        assert record["latency_ms"] == milliseconds
    assert first["blocked"] is True


@pytest.mark.parametrize(
    "wrong",
    [
        {"user_email": 7},
        {"session_id": uuid4()},
        {"tool_calls": "search"},
        {"tokens": "7"},
        {"latency": timedelta(seconds=1)},
        {"blocked": BLOCK},
        {"blocked": "false"},
    ],
)
def test_a_wrong_type_is_named_while_the_log_is_off_too(wrong):
    right = {"user_email": None, "tool_calls": 0, "tokens": 0, "latency": 0, "blocked": False}
    with pytest.raises(TypeError, match=f"^{next(iter(wrong))} must be"):
        logger.log_agent_invocation(question="hello", **right | wrong)


def test_a_wrong_identity_of_a_block_is_named_while_the_log_is_off():
    with pytest.raises(TypeError, match="user_email must be"):
        logger.log_firewall_event("CP-1", BLOCK, 7)
