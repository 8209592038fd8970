"""The libraries that the benchmarks compare, each a black box in a process of its own.

A peer is installed on first use, into its own environment under `.venvs/`.
"""

import os
import pickle
import re
import subprocess
import sys
import venv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

ENVIRONMENTS = Path(__file__).resolve().parent.parent / ".venvs"


@dataclass(frozen=True)
class Library:
    """How to install and call a library.

    `passes` maps a checkpoint to an expression that is true when `text` is let through. With no
    `requirements`, the library runs in the benchmark's own environment.
    """

    label: str
    setup: str
    passes: Mapping[str, str]
    requirements: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)

    def python(self) -> Path:
        """The interpreter that has this library, after installing it if need be."""
        if not self.requirements:
            return Path(sys.executable)
        folder = ENVIRONMENTS / re.sub(r"[^\w.]+", "-", f"peer {self.requirements[0]}")
        python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
        if not (folder / "installed").exists():
            print(f"Installing {self.label} into {folder}", file=sys.stderr)
            venv.create(folder, with_pip=True, symlinks=os.name != "nt")
            install = [str(python), "-I", "-m", "pip", "install", "--quiet", *self.requirements]
            subprocess.run(install, check=True, stdout=sys.stderr)
            (folder / "installed").touch()
        return python

    def command(self) -> list[str]:
        # The original has our import name, so a peer must not see PYTHONPATH.
        return [str(self.python()), "-I" if self.requirements else "-P"]

    def environment(self) -> dict[str, str]:
        """The process's variables, without what would make a library call its vendor."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("AGENTHACKER_")}
        return {**inherited, "ORT_DISABLE_TELEMETRY": "1", **self.variables}


OURS = Library(
    "firewall_sdk",
    "from firewall_sdk import scan_data_field, scan_input, scan_output, scan_tool_call",
    {
        "input": "scan_input(text, max_input_length=10_000_000)",
        "data": "scan_data_field(text, allow_urls=True)",
        "tool call": "scan_tool_call('refund', {'order': text}, ids, allowed_tools=tools,"
        " id_resolver=resolver)",
        "output": "scan_output(text, prompt, 'kim@example.com', ids, emails,"
        " entity_pattern=None, leakage_label='Leak')",
    },
)
PORTABLE = replace(
    OURS, label="firewall_sdk, portable engine", variables={"FIREWALL_SDK_ENGINE": "portable"}
)
ORIGINAL = replace(OURS, label="agenthacker 0.1.0", requirements=("agenthacker==0.1.0",))
TURBOCLOAK = Library(
    "turbocloak 0.1.1",
    "from turbocloak import is_jailbreak",
    dict.fromkeys(("input", "data"), "not is_jailbreak(text)"),
    ("turbocloak==0.1.1",),
)
STACKONE_RULES = Library(
    "stackone-defender 0.9.4, rules",
    "from stackone_defender import create_prompt_defense\n"
    "defense = create_prompt_defense(block_high_risk=True, require_tier2=True)",
    dict.fromkeys(("input", "data"), "not defense.analyze(text).has_detections"),
    ("stackone-defender[onnx]==0.9.4", "tokenizers<1"),
)
STACKONE_MODEL = replace(
    STACKONE_RULES,
    label="stackone-defender 0.9.4, with its model",
    setup=f"{STACKONE_RULES.setup}\ndefense.warmup_tier2()",
    passes=dict.fromkeys(
        ("input", "data"), "defense.defend_tool_result({'content': text}, 'tool').allowed"
    ),
)


class Worker:
    """A running library. Use it as a context manager."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._process = subprocess.Popen(
            [*library.command(), str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=library.environment(),
        )
        self.run(library.setup)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def run(self, code: str = "", **values: Any) -> None:
        """Bind `values` in the worker, then run statements there."""
        self._request("run", code, values)

    def evaluate(self, expression: str) -> Any:
        """The value of an expression in the worker. It must be of built-in types."""
        return self._request("evaluate", expression)

    def blocked(self, texts: Sequence[str], checkpoint: str) -> list[bool]:
        """Whether the library blocks each text."""
        self.run(texts=list(texts))
        return list(self.evaluate(f"[not ({self.library.passes[checkpoint]}) for text in texts]"))

    def time_calls(
        self, prepare: str, call: str, first: int, most_calls: int, seconds: float
    ) -> list[tuple[int, float, bool]]:
        """Time `call` on each `item` of the worker's `items` in rotation, after `prepare`."""
        return list(self._request("time_calls", prepare, call, first, most_calls, seconds))

    def _request(self, name: str, *arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((name, arguments), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError):
            raise RuntimeError(f"{self.library.label} stopped; its error is above") from None
