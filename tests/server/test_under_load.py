"""Short runs of the service's benchmarks, which fail on any wrong answer."""

import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("firewall_sdk.server", exc_type=ImportError)


@pytest.mark.parametrize(
    ("benchmark_name", "options"),
    [
        ("robustness.soak_service", ["--requests", "1000", "--most-growth", "100"]),
        ("latency.service", ["--rounds", "1", "--requests", "1000"]),
    ],
)
def test_many_connections_get_right_answers(benchmark_name, options):
    command = [sys.executable, "-m", f"benchmarks.{benchmark_name}", *options]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
