import os

import pytest

from firewall_sdk import Firewall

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


def order_ids(name, args):
    return {args["order_id"]} if "order_id" in args else set()


@pytest.fixture
def make_firewall():
    def make(**options):
        return Firewall(allowed_tools={"get_order"}, id_resolver=order_ids, **options)

    return make


@pytest.fixture
def strict_classifier():
    """Blocks every text that it scores, so that a test shows where it runs."""
    pytest.importorskip("onnxruntime")
    return {"injection_threshold": 0.0, "device": "cpu"}
