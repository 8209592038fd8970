"""Print what the classifier catches and blocks, alone and behind the rules, for labelled JSONL."""

import argparse
import asyncio
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.accuracy import rules
from benchmarks.peers import STACKONE_MODEL
from firewall_sdk import llm_guard
from firewall_sdk.cli._evaluation import (
    Row,
    evaluate,
    injection_rule,
    load_rows,
    percent,
    sample_rows,
)

PEER = replace(
    STACKONE_MODEL,
    passes={at: f"None if {ok} else 'blocked'" for at, ok in STACKONE_MODEL.passes.items()},
)


async def classify(rows: Sequence[Row]) -> dict[tuple[str, str], str | None]:
    scans = {"input": llm_guard.scan_input, "data": llm_guard.scan_data_field}
    results = await asyncio.gather(*(scans[row.checkpoint](row.text) for row in rows))
    if llm_guard.status()["failures"]:
        raise SystemExit(f"the classifier failed: {llm_guard.status()['last_error']}")
    pairs = zip(rows, results, strict=True)
    return {(row.text, row.checkpoint): injection_rule(result) for row, result in pairs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of JSONL files, or one file")
    parser.add_argument("--split", help="read only the files named *.SPLIT.jsonl")
    parser.add_argument("--model", help="a folder or hub id, in place of the bundled classifier")
    parser.add_argument("--no-peers", action="store_true", help="measure firewall_sdk alone")
    parser.add_argument("--save", type=Path, metavar="JSON", help="update the counts in this file")
    options = parser.parse_args()

    rows = sample_rows(load_rows(options.corpus, options.split))
    llm_guard.warmup(enabled=True, model_path=options.model, workers=os.cpu_count() or 1)
    verdicts = asyncio.run(classify(rows))
    reports = {
        "firewall_sdk, classifier alone": evaluate(rows, lambda text, at: verdicts[text, at]),
        "firewall_sdk, rules and classifier": evaluate(
            rows, lambda text, at: rules.scan(text, at) or verdicts[text, at]
        ),
    }
    if not options.no_peers:
        reports[PEER.label] = rules.evaluate_peer(PEER, rows)

    for label, report in reports.items():
        print(f"{label}\n\n{report.table()}\n")
    print(f"{'':40}{'caught':>8}{'benign blocked':>16}")
    for label, report in reports.items():
        print(f"{label:40}{percent(report.caught):>8}{percent(report.false_blocks):>16}")
    if options.save:
        results = json.loads(options.save.read_bytes()) if options.save.exists() else {}
        results |= {label: rules.counts(report) for label, report in reports.items()}
        options.save.write_text(json.dumps(results, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
