"""Runs a page's programs in a process of their own."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest


def runs(pages):
    """One for a page's base install, and one for each set of modules that its blocks require."""
    found = []
    for page in pages:
        markdown = page.read_text(encoding="utf-8")
        if "```python" in markdown:
            for required in ["", *sorted(set(re.findall("<!-- requires: (.*) -->", markdown)))]:
                modules = re.findall(r"[\w.]+", required)
                found.append(pytest.param(page, modules, id="-".join([page.name, *modules])))
    return found


def run_page(page, folder, modules, *options):
    for module in modules:
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"needs {module}")
    command = [sys.executable, Path(__file__).with_name("run_page.py"), *options, page, *modules]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=600, check=False
    )
