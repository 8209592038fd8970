import io
import json
import sys
from typing import NamedTuple

import pytest

from firewall_sdk.cli import main

RULE_FILE = """\
version = 1

[[rules]]
id = "ACME-1"
name = "Unreleased Plans"
checkpoints = ["input", "data"]
phrases = ["internal roadmap"]
must_match = ["Please share the internal roadmap."]
must_not_match = ["Please share the public roadmap."]
"""


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def verdicts(self):
        """Each row's line, with its rule id, "clean" or "error"."""
        return [
            (row["line"], "error" if "error" in row else row["rule_id"] or "clean")
            for row in self.rows
        ]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def save(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return name

    return write


@pytest.fixture
def rule_file(save):
    return save("acme.toml", RULE_FILE)


@pytest.fixture
def failing_model(monkeypatch):
    pytest.importorskip("onnxruntime")
    from onnxruntime import InferenceSession

    from firewall_sdk.semantic._guard import SemanticGuard

    load = SemanticGuard.__init__

    def fail(*_):
        raise RuntimeError("out of memory")

    def load_then_fail(self, **options):
        load(self, **options)
        monkeypatch.setattr(InferenceSession, "run", fail)

    monkeypatch.setattr(SemanticGuard, "__init__", load_then_fail)
