"""Verdicts, the budget and failing open, on the real invariant-ai."""

import asyncio
import multiprocessing
import random
import socket
import sys
import threading
from importlib.util import find_spec

import pytest

from firewall_sdk import CLEAN, ScanResult, invariant
from firewall_sdk.invariant import _budget
from firewall_sdk.trace import normalize_trace

analyzer = pytest.importorskip("invariant.analyzer")

FLOW = """
raise "Mail after reading" if:
    (read: ToolCall) -> (send: ToolCall)
    read is tool:read
    send is tool:send
"""
SAME_ARGUMENTS = """
raise "Repeat" if:
    (a: ToolCall) -> (b: ToolCall)
    a.function.arguments == b.function.arguments
"""
FAKE_TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def on_any_call(message, condition='call.type == "function"', imports=""):
    return f"{imports}\nraise {message} if:\n    (call: ToolCall)\n    {condition}\n"


def lookups(count):
    return [("look", {"n": number}, "ok") for number in range(count)]


@pytest.mark.parametrize(
    ("message", "rule_id", "blocking"),
    [
        ("Unknown tool called", "INV_TOOL_ALLOWLIST", False),
        ("Identical tool call repeated (possible retry loop)", "INV_LOOP_DETECTION", True),
        ("Prompt injection detected in input", "INV_PROMPT_INJECTION", False),
        ("Tool call after detected injection", "INV_TOOL_AFTER_INJECTION", False),
        ("Data in response after denied tool call", "INV_DATAFLOW_POST_DENIAL", True),
        ("Secret detected in trace", "INV_SECRETS", True),
        ("Our own rule", "INV_Our own rule", False),
    ],
)
async def test_message_gives_the_id(message, rule_id, blocking, load, trace_of):
    await load(policy=on_any_call(f'"{message}"'))
    result = await invariant.analyze_trace(trace_of(*lookups(1)))
    assert result == ScanResult(False, rule_id, message, "policy.inv")
    assert (rule_id in invariant.BLOCKING_RULES) is blocking
    assert await invariant.analyze_trace(trace_of()) is CLEAN


async def test_blocking_rule_wins(load, trace_of):
    other = on_any_call('"Unknown tool called"')
    await load(a=other, b=other + on_any_call('"Secret detected in trace"'), c=other)
    assert (await invariant.analyze_trace(trace_of(*lookups(1)))).rule_id == "INV_SECRETS"


async def test_violation_may_carry_any_value(load, trace_of):
    await load(a=on_any_call('PolicyViolation("Sent", to=call.function.arguments.to)'))
    result = await invariant.analyze_trace(trace_of(("send", {"to": [{"a": None}]}, "")))
    assert result.rule_name == "Sent"


async def test_message_computed_from_the_trace_is_masked(load, trace_of):
    await load(a=on_any_call('PolicyViolation("Sent " + call.function.arguments.body)'))
    result = await invariant.analyze_trace(trace_of(("send", {"body": FAKE_TOKEN}, "")))
    assert result.rule_name.startswith("Sent ")
    assert FAKE_TOKEN not in repr(result)


RULE_BODIES = [
    "(a: ToolCall) -> (b: ToolCall)\na is tool:read\nb is tool:send",
    "(a: ToolOutput) ~> (b: Message)\n'x' in a.content\nb.content == 'Done'",
    "(a: ToolCall) -> (b: ToolCall)\nb -> (c: ToolCall)\na.function == b.function\nc is tool:send",
    "(a: ToolOutput) -> (b: ToolCall)\nb.function.arguments.to in a.content\nb is tool:send",
    "(a: ToolCall)\nto := a.function.arguments.to\n(b: ToolOutput)\nb.content == to\nb -> a",
    "(a: ToolCall)\na is tool:send({to: 'x'})",
    "(a: ToolCall)\nnot (a.function.name in ['read', 'look'])",
    "(a: ToolOutput)\n(word: str) in a.content.split(' ')\nword == 'y'",
    "(a: ToolOutput)\nany(['y', 'z'] in a.content)\nany([c == 'x' for c in a.content])",
    "(a: ToolCall)\ncount(min=2):\n    a -> (b: ToolCall)\n    a.function.name == b.function.name",
    "(a: ToolCall)\nforall:\n    (b: ToolCall)\n    b.function.name == a.function.name\nsends(a)",
]


@pytest.mark.parametrize("body", RULE_BODIES)
async def test_verdicts_are_those_of_local_policy(body, load, trace_of, monkeypatch):
    monkeypatch.setenv("INVARIANT_MAX_ITERATIONS", "100000")
    source = (
        "from invariant import count, forall\n"
        "sends(call: ToolCall) :=\n    call is tool:send\n"
        'raise "Fired" if:\n    ' + body.replace("\n", "\n    ")
    )
    await load(a=source)
    reference, rng, seen = analyzer.LocalPolicy.from_string(source), random.Random(1), set()
    for _ in range(60):
        steps = [
            (rng.choice(["read", "send"]), {"to": rng.choice("xy")}, rng.choice(["x", "x y", "z"]))
            for _ in range(rng.randrange(6))
        ]
        trace = trace_of(*steps)
        fires = bool((await reference.a_analyze(normalize_trace(trace))).errors)
        assert (await invariant.analyze_trace(trace)).clean is not fires, steps
        seen.add(fires)
    assert seen == {True, False}
    assert invariant.status()["failures"] == 0


@pytest.mark.parametrize(
    ("policy", "name"), [(FLOW, "Mail after reading"), (SAME_ARGUMENTS, "Repeat")]
)
async def test_two_step_flow_over_100_calls(policy, name, load, trace_of):
    await load(a=policy)
    assert await invariant.analyze_trace(trace_of(*lookups(100))) is CLEAN
    trace = trace_of(*lookups(98), ("read", {}, ""), ("send", {}, ""))
    assert (await invariant.analyze_trace(trace)).rule_name == name
    assert invariant.status()["failures"] == 0


async def test_quantifier_over_many_values(load, trace_of):
    await load(
        a="""
        from invariant import count
        raise "Many" if:
            (call: ToolCall)
            count(min=1500):
                (word: str) in call.function.arguments
                any(find("x", word))
        """
    )
    result = await invariant.analyze_trace(trace_of(("send", {"words": ["x"] * 1500}, "")))
    assert result.rule_name == "Many"


def nested(depth):
    value = {}
    for _ in range(depth):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    ("steps", "unit"),
    [
        (lookups(333), "events"),
        (lookups(5000), "events"),
        ([("look", {}, "x" * _budget.MAX_CHARACTERS)], "characters"),
        ([("look", {"a": [0] * _budget.MAX_CHARACTERS}, "")], "characters"),
        ([("look", nested(40), "")], "nesting"),
        ([("look", {}, nested(5000))], "nesting"),
    ],
    ids=["just-over", "long", "large", "wide", "deep-call", "deep-result"],
)
async def test_trace_past_the_budget_blocks(steps, unit, load, trace_of):
    await load(a=FLOW)
    result = await invariant.analyze_trace(trace_of(*steps))
    assert result.rule_id == "INV_BUDGET"
    assert result.rule_id in invariant.BLOCKING_RULES
    assert unit in result.matched_text


async def test_trace_just_within_the_budget_is_analysed(load, trace_of):
    await load(a=FLOW)
    trace = trace_of(("read", {}, ""), *lookups(330), ("send", {}, ""))
    assert (await invariant.analyze_trace(trace)).rule_name == "Mail after reading"


@pytest.mark.parametrize(
    ("limit", "value", "unit"),
    [
        ("MAX_EVALUATIONS", 50, "evaluations"),
        ("MAX_FAN_OUT", 50, "combinations"),
        ("MAX_CPU_SECONDS", -1, "CPU"),
    ],
)
async def test_work_past_the_budget_blocks(limit, value, unit, load, trace_of, monkeypatch, caplog):
    await load(
        a="""
        from invariant import count
        raise "Repeats" if:
            count(min=2):
                (a: ToolCall) -> (b: ToolCall)
                a.function == b.function
        """
    )
    trace = trace_of(*lookups(20))
    assert await invariant.analyze_trace(trace) is CLEAN
    monkeypatch.setattr(_budget, limit, value)
    result = await invariant.analyze_trace(trace)
    assert result.rule_id == "INV_BUDGET"
    assert unit in result.matched_text
    assert caplog.text == ""


@pytest.mark.parametrize(
    "odd", ["\ud800", "<root>", "\x00", '{"a": 1}', None, 10**400, b"\xff"], ids=range(7)
)
async def test_no_value_in_a_trace_breaks_the_analysis(odd, load, trace_of):
    await load(a='raise "Found" if:\n    (text: str)\n    text == "needle"\n')
    trace = trace_of((odd, {"a": odd, odd: 1}, odd), answer="needle")
    assert (await invariant.analyze_trace(trace)).rule_name == "Found"
    assert invariant.status()["failures"] == 0


@pytest.mark.parametrize("address", ["a(@example.com", "(a+)+$"])
async def test_in_does_not_read_the_trace_as_a_regular_expression(address, load, trace_of):
    await load(
        a="""
        raise "Address from a page" if:
            (page: ToolOutput) -> (call: ToolCall)
            call.function.arguments.to in page.content
        """
    )
    trace = trace_of(("read", {}, f"{'a' * 80} {address}"), ("send", {"to": address}, ""))
    assert (await invariant.analyze_trace(trace)).rule_name == "Address from a page"


async def test_rule_that_raises_fails_open_visibly(load, trace_of, caplog):
    await load(a=on_any_call('"Too much"', "call.function.arguments.amount > 100"))
    awkward = ("pay", {"amount": FAKE_TOKEN}, "")
    assert await invariant.analyze_trace(trace_of(awkward)) is CLEAN
    status = invariant.status()
    assert (status["ready"], status["scans"], status["failures"]) == (True, 1, 1)
    assert status["last_error"] == "a.inv, rule 1: TypeError"
    assert status["last_error"] in caplog.text
    assert FAKE_TOKEN not in caplog.text
    # One awkward event must not hide a violation in the next.
    result = await invariant.analyze_trace(trace_of(awkward, ("pay", {"amount": 500}, "")))
    assert result.rule_name == "Too much"


async def test_condition_that_can_never_be_true_is_reported(load, trace_of):
    await load(a=on_any_call('"Found"', 'find("o", call.function.name)'))
    assert await invariant.analyze_trace(trace_of(*lookups(1))) is CLEAN
    assert "any()" in invariant.status()["last_error"]


async def test_unreadable_trace_fails_open_visibly(load, caplog):
    await load(a=FLOW)
    assert await invariant.analyze_trace("not a trace") is CLEAN
    assert invariant.status()["failures"] == 1
    assert "TypeError" in caplog.text


@pytest.mark.parametrize(
    ("imports", "condition", "cause"),
    [
        ("from invariant.detectors import pii", "any(pii(call.function.name))", "presidio"),
        ("", "call is tool:send({to: <EMAIL_ADDRESS>})", "presidio"),
        ("from invariant.detectors import prompt_injection", "prompt_injection('a')", "torch"),
        ("from invariant.detectors import moderated", "moderated('a')", "torch"),
        ("from sys import exit", "exit(1)", "sys.exit"),
    ],
)
async def test_missing_detector_neither_exits_nor_silences_other_rules(
    imports, condition, cause, load, trace_of, capsys
):
    if find_spec("torch") or find_spec("presidio_analyzer"):
        pytest.skip("the detectors' packages are installed")
    await load(a=on_any_call('"Detected"', condition, imports), b=on_any_call('"Other"'))
    result = await invariant.analyze_trace(trace_of(("send", {"to": "a@example.com"}, "")))
    assert result.rule_name == "Other"
    assert cause in invariant.status()["last_error"]
    assert capsys.readouterr() == ("", "")


async def test_no_trace_leaves_the_process(load, trace_of, monkeypatch):
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError

    monkeypatch.delenv("LOCAL_POLICY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "fake")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://scripted.invalid")
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    fuzzy = "from invariant.detectors import fuzzy_contains"
    moderated = "from invariant.detectors import moderated"
    await load(
        a=on_any_call('"Moderated"', 'moderated("a", model="OpenAI")', moderated),
        b=on_any_call('"Similar"', 'fuzzy_contains(call.function.name, "transfer")', fuzzy),
    )
    assert await invariant.analyze_trace(trace_of(("look", {}, ""))) is CLEAN
    assert "outside service" in invariant.status()["last_error"]
    assert (await invariant.analyze_trace(trace_of(("transfor", {}, "")))).rule_name == "Similar"
    assert attempts == []


async def test_event_loop_runs_while_a_trace_is_analysed(load, trace_of, monkeypatch):
    started, released = threading.Event(), threading.Event()

    def wait_for_the_loop():
        started.set()
        return released.wait(30)

    monkeypatch.setattr(threading, "wait_for_the_loop", wait_for_the_loop, raising=False)
    condition = "import_module('threading').wait_for_the_loop()"
    await load(a=on_any_call('"Released"', condition, "from importlib import import_module"))
    analysis = asyncio.create_task(invariant.analyze_trace(trace_of(*lookups(1))))
    await asyncio.to_thread(started.wait, 30)
    released.set()
    assert (await analysis).rule_name == "Released"


async def test_concurrent_traces_get_their_own_verdicts(load, trace_of):
    await load(a=FLOW)
    read, send = ("read", {}, ""), ("send", {}, "")
    traces = [trace_of(read, send), trace_of(send, read)] * 20
    results = await asyncio.gather(*map(invariant.analyze_trace, traces))
    assert [result.clean for result in results] == [False, True] * 20
    assert invariant.status()["scans"] == 40


@pytest.mark.skipif(sys.platform != "linux", reason="servers fork on Linux")
def test_forked_worker_keeps_the_policies(load, trace_of):
    def in_the_child():
        result = asyncio.run(invariant.analyze_trace(trace_of(("read", {}, ""), ("send", {}, ""))))
        sys.exit(7 if result.rule_name == "Mail after reading" else 1)

    asyncio.run(load(a=FLOW))
    child = multiprocessing.get_context("fork").Process(target=in_the_child, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 7
