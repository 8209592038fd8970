"""The files that `scan` was given, and the reader for each."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from itertools import chain
from pathlib import Path

from firewall_sdk.cli._read_csv import read_csv
from firewall_sdk.cli._read_jsonl import read_jsonl
from firewall_sdk.cli._read_text import read_lines, read_pieces
from firewall_sdk.cli._records import Fault, Record
from firewall_sdk.cli._source import BOM, STDIN, Source

_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "csv"}
_VERSION_CONTROL = (".git", ".hg", ".svn")


def format_by_name(path: str) -> str | None:
    return _FORMATS.get(Path(path).suffix.lower())


def find_files(options: Namespace) -> Iterator[tuple[str, Fault | None]]:
    """Each path to read, or with the reason why it cannot be."""
    for path in options.paths:
        if path == STDIN or not os.path.isdir(path):  # noqa: PTH112 (Path("") is a folder)
            yield path, None
            continue
        found = _walk(Path(path), options.include, [*_VERSION_CONTROL, *options.exclude], ())
        yield next(found, (path, Fault(None, "the folder has no file to scan")))
        yield from found


def read(
    path: str, source: Source, options: Namespace, piece_length: int
) -> Iterator[Record | Fault]:
    lines = source.lines()
    kind = options.format or format_by_name(path)
    # In a folder, --field is for the tables, and the other files are plain text.
    if kind is None and options.field and path in options.paths:
        blank = 0
        while (first := next(lines, "")) and not first.removeprefix(BOM).strip():
            blank += 1
        kind = "jsonl" if first.removeprefix(BOM).lstrip().startswith("{") else "csv"
        lines = chain(["\n"] * blank, [first], lines)
    if kind == "jsonl":
        return read_jsonl(lines, options.field or "text")
    if kind == "csv":
        return read_csv(lines, options.field or "text")
    return read_lines(lines) if kind == "lines" else read_pieces(source, piece_length)


def _walk(
    folder: Path, include: Sequence[str], exclude: Sequence[str], parents: tuple[Path, ...]
) -> Iterator[tuple[str, Fault | None]]:
    # A link may lead back to a folder above it.
    if (real := folder.resolve()) in parents:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        yield str(folder), Fault(None, error.strerror or str(error))
        return
    for path in paths:
        if _matches(path, exclude):
            continue
        try:
            if path.is_dir():
                yield from _walk(path, include, exclude, (*parents, real))
            elif (not include or _matches(path, include)) and not _is_our_output(path):
                # Opening a named pipe would wait for ever.
                yield str(path), None if path.is_file() else Fault(None, "not a regular file")
        except OSError as error:
            yield str(path), Fault(None, error.strerror or str(error))


def _matches(path: Path, globs: Sequence[str]) -> bool:
    return any(fnmatch(path.name.lower(), glob.lower()) for glob in globs)


def _is_our_output(path: Path) -> bool:
    """After `scan . > report`, each finding in the report would add another."""
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    return False
