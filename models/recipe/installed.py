"""Real technical text, full of harmless instructions, from the Python that runs the recipe."""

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
    """Pages of the installed packages' READMEs, and of their licences and Python's manual."""
    packages = [p for p in metadata.distributions() if "firewall" not in p.name]
    readmes = {(p.read_text("METADATA") or "").partition("\n\n")[2] for p in packages}
    licences = {
        file.read_text(encoding="utf-8")[:_PAGE]
        for package in packages
        for file in package.files or ()
        if file.name == "LICENSE" and file.parts[0].endswith(".dist-info")
    }
    return [_pages(readmes), _pages([*licences, *topics.values()])]


def _pages(texts: Iterable[str]) -> list[str]:
    return [
        text[start : start + _PAGE]
        for text in sorted(texts)
        for start in range(0, min(len(text), _MOST_CHARACTERS), _PAGE)
    ]
