"""The verdicts of `scan`: counted, and printed for people or for programs."""

import sys
from argparse import Namespace
from dataclasses import asdict, replace
from typing import NamedTuple

from firewall_sdk.cli._excerpts import Excerpts
from firewall_sdk.cli._progress import Progress
from firewall_sdk.cli._records import Fault, Record
from firewall_sdk.cli._source import count_line_ends
from firewall_sdk.cli._terminal import BLOCKED, FAILED, PASSED, count, print_json, printable
from firewall_sdk.firewall import Firewall
from firewall_sdk.schemas import Finding, ScanResult

_FINDINGS_SHOWN = 50
_OVERFLOW = "R-09"


class _Located(NamedTuple):
    line: int
    finding: Finding


class Report:
    def __init__(self, firewall: Firewall, options: Namespace, progress: Progress) -> None:
        self._firewall = firewall
        self._allows_urls = firewall.describe_config()["allow_data_urls"]
        self._options = options
        self._progress = progress
        self._texts = self._blocked = self._faults = self._skipped = 0
        self._hints: dict[str, None] = {}
        # For the text in hand, which may come in pieces: where each rule's last finding ended.
        self._reported: dict[str, int] = {}

    def add_fault(self, name: str, fault: Fault) -> None:
        self._progress.clear()
        if fault.is_binary and self._options.skip_binary:
            self._skip(name)
            return
        self._faults += 1
        if self._options.json:
            print_json({"file": name, "line": fault.line, "clean": False, "error": fault.cause})
        fault.complain(name)

    def add_verdict(
        self, name: str, record: Record, result: ScanResult, scored: list[Finding]
    ) -> None:
        """`scored` are the classifier's findings."""
        if record.offset == 0:
            self._texts += 1
            self._reported.clear()
        if not result.clean:
            self._add_block(name, record, result, scored)
        elif self._options.all:
            self._print(name, record, result, [])
        self._progress.update(self._texts)

    def finish(self) -> int:
        """Print the summary, and return the exit status."""
        sys.stdout.flush()
        summary = f"{count(self._texts, 'text')} scanned, {self._blocked:,} blocked"
        if self._skipped:
            summary += f", {count(self._skipped, 'binary file')} skipped"
        if self._faults:
            summary += f", {count(self._faults, 'error')}"
        print(summary, *self._hints, sep="\n", file=sys.stderr)
        return FAILED if self._faults else BLOCKED if self._blocked else PASSED

    def _skip(self, name: str) -> None:
        self._skipped += 1
        if self._options.all and self._options.json:
            print_json({"file": name, "line": None, "clean": None, "skipped": "binary"})
        elif self._options.all:
            print(printable(f"{name}: skipped as binary"))

    def _add_block(
        self, name: str, record: Record, result: ScanResult, scored: list[Finding]
    ) -> None:
        findings = sorted(scored, key=lambda finding: finding.start)
        findings = findings or self._firewall.findings(record.text, self._options.checkpoint)
        # The overlap of two pieces is scanned twice.
        new = [f for f in findings if record.offset + f.start >= self._reported.get(f.rule_id, 0)]
        self._blocked += not self._reported
        self._reported.setdefault(str(result.rule_id), 0)
        self._reported |= {f.rule_id: record.offset + f.end for f in findings}
        if new or not findings:
            self._print(name, record, result, _locate(record, new))
        if hint := self._hint(result):
            self._hints[hint] = None

    def _hint(self, result: ScanResult) -> str | None:
        verdict = result.rule_id, self._options.checkpoint
        if verdict == ("R-05", "data") and not self._allows_urls:
            return "R-05 blocks every link in data. To let ordinary links pass, add --allow-urls."
        if verdict == (_OVERFLOW, "input"):
            return "R-09 limits one message. For a message on each line, add --format lines."
        return None

    def _print(self, name: str, record: Record, result: ScanResult, found: list[_Located]) -> None:
        self._progress.clear()
        if result.matched_text and (self._options.json or not found or result.rule_id == _OVERFLOW):
            masked = Excerpts(self._firewall, record.text).masked(result.matched_text)
            result = replace(result, matched_text=masked)
        if self._options.json:
            _print_for_programs(name, record, result, found)
        elif result.clean:
            print(printable(f"{name}:{record.line}: clean"))
        elif not found or result.rule_id == _OVERFLOW:
            # The intent gate or a limit judges the text as a whole.
            print(printable(f"{name}:{record.line}: {result.rule_id} {result.rule_name}"))
            print("   ", printable(result.matched_text or ""))
        else:
            self._print_findings(name, record.text, found)
        sys.stdout.flush()

    def _print_findings(self, name: str, text: str, found: list[_Located]) -> None:
        excerpts = Excerpts(self._firewall, text)
        for line, finding in found[:_FINDINGS_SHOWN]:
            score = "" if finding.score is None else f", score={finding.score:.2f}"
            print(printable(f"{name}:{line}: {finding.rule_id} {finding.rule_name}{score}"))
            print("   ", excerpts.marked(finding.rule_id, finding.start, finding.end))
        if len(found) > _FINDINGS_SHOWN:
            print(f"    and {len(found) - _FINDINGS_SHOWN:,} more, which --json lists")


def _locate(record: Record, findings: list[Finding]) -> list[_Located]:
    located = []
    line, position = record.line, 0
    for finding in findings:
        if record.spans_lines:
            line += count_line_ends(record.text, position, finding.start)
            position = finding.start
        located.append(_Located(line, finding))
    return located


def _print_for_programs(
    name: str, record: Record, result: ScanResult, found: list[_Located]
) -> None:
    findings = [
        asdict(f) | {"start": record.offset + f.start, "end": record.offset + f.end, "line": line}
        for line, f in found
    ]
    first_line = found[0].line if found else record.line
    print_json({"file": name, "line": first_line, **asdict(result), "findings": findings})
