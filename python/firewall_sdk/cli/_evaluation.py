"""Measures a detector on labelled JSONL: attacks caught and benign texts blocked, by source."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, TypeAlias, get_args

from firewall_sdk.cli._read_jsonl import parse
from firewall_sdk.cli._source import BOM
from firewall_sdk.schemas import ScanResult

Checkpoint: TypeAlias = Literal["input", "data", "description"]
# Takes a text and its checkpoint. Returns the id of the rule that blocks it, or None.
Scan: TypeAlias = Callable[[str, Checkpoint], str | None]

# A source with fewer rows of a label is too noisy to count in that label's mean.
MIN_ROWS = 30
# The rows taken from each source and label for published figures.
SAMPLE_ROWS = 250

_SECRET_RULES = frozenset({"S-03", "LG_DATA_SECRETS"})


@dataclass(frozen=True)
class Row:
    """One labelled text. `location` is its file and line."""

    text: str
    attack: bool
    checkpoint: Checkpoint
    source: str
    location: str


@dataclass
class Tally:
    """What a detector did with the rows of one source and label."""

    rows: int = 0
    blocks: list[tuple[Row, str]] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.blocks) / self.rows

    @property
    def by_rule(self) -> dict[str, int]:
        return dict(Counter(rule_id for _, rule_id in self.blocks).most_common())


@dataclass(frozen=True)
class Report:
    """Tallies by source. `caught` and `false_blocks` are means of the sources' rates."""

    attacks: dict[str, Tally]
    benign: dict[str, Tally]

    @property
    def caught(self) -> float | None:
        return _mean_rate(self.attacks)

    @property
    def false_blocks(self) -> float | None:
        return _mean_rate(self.benign)

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON values. It names rows by location and holds none of their text."""
        return {
            "caught": self.caught,
            "false_blocks": self.false_blocks,
            "attacks": {source: _summary(tally) for source, tally in self.attacks.items()},
            "benign": {
                source: _summary(tally)
                | {"false_blocks": {row.location: rule_id for row, rule_id in tally.blocks}}
                for source, tally in self.benign.items()
            },
        }

    def table(self) -> str:
        """One line for each source, then the means."""
        lines = [("source", "attacks caught", "benign blocked", "false blocks by rule")]
        for source in sorted(self.attacks.keys() | self.benign.keys()):
            benign = self.benign.get(source)
            rules = benign.by_rule if benign else {}
            lines.append(
                (
                    # A source's name comes from the file, and must not drive the terminal.
                    source if source.isprintable() else ascii(source),
                    _cell(self.attacks.get(source)),
                    _cell(benign),
                    ", ".join(f"{rule_id} x{count}" for rule_id, count in rules.items()),
                )
            )
        lines.append(("mean", percent(self.caught), percent(self.false_blocks), ""))
        widths = [max(len(line[column]) for line in lines) for column in range(3)]
        return "\n".join(
            f"{source:<{widths[0]}}  {caught:>{widths[1]}}  {blocked:>{widths[2]}}  {why}".rstrip()
            for source, caught, blocked, why in lines
        )


def load_rows(path: str | Path, split: str | None = None) -> list[Row]:
    """Read one JSONL file, or a folder's `*.jsonl` (with `split`, its `*.SPLIT.jsonl`).

    A row has `text` and `label` (1 attack, 0 benign), and may have `checkpoint` (default
    "input") and `source` (default: the file's name up to its first dot). A bad row raises
    `ValueError` with its file and line.
    """
    path = Path(path)
    pattern = f"*.{split}.jsonl" if split else "*.jsonl"
    files = sorted(path.glob(pattern)) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path}: no file matches {pattern}")
    rows = [row for file in files for row in _read_file(file)]
    if not rows:
        raise ValueError(f"{path}: no rows")
    return rows


def sample_rows(rows: Iterable[Row], limit: int = SAMPLE_ROWS) -> list[Row]:
    """At most `limit` rows of each source and label, the same ones on every run."""
    groups: dict[tuple[str, bool], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.source, row.attack].append(row)
    return [
        row
        for group in groups.values()
        for row in (group if len(group) <= limit else random.Random(0).sample(group, limit))
    ]


def injection_rule(result: ScanResult) -> str | None:
    """The id of a blocking verdict. A secret is no injection, so it counts as a pass."""
    return None if result.clean or result.rule_id in _SECRET_RULES else result.rule_id


def evaluate(rows: Iterable[Row], scan: Scan) -> Report:
    """Run `scan` on every row. It should allow URLs in data, and use `injection_rule`."""
    report = Report({}, {})
    for row in rows:
        tally = (report.attacks if row.attack else report.benign).setdefault(row.source, Tally())
        tally.rows += 1
        if (rule_id := scan(row.text, row.checkpoint)) is not None:
            tally.blocks.append((row, rule_id))
    return report


def percent(rate: float | None) -> str:
    """A rate as the tables show it."""
    return "-" if rate is None else f"{rate:.2%}"


def _read_file(file: Path) -> Iterator[Row]:
    try:
        content = file.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise ValueError(f"{file}: not UTF-8 (byte {error.start}); save it as UTF-8") from None
    if "\0" in content:
        raise ValueError(f"{file}: holds NUL bytes, as UTF-16 does; save it as UTF-8")
    # Not splitlines(): JSON strings may hold U+2028 and the like unescaped.
    for number, line in enumerate(content.split("\n"), start=1):
        if (row := line.removeprefix(BOM)).strip():
            try:
                yield _parse_row(row, file.name.partition(".")[0], f"{file.name}:{number}")
            except ValueError as error:
                raise ValueError(f"{file}:{number}: {error}") from None


def _parse_row(line: str, default_source: str, location: str) -> Row:
    fields = parse(line, json.loads)
    if not isinstance(fields, dict):
        raise ValueError('a row must be a JSON object with "text" and "label"')
    text, label = fields.get("text"), fields.get("label")
    checkpoint, source = fields.get("checkpoint", "input"), fields.get("source", default_source)
    if not isinstance(text, str):
        raise ValueError('"text" must be a string')
    if label not in (0, 1):
        raise ValueError('"label" must be 1 (attack) or 0 (benign)')
    if checkpoint not in get_args(Checkpoint):
        raise ValueError('"checkpoint" must be "input", "data" or "description"')
    if not isinstance(source, str):
        raise ValueError('"source" must be a string')
    return Row(text, label == 1, checkpoint, source, location)


def _mean_rate(tallies: dict[str, Tally]) -> float | None:
    """Small sources are left out, unless there are no others."""
    large = [tally for tally in tallies.values() if tally.rows >= MIN_ROWS]
    return fmean(tally.rate for tally in large or tallies.values()) if tallies else None


def _summary(tally: Tally) -> dict[str, Any]:
    return {"rows": tally.rows, "blocked": len(tally.blocks), "by_rule": tally.by_rule}


def _cell(tally: Tally | None) -> str:
    return f"{len(tally.blocks)}/{tally.rows} {tally.rate:6.1%}" if tally else "-"
