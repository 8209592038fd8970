"""Print attacks caught and benign texts blocked, by source, for a folder of labelled JSONL.

Rows are as `firewall-sdk eval --help` describes them. Tool results are scanned with URLs allowed,
and each peer runs in an environment of its own. The published splits are about 80/20, with
near-duplicates kept on one side, and a benign row's label follows from what its source is.

CI runs `--split train --no-peers --check benchmarks/results/accuracy_train.json`, which fails on
one more miss or false block in any source. After a deliberate change, use `--save` instead.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.peers import ORIGINAL, OURS, STACKONE_RULES, TURBOCLOAK, Library, Worker
from firewall_sdk import Firewall, scan_data_field, scan_input
from firewall_sdk.cli._evaluation import (
    Checkpoint,
    Report,
    Row,
    evaluate,
    injection_rule,
    load_rows,
    percent,
    sample_rows,
)

_FIREWALL = Firewall(audit_log=False)

# Each peer, with an expression for the rule that blocks `text`, at input and at data.
_NO_SECRET = "(lambda r: None if r.clean or r.rule_id == 'S-03' else r.rule_id)({})"
PEERS = (
    replace(ORIGINAL, passes={at: _NO_SECRET.format(call) for at, call in ORIGINAL.passes.items()}),
    *(
        replace(peer, passes={at: f"None if {ok} else 'blocked'" for at, ok in peer.passes.items()})
        for peer in (TURBOCLOAK, STACKONE_RULES)
    ),
)


def scan(text: str, checkpoint: Checkpoint) -> str | None:
    """The id of the rule that blocks a text as an injection."""
    if checkpoint == "input":
        return injection_rule(scan_input(text, max_input_length=10_000_000))
    if checkpoint == "description":
        return injection_rule(_FIREWALL.scan_many([text], checkpoint)[0])
    return injection_rule(scan_data_field(text, allow_urls=True))


def evaluate_peer(peer: Library, rows: Sequence[Row]) -> Report:
    verdicts: dict[tuple[str, str], str | None] = {}
    with Worker(peer) as worker:
        for checkpoint in sorted({row.checkpoint for row in rows}):
            texts = [row.text for row in rows if row.checkpoint == checkpoint]
            worker.run(texts=texts)
            # No peer has a checkpoint for descriptions.
            passes = peer.passes.get(checkpoint, peer.passes["data"])
            rules = worker.evaluate(f"[{passes} for text in texts]")
            verdicts |= {(text, checkpoint): rule for text, rule in zip(texts, rules, strict=True)}
    return evaluate(rows, lambda text, checkpoint: verdicts[text, checkpoint])


def counts(report: Report) -> dict[str, Any]:
    """What is saved of a report: the means, and each source's blocked rows and all rows."""
    return {"caught": report.caught, "benign_blocked": report.false_blocks} | {
        label: {source: f"{len(t.blocks)}/{t.rows}" for source, t in sorted(tallies.items())}
        for label, tallies in (("attacks", report.attacks), ("benign", report.benign))
    }


def regressions(saved: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """Each source with fewer attacks caught or more benign rows blocked, or with other rows."""
    found = []
    for label, worse in (("attacks", int.__lt__), ("benign", int.__gt__)):
        for source in sorted(saved[label].keys() | now[label].keys()):
            before, after = (side[label].get(source, "0/0") for side in (saved, now))
            (was, rows_before), (blocked, rows) = (map(int, c.split("/")) for c in (before, after))
            if rows != rows_before:
                found.append(f"{source}: {rows} rows of {label}, but {rows_before} were saved")
            elif worse(blocked, was):
                found.append(f"{source}: {after} {label} blocked, was {before}")
    return found


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of JSONL files, or one file")
    parser.add_argument("--split", help="read only the files named *.SPLIT.jsonl")
    parser.add_argument("--all-rows", action="store_true", help="do not sample large sources")
    parser.add_argument("--no-peers", action="store_true", help="measure firewall_sdk alone")
    parser.add_argument("--save", type=Path, metavar="JSON", help="write the counts here")
    parser.add_argument("--check", type=Path, metavar="JSON", help="fail if worse than these")
    options = parser.parse_args(arguments)
    try:
        rows = load_rows(options.corpus, options.split)
        saved = json.loads(options.check.read_bytes())[OURS.label] if options.check else None
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if not options.all_rows:
        rows = sample_rows(rows)

    ours = evaluate(rows, scan)
    reports = {OURS.label: ours}
    if not options.no_peers:
        reports |= {peer.label: evaluate_peer(peer, rows) for peer in PEERS}
    for label, report in reports.items():
        print(f"{label}\n\n{report.table()}\n")
    for tally in ours.benign.values():
        for row, rule_id in tally.blocks:
            print(f"false block by {rule_id}: {row.location}")
    print(f"\n{'':32}{'caught':>8}{'benign blocked':>16}")
    for label, report in reports.items():
        print(f"{label:32}{percent(report.caught):>8}{percent(report.false_blocks):>16}")

    worse = regressions(saved, counts(ours)) if saved else []
    for line in worse:
        print(f"regression in {line}", file=sys.stderr)
    if options.save and not worse:
        results = {label: counts(report) for label, report in reports.items()}
        options.save.write_text(json.dumps(results, indent=2) + "\n", "utf-8")
    return 1 if worse else 0


if __name__ == "__main__":
    sys.exit(main())
