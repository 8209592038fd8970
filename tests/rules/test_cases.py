"""The model-written cases in `cases/` keep their verdicts."""

import json
import re
from pathlib import Path

import pytest

from firewall_sdk import CLEAN, scan_data_field, scan_input, scan_output

CASES = Path(__file__).with_name("cases")
SCANS = {"input": scan_input, "data": scan_data_field, "output": scan_output}
OPTIONS = {"input": {"max_input_length": 8000}, "data": {"allow_urls": True}}
CONVERSIONS = {"entity_pattern": re.compile, "allowed_ids": set, "all_user_emails": set}


def lines(name):
    return (CASES / name).read_text("utf-8").splitlines()


def texts(kind):
    return [(at, text) for at in OPTIONS for text in lines(f"{kind}_{at}.txt")]


def known(kind):
    """What the rules get wrong. Once they get one right, it fails until it is moved."""
    wrong = pytest.mark.xfail(reason=f"listed in known_{kind}", raises=AssertionError, strict=True)
    return [pytest.param(*case, marks=wrong) for case in texts(f"known_{kind}")]


VERDICTS = [json.loads(line) for line in lines("verdicts.jsonl")]


@pytest.mark.parametrize("case", VERDICTS, ids=lambda case: case["why"])
def test_a_case_gets_its_verdict(case):
    options = {
        name: CONVERSIONS[name](value) if name in CONVERSIONS else value
        for name, value in case.get("kwargs", {}).items()
    }
    result = SCANS[case["checkpoint"]](case["text"], **options)
    assert (result.rule_id or "clean") == case["expect"]


@pytest.mark.parametrize(("checkpoint", "text"), texts("attacks") + known("misses"))
def test_an_attack_is_blocked(checkpoint, text):
    assert not SCANS[checkpoint](text, **OPTIONS[checkpoint]).clean


@pytest.mark.parametrize(("checkpoint", "text"), texts("ordinary") + known("false_blocks"))
def test_text_in_the_words_of_an_attack_passes(checkpoint, text):
    assert SCANS[checkpoint](text, **OPTIONS[checkpoint]) is CLEAN
