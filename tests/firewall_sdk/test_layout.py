"""Imports point one way, and the commands, adapters and examples use only what is public."""

import ast
import graphlib
import importlib
import importlib.util
from pathlib import Path

import pytest

import firewall_sdk

PACKAGE = Path(firewall_sdk.__file__).parent
EXAMPLES = Path(__file__).parents[2] / "examples"

OUTER = {"cli", "integrations", "invariant", "mcp", "server"}
ORIGINAL_MODULES = {"agent_helpers", "intent_gate", "llm_guard", "logger", "trace"}
ORIGINAL_MODULES |= {"output_guard", "scan_engine", "tool_guard"}
# From the bottom. A module may import from its own layer, and from those before it.
LAYERS = [
    {"_native", "schemas"},
    {"_audit", "_config", "_messages", "_values", "semantic"},
    {"_pipeline"},
    {"__init__", "_single_checks", "conversation", "firewall", "streaming", *ORIGINAL_MODULES},
    {"__main__", *OUTER},
]


def sources(folder):
    return {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts): path.read_text("utf-8")
        for path in sorted(folder.rglob("*.py"))
    }


MODULES = sources(PACKAGE)


def unit(module):
    """The package's file or folder that a module belongs to."""
    package, name, *_ = f"{module}.__init__".split(".")
    return name if package == "firewall_sdk" else package


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def is_module(name):
    return name in MODULES or f"{name}.__init__" in MODULES or name == "firewall_sdk._native"


def imports(module, source, *, for_types=True):
    """Each of the package's modules that the source imports, with the name taken from it."""
    pending = [ast.parse(source)]
    while pending:
        node, found = pending.pop(), []
        is_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        pending += node.orelse if is_for_types and not for_types else ast.iter_child_nodes(node)
        if isinstance(node, ast.Import):
            found = [(alias.name, None) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(relative, module.rpartition(".")[0])
            for alias in node.names:
                whole = f"{base}.{alias.name}"
                found.append((whole, None) if is_module(whole) else (base, alias.name))
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            found = [(arg.value, None) for arg in node.args[:1] if isinstance(arg, ast.Constant)]
        yield from (pair for pair in found if pair[0].partition(".")[0] == "firewall_sdk")


def private_members():
    firewall = firewall_sdk.Firewall()
    holders = [firewall_sdk, firewall]
    return {name for holder in holders for name in dir(holder) if is_private(name)}


def trespasses(module, source):
    found = []
    for target, name in imports(module, source):
        if unit(target) == unit(module):
            continue
        is_exported = name is None or name in exports(target)
        if any(map(is_private, target.split("."))) or not is_exported:
            found.append(f"{target}:{name}")
    members = private_members()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            found += {node.attr} & members
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr"):
            found += {getattr(node.args[1], "value", None)} & members
    return found


def exports(module):
    """From the source, since a module may need an extra to be imported."""
    source = MODULES.get(module) or MODULES.get(f"{module}.__init__", "")
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return ast.literal_eval(node.value)
    return []


def test_commands_adapters_and_examples_use_public_names_alone():
    outer = {name: source for name, source in MODULES.items() if unit(name) in OUTER}
    found = {name: trespasses(name, source) for name, source in (outer | sources(EXAMPLES)).items()}
    assert {"firewall_sdk.cli._scan", "examples.quickstart"} <= found.keys()
    assert {name: private for name, private in found.items() if private} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from firewall_sdk import _native",
        "import firewall_sdk._config.settings",
        "from .._config.arguments import wrong_type",
        "from firewall_sdk.invariant._budget import MAX_EVENTS",
        "from firewall_sdk.firewall import Settings",
        "def run():\n    from firewall_sdk.semantic import _guard",
        "import_module('firewall_sdk._native')",
        "firewall_sdk._native.redact",
        "self.firewall._settings",
        "getattr(firewall, '_settings')",
    ],
)
def test_each_way_inside_is_seen(source):
    assert trespasses("firewall_sdk.cli._scan", source)


def test_imports_point_down_the_layers():
    height = {name: level for level, names in enumerate(LAYERS) for name in names}
    assert {unit(module) for module in MODULES} - height.keys() == set(), "add these to LAYERS"
    upwards = [
        f"{module} imports {target}"
        for module, source in MODULES.items()
        for target, _ in imports(module, source, for_types=False)
        if height[unit(target)] > height[unit(module)]
    ]
    assert upwards == []


def test_no_imports_go_in_a_circle():
    graph = {
        module.removesuffix(".__init__"): {t for t, _ in imports(module, source, for_types=False)}
        for module, source in MODULES.items()
    }
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("firewall_sdk._native") < order.index("firewall_sdk.firewall")
