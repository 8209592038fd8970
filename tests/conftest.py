"""Keeps one test's module-level state, and the developer's environment, out of the next test."""

import json
import os
import subprocess
import sys

import pytest

# Before the frameworks are imported: none may trace, report or look for updates.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGSMITH_TRACING_V2="false",
    LANGCHAIN_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    FASTMCP_TELEMETRY_MODE="off",
    FASTMCP_CHECK_FOR_UPDATES="off",
    ORT_DISABLE_TELEMETRY="1",
    OTEL_SDK_DISABLED="true",
    RAY_USAGE_STATS_ENABLED="0",
    # On Linux too, this keeps Ray on loopback, and from finding its address by a route to 8.8.8.8.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
)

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


@pytest.fixture
def run_python():
    """Runs a program in a new process, and returns it once it has succeeded."""

    def run(program, *arguments, **variables):
        environment = {k: v for k, v in (os.environ | variables).items() if v is not None}
        command = [sys.executable, "-c", program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
        assert done.returncode == 0, done.stderr
        return done

    return run
