"""The service does what its OpenAPI document says."""

import subprocess
import sys

import pytest

from tests.server.service import running

pytest.importorskip("firewall_sdk.server", exc_type=ImportError)
pytest.importorskip("schemathesis")


def test_schemathesis_finds_nothing(tmp_path):
    with running(FIREWALL_SDK_TOKEN="open-sesame") as service:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
        command += ["--checks", "all", "--header", "Authorization: Bearer open-sesame"]
        command += ["--max-examples", "30", "--seed", "1", "--suppress-health-check", "too_slow"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr + service.log
        assert (
            'status="200"'
            in service.send("GET", "/metrics", headers={"x-api-key": "open-sesame"})[1]
        )
