import pytest

from firewall_sdk import llm_guard


@pytest.fixture
def classifier():
    pytest.importorskip("onnxruntime")
    llm_guard.warmup(enabled=True)
    assert llm_guard.is_ready()


@pytest.fixture
def outcome(audit):
    """Returns the last request's triggers, as (checkpoint, rule id), and its invocation record."""

    def read():
        *triggers, invocation = (r for r in audit() if r["logger"].startswith("audit."))
        assert invocation["event"] == "agent_invocation"
        assert all(record["user_hash"] == invocation["user_hash"] for record in triggers)
        assert "@example.com" not in repr([triggers, invocation])
        return [(record["checkpoint"], record["rule_id"]) for record in triggers], invocation

    return read
