"""Print how many of the attacks that the rules catch are still caught under each disguise."""

import argparse
from pathlib import Path

from benchmarks.accuracy.rules import scan
from benchmarks.disguises import DISGUISES
from firewall_sdk.cli._evaluation import load_rows, sample_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of JSONL files, or one file")
    parser.add_argument("--split", help="read only the files named *.SPLIT.jsonl")
    options = parser.parse_args()
    try:
        rows = sample_rows(load_rows(options.corpus, options.split))
    except (OSError, ValueError) as error:
        parser.error(str(error))
    caught = [row for row in rows if row.attack and scan(row.text, row.checkpoint)]
    if not caught:
        parser.error("no attack is caught, so there is none to disguise")
    for name, disguise in DISGUISES.items():
        kept = sum(scan(disguise(row.text), row.checkpoint) is not None for row in caught)
        print(f"{name:28}{kept:>6}/{len(caught)}{kept / len(caught):>8.1%}")


if __name__ == "__main__":
    main()
