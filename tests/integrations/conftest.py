import pytest

from firewall_sdk import Firewall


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
