"""The core defines the rule ids and checkpoints, and its modules do not import in a circle."""

import gc
import graphlib
import re
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import firewall_sdk
from firewall_sdk import Decision, Firewall, _native

PACKAGE = Path(firewall_sdk.__file__).parent
CORE = Path(__file__).parents[2] / "rust" / "core" / "src"


def test_the_package_names_no_rule_that_the_core_lacks():
    source = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    named = set(re.findall(r'"([RST]-\d+|LG_[A-Z_]+)"', source))
    assert "R-09" in named
    assert named - _native.RULE_NAMES.keys() == set()


def test_a_decision_is_typed_with_the_cores_checkpoints():
    literals = get_args(get_type_hints(Decision)["checkpoint"])
    assert {name for each in literals for name in get_args(each)} == set(_native.CHECKPOINT_LABELS)


def test_a_clean_scan_runs_no_python():
    fw, text, events = Firewall(allowed_tools={"find"}), "Where is my parcel?", []
    gc.collect()  # Or a finaliser could run meanwhile.
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        fw.scan_input(text)
        fw.scan_data({"notes": [text]})
        fw.scan_tool_call("find", {"for": text})
        fw.scan_output(text)
    finally:
        sys.setprofile(None)
    assert "c_call" in events
    assert "call" not in events


def test_the_cores_modules_do_not_import_in_a_circle():
    graph = {}
    for path in CORE.rglob("*.rs"):
        module = path.relative_to(CORE).parts[0].removesuffix(".rs")
        source = path.read_text("utf-8").partition("#[cfg(test)]\nmod tests {")[0]
        if path.name != "tests.rs":
            used = re.findall(r"(?m)^use crate::([a-z_]+)", source)
            graph.setdefault(module, set()).update(set(used) - {module})
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("search") < order.index("scan") < order.index("reply")
