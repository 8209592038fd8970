import importlib
import subprocess
import sys

import pytest

FRAMEWORKS = {
    "openai_agents": "agents",
    "langchain": "langchain",
    "fastmcp": "fastmcp",
    "ray": "pyarrow",
}


def test_the_package_imports_no_framework():
    code = "import sys, firewall_sdk.integrations; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "firewall_sdk.integrations" in modules
    assert not set(modules) & set(FRAMEWORKS.values())


@pytest.mark.parametrize(("adapter", "framework"), FRAMEWORKS.items())
def test_a_missing_framework_is_named(monkeypatch, adapter, framework):
    for name in [framework, *(name for name in sys.modules if name.startswith(f"{framework}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"firewall_sdk.integrations.{adapter}", raising=False)
    with pytest.raises(ModuleNotFoundError, match="pip install"):
        importlib.import_module(f"firewall_sdk.integrations.{adapter}")
