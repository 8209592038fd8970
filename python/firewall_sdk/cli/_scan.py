"""`firewall-sdk scan`."""

import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from firewall_sdk import Decision
from firewall_sdk.cli._inputs import find_files, read
from firewall_sdk.cli._progress import Progress
from firewall_sdk.cli._read_text import OVERLAP, PIECE_LENGTH
from firewall_sdk.cli._records import Fault, Record
from firewall_sdk.cli._report import Report
from firewall_sdk.cli._setup import MODEL_FAILED, load_for_checkpoint
from firewall_sdk.cli._source import (
    STDIN,
    BinaryFileError,
    Source,
    UnreadableError,
    display_name,
    open_source,
)

# A batch ends at either, so that long texts do not hold up the progress bar.
_CLASSIFIER_BATCH = 32
_BATCH_CHARACTERS = 50_000

_Item = tuple[str, Record | Fault]


def run(options: Namespace) -> int:
    if options.field and options.format in ("text", "lines"):
        raise ValueError(f"--format {options.format} has no fields: --field is for jsonl and csv")
    # A verdict does not say where the classifier found an attack, but its decision does.
    decisions: deque[Decision] = deque()
    may_classify = options.semantic or options.config
    firewall = load_for_checkpoint(options, on_decision=decisions.append if may_classify else None)
    if STDIN in options.paths and sys.stdin.isatty():
        print("Reading standard input. End it with Ctrl-D.", file=sys.stderr)

    config = firewall.describe_config()
    piece_length = PIECE_LENGTH
    if options.checkpoint == "input":
        # A message that is too long must not pass as several short ones.
        piece_length = max(piece_length, config["max_input_length"] + OVERLAP)
    feed = _Feed(options, piece_length)
    progress = Progress(feed.fraction_read)
    report = Report(firewall, options, progress)
    # The rules gain little from a batch, and a pipe's verdicts should not wait for one to fill.
    batch_size = _CLASSIFIER_BATCH if config["semantic"] else 1
    try:
        for batch in _batches(feed, batch_size):
            texts = [item.text for _, item in batch if isinstance(item, Record)]
            results = iter(firewall.check_many(texts, options.checkpoint))
            for name, item in batch:
                if isinstance(item, Fault):
                    report.add_fault(name, item)
                    continue
                result, findings = next(results), decisions.popleft().findings if decisions else ()
                if result.rule_id == MODEL_FAILED:
                    report.add_fault(name, Fault(item.line, "a model failed on this text"))
                else:
                    scored = [finding for finding in findings if finding.score is not None]
                    report.add_verdict(name, item, result, scored)
    finally:
        progress.clear()
    return report.finish()


def _batches(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    batch: list[_Item] = []
    characters = 0
    for name, item in items:
        batch.append((name, item))
        characters += len(item.text) if isinstance(item, Record) else 0
        if len(batch) == size or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


class _Feed:
    """The records and faults of every input in turn, each with its file's name."""

    def __init__(self, options: Namespace, piece_length: int) -> None:
        self._options = options
        self._piece_length = piece_length
        self._source: Source | None = None
        self._bytes_done = 0

    def __iter__(self) -> Iterator[_Item]:
        for path, fault in find_files(self._options):
            name = display_name(path)
            for item in [fault] if fault else self._read(path):
                yield name, item

    def fraction_read(self) -> float | None:
        if STDIN in self._options.paths or not self._total_bytes:
            return None
        current = self._source.bytes_read if self._source else 0
        return (self._bytes_done + current) / self._total_bytes

    def _read(self, path: str) -> Iterator[Record | Fault]:
        try:
            with open_source(path, self._options.encoding) as self._source:
                yield from read(path, self._source, self._options, self._piece_length)
        except BinaryFileError as error:
            advice = "convert it to text, or add --skip-binary"
            yield Fault(error.line, f"{error}; {advice}", is_binary=True)
        except UnreadableError as error:
            yield Fault(error.line, f"{error}. The file was not scanned to its end")
        except OSError as error:
            yield Fault(None, error.strerror or str(error))
        self._source = None
        self._bytes_done += _size(path)

    @cached_property
    def _total_bytes(self) -> int:
        return sum(_size(path) for path, _ in find_files(self._options))


def _size(path: str) -> int:
    with suppress(OSError):
        return Path(path).stat().st_size
    return 0
