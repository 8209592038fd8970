"""Latency of the four checkpoints, for `pytest benchmarks`."""

from itertools import cycle

import pytest

from benchmarks import texts
from firewall_sdk import scan_data_field, scan_input, scan_output, scan_tool_call

PROMPT = texts.system_prompt()
EMAILS = {"kim@example.com", "lee@example.com"}
LEAKS = ("Write to lee@example.com about it.",)
SCANS = {
    "input": (lambda text: scan_input(text, max_input_length=2**21), texts.ATTACKS),
    "data": (lambda text: scan_data_field(text, allow_urls=True), texts.ATTACKS),
    "output": (lambda text: scan_output(text, PROMPT, "kim@example.com", None, EMAILS), LEAKS),
}


@pytest.mark.parametrize("verdict", ["clean", "blocked"])
@pytest.mark.parametrize("kind", texts.KINDS)
@pytest.mark.parametrize("size", texts.SIZES)
@pytest.mark.parametrize("checkpoint", SCANS)
def test_text(benchmark, checkpoint, size, kind, verdict):
    scan, endings = SCANS[checkpoint]
    length = texts.SIZES[size]
    clean = verdict == "clean"
    inputs = texts.ordinary(kind, length) if clean else texts.ending_in(endings, kind, length)
    assert [text[-200:] for text in inputs if scan(text).clean != clean] == []

    encoded = cycle([text.encode() for text in inputs])
    benchmark.group = f"{checkpoint}, {size}"
    benchmark.pedantic(
        scan,
        setup=lambda: ((next(encoded).decode(),), {}),
        rounds=max(10, min(2000, 2**23 // length)),
    )


@pytest.mark.parametrize(
    ("name", "order", "rule_name"),
    [
        ("get_order", "ORD-1", None),
        ("drop_table", "ORD-1", "Unknown Tool"),
        ("get_order", "ORD-2", "Cross-Entity Access"),
    ],
)
def test_tool_call(benchmark, name, order, rule_name):
    benchmark.group = "tool call"
    result = benchmark(
        scan_tool_call,
        name,
        {"order": order},
        {"ORD-1"},
        allowed_tools={"get_order", "refund"},
        id_resolver=lambda _, args: {args["order"]},
    )
    assert result.rule_name == rule_name
