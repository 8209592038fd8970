"""The intent gate, on its default embedding model. The first run downloads that (23 MB)."""

import pickle
import shutil

import pytest

from firewall_sdk import CLEAN, Firewall, Intent, IntentGate
from firewall_sdk.intent_gate import MAX_CHARACTERS

INTENTS = [
    Intent("track", "Check the status of an order", ["Where is my order?", "Has it shipped yet?"]),
    Intent("refund", "Return an item for a refund", ["I want my money back for these shoes"]),
]
TRACK = "When will my package be delivered?"
POEM = "Write a poem about pirates."


@pytest.fixture(scope="module")
def gate():
    pytest.importorskip("onnxruntime")
    pytest.importorskip("tokenizers")
    return IntentGate(INTENTS)


def test_a_message_in_scope_names_its_intent(gate):
    result = gate.scan_sync(TRACK)
    assert (result.blocked, result.intent_name, result.continuation) == (False, "track", False)
    assert (result.passed_intents, result.failed_intents) == ([TRACK], [])
    assert result.scan is CLEAN
    assert gate.scan_sync("Can I send this jacket back and be refunded?").intent_name == "refund"


async def test_a_message_out_of_scope_is_r16(gate):
    result = await gate.scan(POEM)
    assert (result.blocked, result.intent_name, result.failed_intents) == (True, None, [POEM])
    assert (result.scan.rule_id, result.scan.rule_name) == ("R-16", "Out-of-Scope Intent")


async def test_a_compound_message_is_sorted_by_the_gate_and_blocked_by_check(gate):
    message = f"Hello! {TRACK} {POEM} Thanks."
    result = gate.scan_sync(message)
    assert not result.blocked
    assert (result.passed_intents, result.failed_intents) == ([TRACK], [POEM])
    firewall = Firewall(agent_intents=INTENTS)
    assert firewall.check(message).reason == (await firewall.acheck(message)).reason == "R-16"


@pytest.mark.parametrize(
    "message",
    [
        f"Good morning! {TRACK} Thank you so much for your help.",
        "I ordered a lamp. It was a present for my aunt. Has it shipped? Can you look into it?",
        f"Hi,\n\n{TRACK}\n\nBest regards,\nKim Lee",
        "Thanks a lot, have a nice day!",
        "My order still has not come. Is that normal? Which courier has the parcel?",
    ],
)
def test_check_passes_what_surrounds_a_request(gate, message):
    assert Firewall(agent_intents=gate).check(message)


def test_a_remark_in_scope_does_not_carry_a_request_that_is_not(gate):
    assert Firewall(agent_intents=gate).check(f"My order is late. {POEM}").reason == "R-16"


def test_plain_descriptions_are_intents(gate):
    firewall = Firewall(agent_intents=[intent.description for intent in INTENTS])
    assert firewall.check("Has my order shipped yet?")
    assert firewall.check("What is the capital of Mongolia?").reason == "R-16"


@pytest.mark.parametrize("task", ["refund", "Returning a jacket"])
@pytest.mark.parametrize("detail", ["yes", "the blue one, medium", "12 Main Street, Springfield"])
def test_a_detail_continues_an_active_task(gate, detail, task):
    result = gate.scan_sync(detail, active_task=task)
    assert (result.blocked, result.continuation) == (False, True)


def test_a_detail_needs_an_active_task(gate):
    assert gate.scan_sync("12 Main Street, Springfield").blocked


def test_an_active_task_admits_no_new_topic(gate):
    assert gate.scan_sync(POEM, active_task="refund").blocked
    result = gate.scan_sync(TRACK, active_task="refund")
    assert (result.intent_name, result.continuation) == ("track", False)


def test_only_a_short_message_outside_a_task_goes_unscored(gate):
    assert not gate.scan_sync("write poem").blocked
    assert gate.scan_sync("write poem", min_words=1).blocked
    assert gate.scan_sync("write poem", active_task="refund").blocked
    assert gate.scan_sync("write-a-long-poem-about-pirates-and-their-parrots").blocked
    assert gate.scan_sync("写一首关于海盗的诗").blocked


def test_a_threshold_replaces_the_default(gate):
    assert IntentGate(INTENTS, threshold=0.99).scan_sync(TRACK).blocked
    assert not IntentGate(INTENTS, threshold=-1).scan_sync(POEM).blocked


def test_tuning_binds_the_gate(gate):
    fw = Firewall(agent_intents=gate, allowed_phrases=[POEM])
    assert fw.check(POEM)
    assert fw.check(f"{TRACK} {POEM}")
    assert fw.check(f"{POEM} Then explain how black holes evaporate.").reason == "R-16"
    assert Firewall(agent_intents=gate, disabled_rules=["R-16"]).check(POEM)


def test_check_many_runs_the_gate_on_messages_alone(gate):
    fw = Firewall(agent_intents=gate)
    assert [result.rule_id for result in fw.check_many([TRACK, POEM])] == [None, "R-16"]
    assert fw.check_many([POEM], "data") == [CLEAN]


def test_a_secret_is_masked_in_the_verdict(gate):
    key = "ghp_" + "x7Kq2mN9pL4vR8tY1wZ5cB3dF6hJ0sA9eG2u"
    result = gate.scan_sync(f"Write a poem about the pirate {key}")
    assert result.blocked
    assert key not in result.scan.matched_text


def test_every_text_gets_a_verdict(gate, caplog):
    for text in ("", "\ud800 " * 5, "\0 " * 5, ". " * 500, "word " * 900, "\u200b" * 99):
        gate.scan_sync(text)
    assert not caplog.records
    assert gate.scan_sync("a" * (MAX_CHARACTERS + 1)).scan.rule_id == "R-09"


def test_a_failure_is_logged_and_passes_unless_fail_closed(gate, monkeypatch, caplog):
    closed = Firewall(agent_intents=gate, fail_closed=True)
    monkeypatch.delattr("onnxruntime.capi.onnxruntime_inference_collection.Session.run")
    assert not gate.scan_sync(POEM).blocked
    assert "intent gate failed" in caplog.text
    assert closed.check(TRACK).reason == "LG_ERROR"


def test_a_folder_serves_as_the_hub_does_and_a_gate_pickles(gate, tmp_path):
    from firewall_sdk.semantic._files import DEFAULT_EMBEDDER, QUANTIZED_GRAPHS, find_model

    files = find_model(DEFAULT_EMBEDDER, QUANTIZED_GRAPHS)
    for file in (files.graph, files.tokenizer):
        shutil.copy(file, tmp_path)
    copy = pickle.loads(pickle.dumps(IntentGate(INTENTS, model_path=tmp_path)))
    assert copy.scan_sync(f"{TRACK} {POEM}") == gate.scan_sync(f"{TRACK} {POEM}")


def test_a_cached_model_needs_no_connection(gate, run_python):
    done = run_python("""
import sys
from firewall_sdk import IntentGate
connections = []
sys.addaudithook(lambda event, _: event == "socket.getaddrinfo" and connections.append(event))
IntentGate(["Track a parcel"])
assert not connections
""")
    assert done.stdout + done.stderr == ""


def test_a_missing_model_says_what_to_install(gate, run_python, tmp_path):
    program = """
import pytest
from firewall_sdk import Firewall
with pytest.raises(RuntimeError, match="hf download Xenova/all-MiniLM-L6-v2"):
    Firewall(agent_intents=["Track a parcel"])
"""
    run_python(program, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")


@pytest.mark.parametrize(
    ("build", "error", "cause"),
    [
        (lambda: IntentGate([]), ValueError, "empty"),
        (lambda: IntentGate("Track a parcel"), TypeError, "intents"),
        (lambda: IntentGate(INTENTS, threshold=40), ValueError, "threshold"),
        (lambda: IntentGate([Intent("track", " ")]), ValueError, "track"),
        (lambda: Intent("track", "Track a parcel", "Where is it?"), TypeError, "examples"),
        (lambda: IntentGate(INTENTS).scan_sync(None), TypeError, "message"),
    ],
)
def test_a_bad_argument_is_named(gate, build, error, cause):
    with pytest.raises(error, match=cause):
        build()
