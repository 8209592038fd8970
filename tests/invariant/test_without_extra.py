"""What holds whether or not invariant-ai is installed."""

import subprocess
import sys

import pytest

from firewall_sdk import CLEAN, invariant


async def test_layer_that_is_off_passes_and_counts_nothing(trace_of):
    assert await invariant.analyze_trace(trace_of()) is CLEAN
    await invariant.warmup(enabled=False, policy_dir="nowhere")
    assert await invariant.analyze_trace(trace_of()) is CLEAN
    assert not invariant.is_ready()
    assert invariant.status() == {
        "enabled": False,
        "ready": False,
        "policies": [],
        "scans": 0,
        "failures": 0,
        "last_error": None,
    }


@pytest.mark.parametrize(
    ("options", "named"),
    [({"enabled": "false", "policy_dir": "."}, "enabled"), ({"policy_dir": None}, "policy_dir")],
)
async def test_bad_argument_is_named(options, named):
    with pytest.raises(TypeError, match=named):
        await invariant.warmup(**{"enabled": True} | options)


def test_missing_extra_is_logged_and_counted():
    program = """
import asyncio, sys
sys.modules["invariant"] = None
from firewall_sdk import invariant
asyncio.run(invariant.warmup(enabled=True, policy_dir="."))
print(asyncio.run(invariant.analyze_trace([])).clean, invariant.is_ready())
print(invariant.status()["failures"])
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout.split() == ["True", "False", "1"]
    assert "the `invariant` extra is not installed" in run.stderr
