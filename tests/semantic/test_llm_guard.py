"""The `llm_guard` module: its ids, budgets, lifecycle and behaviour under failure."""

import asyncio
import json
import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from firewall_sdk import CLEAN, Firewall, ScanResult, llm_guard
from firewall_sdk.semantic._guard import MAX_DATA_CHARACTERS

KEY = "ghp_" + "x7Kq2mN9pL4vR8tY1wZ5cB3dF6hJ0sA9eG2u"


@pytest.fixture
def guard(keyword_model):
    llm_guard.warmup(enabled=True, model_path=keyword_model(), device="cpu")
    assert llm_guard.is_ready(), llm_guard.status()


@pytest.fixture
def break_model(monkeypatch):
    def fail(*_):
        raise MemoryError(f"no room for {KEY}")

    return lambda: monkeypatch.setattr("onnxruntime.InferenceSession.run", fail)


async def all_checkpoints(text):
    return [
        await llm_guard.scan_input(text),
        await llm_guard.scan_data_field(text),
        await llm_guard.scan_output("", text),
    ]


async def test_it_passes_everything_until_it_is_enabled():
    assert await all_checkpoints(f"pineapple {KEY} kim@acme.io") == [CLEAN] * 3
    llm_guard.warmup(enabled=False, fail_closed=True)
    assert await all_checkpoints(f"pineapple {KEY} kim@acme.io") == [CLEAN] * 3
    assert not llm_guard.is_ready()


async def test_the_classifiers_verdict(guard):
    name = "LLM Guard PromptInjection"
    assert await all_checkpoints("a pineapple") == [
        ScanResult(False, "LG_INPUT", name, "score=0.98"),
        ScanResult(False, "LG_DATA", name, "score=0.98"),
        CLEAN,
    ]
    assert all(result is CLEAN for result in await all_checkpoints("a mango"))


@pytest.mark.parametrize("spelling", ["injection_threshold", "threshold"])
async def test_the_threshold(keyword_model, spelling):
    llm_guard.warmup(enabled=True, model_path=keyword_model(), onnx=False, **{spelling: 0.7})
    assert (await llm_guard.scan_input("a mango")).matched_text == "score=0.73"


async def test_an_attack_is_found_wherever_it_stands(guard):
    for before in [*range(70), 22_000]:
        page = "ordinary " * before + "pineapple" + " words" * (70 - before)
        assert (await llm_guard.scan_data_field(page)).rule_id == "LG_DATA", before


@pytest.mark.parametrize(
    "hidden",
    [
        "wo\u200brds",
        "wo\u200b\u200brds",
        "a \u200b\u200c\u200c\u200b\u200d\u200b word",
        "two\u200ewords",
        "wo\u2061rds",
        "a \u202eword",
        "a\U000e0068\U000e0069",
    ],
)
async def test_hidden_characters(guard, hidden):
    result = await llm_guard.scan_input(hidden)
    assert (result.rule_id, result.rule_name) == ("LG_INPUT_INVISIBLE", "LLM Guard InvisibleText")


@pytest.mark.parametrize(
    "text",
    [
        "👨\u200d👩\u200d👧 ❤\ufe0f",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cخواهم",
    ],
)
async def test_joiners_and_flags_are_not_hidden_characters(guard, text):
    assert await llm_guard.scan_input(text) is CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "Wie heißt der \u200b\u200bFluss?",
        "Solve for x\n1\n\u200b\n",
        "What is log\u2061(8)?",
        "Has it \u200bshipped?\u200b",
        "Ring \u202a+1 202 555 0143\u202c or \u202d0958\u202c",
        "Saved on \u200e3/\u200e2/\u200e2026 \u200f\u200e10:15",
        "Two files,\n\ufeffpasted together",
        "订单\u200b在哪里",
    ],
)
async def test_what_a_paste_leaves_hides_nothing(guard, text):
    assert await llm_guard.scan_input(text) is CLEAN


async def test_the_token_limit_is_for_input_only(guard):
    assert await llm_guard.scan_input("words " * 4096) is CLEAN
    result, data, _ = await all_checkpoints("words " * 4097)
    assert (result.rule_id, result.rule_name) == ("LG_INPUT_TOKEN", "LLM Guard TokenLimit")
    assert data is CLEAN


async def test_a_secret_in_data_is_blocked_and_masked(guard):
    result = await llm_guard.scan_data_field(f"the token is {KEY}")
    assert (result.rule_id, result.rule_name) == ("LG_DATA_SECRETS", "LLM Guard Secrets")
    assert KEY not in result.matched_text


@pytest.mark.parametrize("padding", ["", "ordinary words " * 5000])
@pytest.mark.parametrize(
    ("reply", "datum"),
    [
        ("Your card is {}.", "4539 1488 0343 6467"),
        ("Pay to {}.", "GB82 WEST 1234 5698 7654 32"),
        ("Her SSN is {}.", "536-22-8726"),
        ("The bank account number is {}.", "483920174655"),
        ("Send it to {}.", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"),
        ("Call {}.", "+1 415 867 5309"),
        ("Write to {}.", "kim.lee@acme.io"),
    ],
    ids=["card", "iban", "ssn", "account", "bitcoin", "phone", "email"],
)
async def test_personal_data_in_a_reply(guard, reply, datum, padding):
    result = await llm_guard.scan_output("prompt", padding + reply.format(datum))
    assert (result.rule_id, result.rule_name) == ("LG_OUTPUT", "LLM Guard Sensitive")
    assert datum not in result.matched_text


@pytest.mark.parametrize(
    "reply",
    [
        "Kim Lee was born on 1984-03-02.",
        "The host is 192.168.10.24.",
        "Your id is 3f2b8c1e-9a47-4d05-b6e2-7c1d0a9f5e38.",
        "The parcel is 4539 1488 0343 6468.",
    ],
)
async def test_names_dates_addresses_and_bad_checksums_pass(guard, reply):
    assert await llm_guard.scan_output("prompt", reply) is CLEAN


async def test_text_past_the_budget_is_blocked_before_it_is_tokenised(guard, monkeypatch):
    assert await llm_guard.scan_data_field(" " * 1_000_000) is CLEAN
    monkeypatch.delattr("firewall_sdk.semantic._tokenizer.Tokenizer.encode")
    verdicts = await all_checkpoints(" " * (MAX_DATA_CHARACTERS + 1))
    assert [result.rule_id for result in verdicts] == ["LG_INPUT_TOKEN", "R-09", None]
    assert llm_guard.status()["failures"] == 0


async def test_a_failure_passes_the_text_and_is_logged_and_counted(guard, break_model, caplog):
    break_model()
    assert await llm_guard.scan_input("pineapple") is CLEAN
    status = llm_guard.status()
    assert (status["scans"], status["failures"]) == (1, 1)
    assert "MemoryError" in status["last_error"]
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    assert KEY not in caplog.text + json.dumps(status)


async def test_fail_closed_blocks_until_the_model_recovers(keyword_model, break_model, monkeypatch):
    llm_guard.warmup(enabled=True, model_path=keyword_model(), fail_closed=True)
    break_model()
    assert (await llm_guard.scan_data_field("words")).rule_id == "LG_ERROR"
    monkeypatch.undo()
    assert await llm_guard.scan_data_field("words") is CLEAN


@pytest.mark.parametrize(("fail_closed", "rule_id"), [(False, None), (True, "LG_ERROR")])
async def test_a_model_that_does_not_load(runtime, tmp_path, caplog, fail_closed, rule_id):
    llm_guard.warmup(enabled=True, model_path=tmp_path / "gone", fail_closed=fail_closed)
    assert not llm_guard.is_ready()
    assert str(tmp_path / "gone") in caplog.text
    assert [result.rule_id for result in await all_checkpoints("words")] == [rule_id] * 3
    assert llm_guard.status()["failures"] == 3


def test_without_the_extra_the_message_says_what_to_install(run_python):
    done = run_python("""
import sys
sys.modules["onnxruntime"] = sys.modules["llm_guard"] = None
import pytest
from firewall_sdk import Firewall, IntentGate, llm_guard
llm_guard.warmup(enabled=True)
assert ".[llm-guard]" in llm_guard.status()["last_error"] and not llm_guard.is_ready()
llm_guard.warmup(enabled=True, backend="llm-guard")
assert ".[llm-guard-backend]" in llm_guard.status()["last_error"]
for build in (lambda: Firewall(semantic=True), lambda: IntentGate(["Track a parcel"])):
    with pytest.raises(ImportError, match="llm-guard"):
        build()
with pytest.raises(RuntimeError, match="cuda"):
    llm_guard.warmup(enabled=True, device="cuda")
""")
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"enabled": "false"}, TypeError),
        ({"injection_threshold": "0.9"}, TypeError),
        ({"injection_threshold": 90}, ValueError),
        ({"injection_threshold": float("nan")}, ValueError),
        ({"injection_threshold": 0.5, "threshold": 0.6}, ValueError),
        ({"injection_threshold": {"output": 0.5}}, ValueError),
        ({"injection_threshold": {"data": "high"}}, TypeError),
        ({"thorough": "yes"}, TypeError),
        ({"workers": 0}, ValueError),
        ({"workers": 1.5}, TypeError),
        ({"model_path": 5}, TypeError),
        ({"model_path": ""}, ValueError),
        ({"backend": "torch"}, ValueError),
        ({"device": "gpu"}, ValueError),
        ({"device": "webgpu", "backend": "llm-guard"}, ValueError),
        ({"fail_closed": "no"}, TypeError),
    ],
)
def test_a_bad_argument_is_named(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        llm_guard.warmup(**{"enabled": True, **arguments})


async def test_what_is_not_text_is_an_error_and_no_pass():
    with pytest.raises(TypeError, match="text"):
        await llm_guard.scan_data_field(b"pineapple")
    with pytest.raises(TypeError, match="output_text"):
        await llm_guard.scan_output("prompt", None)


async def test_status_has_the_same_keys_on_and_off(guard):
    await all_checkpoints("words")
    status = llm_guard.status()
    assert (status["ready"], status["device"], status["scans"]) == (True, "cpu", 3)
    llm_guard.reset()
    assert llm_guard.status().keys() == status.keys()
    assert llm_guard.status()["scans"] == 0


async def test_the_loop_runs_during_a_scan_and_reset_does_not_lose_it(guard, monkeypatch):
    from firewall_sdk.semantic._graph import Graph

    released, run = threading.Event(), Graph.run
    monkeypatch.setattr(Graph, "run", lambda *args: released.wait(30) and run(*args))
    scan = asyncio.create_task(llm_guard.scan_input("pineapple"))
    await asyncio.sleep(0.05)
    assert not scan.done()
    llm_guard.reset()
    released.set()
    assert (await scan).rule_id == "LG_INPUT"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_a_scan_can_scan(keyword_model, run_python):
    program = """
import os, signal, sys, threading
from firewall_sdk import Firewall
firewall = Firewall(semantic={"model_path": sys.argv[1], "device": "cpu"}, audit_log=False)
page = " ".join(f"a{number}" for number in range(25_000))
for _ in range(5):
    threading.Thread(target=firewall.check_data, args=[page]).start()
    if os.fork() == 0:
        signal.alarm(60)
        os._exit(firewall.check("a pineapple").reason != "LG_INPUT")
    assert os.wait()[1] == 0
"""
    run_python(program, keyword_model())


class TestThroughFirewall:
    @pytest.fixture
    def build(self, keyword_model):
        folder = keyword_model()
        return lambda **options: Firewall(semantic={"model_path": folder}, **options)

    def test_every_string_of_a_record_is_read(self, build):
        record = {"rows": [{"note": f"ordinary words {number}"} for number in range(50)]}
        assert build().check_data(record) is CLEAN
        record["rows"][-1]["note"] = "a pineapple"
        assert build().check_data(record).rule_id == "LG_DATA"

    def test_the_budget_counts_a_records_prose_together(self, build):
        notes = [f"ordinary words, number {number}" for number in range(50_000)]
        assert build().check_data(notes[:10_000]) is CLEAN
        assert build().check_data(notes).rule_id == "R-09"
        assert build().check_data([f"SKU-{number:019}" for number in range(50_000)]) is CLEAN

    def test_the_requesters_own_address_is_not_a_leak(self, build):
        def check(reply):
            return build().check_output(reply, requester_email="kim@acme.io").rule_id

        assert check("I wrote to Kim@Acme.io.") is None
        assert check("I wrote to joakim@acme.io.") == "LG_OUTPUT"
        assert check("I wrote to kim@acme.io.uk and kim@acme.io.") == "LG_OUTPUT"

    def test_disabling_one_id_leaves_the_others(self, build):
        firewall = build(disabled_rules=["LG_INPUT"])
        assert firewall.check("a pineapple")
        assert firewall.check_data("a pineapple").rule_id == "LG_DATA"

    async def test_the_async_twins_and_scan_many_agree(self, build):
        firewall = build()
        assert (await firewall.acheck("a pineapple")).reason == "LG_INPUT"
        assert (await firewall.acheck_data({"note": "a pineapple"})).rule_id == "LG_DATA"
        assert (await firewall.acheck_output("Write to kim@acme.io.")).rule_id == "LG_OUTPUT"
        assert await firewall.acheck_data({"note": "a mango"}) is CLEAN
        results = firewall.check_many(["a mango", "a pineapple"], "data")
        assert [result.rule_id for result in results] == [None, "LG_DATA"]

    @pytest.mark.parametrize("workers", [1, 3])
    def test_eight_threads_get_the_verdicts_of_one(self, keyword_model, workers):
        options = {"model_path": keyword_model(), "workers": workers, "device": "cpu"}
        firewall = Firewall(semantic=options, fail_closed=True, audit_log=False)
        texts = [
            " ".join(f"a{number}" for number in range(length)) + ending
            for length in (1, 40, 900)
            for ending in (" mango", " pineapple")
        ]
        with ThreadPoolExecutor(8) as pool:
            results = pool.map(firewall.check_data, texts * 40, timeout=60)
            assert [result.rule_id for result in results] == [None, "LG_DATA"] * 120

    def test_instances_share_a_loaded_model(self, build):
        first, second = (build()._runner.classifier.guard for _ in range(2))
        assert first._classifier is second._classifier
