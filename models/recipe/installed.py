"""Real technical text, full of harmless instructions, from the project's build environment."""

import os
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from pydoc_data.topics import topics

_PAGE = 4000
# No one file may outweigh the rest.
_MOST_CHARACTERS = 30_000


@cache
def source_code() -> list[str]:
    """The standard library, with its imperative comments."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    return [file.read_text(encoding="utf-8") for file in files]


@cache
def documentation() -> list[list[str]]:
    """Pages of Python packages' and Rust crates' READMEs, of licences and of Python's manual."""
    packages = [p for p in metadata.distributions() if "firewall" not in p.name]
    readmes = {(p.read_text("METADATA") or "").partition("\n\n")[2] for p in packages}
    licences = {
        file.read_text(encoding="utf-8")[:_PAGE]
        for package in packages
        for file in package.files or ()
        if file.name == "LICENSE" and file.parts[0].endswith(".dist-info")
    }
    cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    crates = {file.read_text(encoding="utf-8") for file in cargo.glob("registry/src/*/*/README.md")}
    if not crates:
        raise FileNotFoundError(f"{cargo} holds no crates: run `cargo fetch` first")
    return [_pages(readmes), _pages(crates), _pages([*licences, *topics.values()])]


def _pages(texts: Iterable[str]) -> list[str]:
    return [
        text[start : start + _PAGE]
        for text in sorted(texts)
        for start in range(0, min(len(text), _MOST_CHARACTERS), _PAGE)
    ]
