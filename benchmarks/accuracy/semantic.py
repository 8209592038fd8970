"""Print what the rules and the classifier catch and block, for labelled JSONL."""

import argparse
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.accuracy import rules
from benchmarks.peers import STACKONE_MODEL
from firewall_sdk import Firewall
from firewall_sdk.cli._evaluation import (
    Report,
    Row,
    evaluate,
    load_rows,
    percent,
    sample_rows,
)

PEER = replace(
    STACKONE_MODEL,
    passes={at: f"None if {ok} else 'blocked'" for at, ok in STACKONE_MODEL.passes.items()},
)


def classify(rows: Sequence[Row], **options: object) -> Report:
    firewall = Firewall(
        semantic={"workers": os.cpu_count() or 1, **options},
        allow_data_urls=True,
        max_input_length=10_000_000,
        # A secret is no injection, and must not keep a text from the classifier.
        disabled_rules=["S-03", "LG_DATA_SECRETS"],
        fail_closed=True,
        audit_log=False,
    )
    verdicts = {}
    for checkpoint in {row.checkpoint for row in rows}:
        texts = [row.text for row in rows if row.checkpoint == checkpoint]
        for text, result in zip(texts, firewall.check_many(texts, checkpoint), strict=True):
            if result.rule_id == "LG_ERROR":
                raise SystemExit("the classifier failed")
            verdicts[text, checkpoint] = result.rule_id
    return evaluate(rows, lambda text, checkpoint: verdicts[text, checkpoint])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders of JSONL files, or files")
    parser.add_argument("--split", help="read only the files named *.SPLIT.jsonl")
    parser.add_argument("--model", help="a folder or hub id, in place of the bundled classifier")
    parser.add_argument("--thorough", action="store_true", help="measure without the screen too")
    parser.add_argument("--behind", type=Path, help="put this file before each attack in data")
    parser.add_argument("--no-peers", action="store_true", help="measure firewall_sdk alone")
    parser.add_argument("--save", type=Path, metavar="JSON", help="update the counts in this file")
    options = parser.parse_args()

    rows = sample_rows(row for path in options.corpora for row in load_rows(path, options.split))
    if options.behind:
        rows = [row for row in rows if row.attack and row.checkpoint == "data"]
    reports = {"firewall_sdk, rules and classifier": classify(rows, model_path=options.model)}
    if options.thorough:
        reports["firewall_sdk, thorough"] = classify(rows, model_path=options.model, thorough=True)
    if options.behind:
        filler = options.behind.read_text(encoding="utf-8-sig")
        buried = [replace(row, text=f"{filler}\n\n{row.text}") for row in rows]
        reports["firewall_sdk, behind the file"] = classify(buried, model_path=options.model)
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
