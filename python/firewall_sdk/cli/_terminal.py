"""Writing to a terminal, where text from a file must stay text."""

import json
import os
import sys
from collections.abc import Sequence

import firewall_sdk

PASSED, BLOCKED, FAILED = range(3)


def printable(text: str, keep: str = "") -> str:
    """The text with its control, invisible and direction characters as escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def masked(text: str) -> str:
    """For an error that quotes the input: without secrets and personal data."""
    return firewall_sdk.Firewall(audit_log=False).redact(text)


def complain(message: str) -> None:
    # A TOML or regex error draws its position over several lines.
    print("firewall-sdk: error:", printable(message, keep="\n"), file=sys.stderr)


def print_json(value: object) -> None:
    # ASCII-only JSON escapes every line break, terminal control and lone surrogate.
    print(json.dumps(value))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def highlight(text: str) -> str:
    """Marks a span with signs, which survive a pipe, and on a terminal also with colour."""
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[1;31m>>>{text}<<<\x1b[0m" if colour else f">>>{text}<<<"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
