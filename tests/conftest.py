"""Keeps one test's module-level state, and the developer's environment, out of the next test."""

import json
import os
import sys

import pytest

# onnxruntime reads this at import, which `importorskip` does before the SDK can set it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

STATEFUL_MODULES = ("firewall_sdk.llm_guard", "firewall_sdk.invariant", "firewall_sdk.logger")


@pytest.fixture(autouse=True)
def _isolate(monkeypatch):
    monkeypatch.delenv("AGENTHACKER_API_KEY", raising=False)
    monkeypatch.delenv("AGENTHACKER_HASH_SALT", raising=False)
    yield
    for name in STATEFUL_MODULES:
        if module := sys.modules.get(name):
            module.reset()


@pytest.fixture
def audit(capsys):
    """Turns the audit log on. Calling it returns the records written since the last call."""
    from firewall_sdk import logger

    logger.setup_logging("INFO", "salt")

    def records():
        captured = capsys.readouterr()
        assert captured.out == ""
        return [json.loads(line) for line in captured.err.splitlines()]

    return records
