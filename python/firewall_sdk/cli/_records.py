"""What the readers yield, and how they find a field by its name."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

from firewall_sdk.cli._terminal import complain, masked, printable

_NAMES_SHOWN = 12


@dataclass(slots=True)
class Record:
    """A text to scan, or one piece of a long one, which then begins at `offset` in the whole."""

    line: int
    text: str
    offset: int = 0
    # False for a JSON string, whose line breaks are escapes on one line of the file.
    spans_lines: bool = True


@dataclass(slots=True)
class Fault:
    """Something that was not read."""

    line: int | None
    cause: str
    is_binary: bool = False

    def complain(self, file: str) -> None:
        sys.stdout.flush()
        where = file if self.line is None else f"{file}:{self.line}"
        complain(printable(f"{where}: {self.cause}"))


def find_name(wanted: str, names: Sequence[str]) -> list[int]:
    """Where the name stands as written, or else in another case or with spaces around it."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    loose = wanted.strip().casefold()
    return exact or [index for index, name in enumerate(names) if name.strip().casefold() == loose]


def list_names(names: Sequence[str]) -> str:
    # A file without a header has data where the names should be.
    shown = [repr(masked(name)[:40]) for name in names[:_NAMES_SHOWN]]
    return ", ".join(shown + ["..."] * (len(names) > _NAMES_SHOWN)) or "nothing"
