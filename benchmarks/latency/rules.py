"""Measure firewall_sdk's latency beside its peers', in one run, and print Markdown tables."""

import argparse
import json
import os
import platform
import random
import re
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cpuinfo import get_cpu_info

from benchmarks import texts
from benchmarks.latency import report, scans
from benchmarks.latency.features import FEATURES
from benchmarks.latency.timing import Effort
from benchmarks.peers import OURS, Library, Worker
from firewall_sdk.cli._evaluation import Row, load_rows

ROOT = Path(__file__).resolve().parents[2]
FULL = Effort(rounds=21, seconds=0.025)
QUICK = Effort(rounds=5, seconds=0.01)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="also time *.train.jsonl and *.test.jsonl here")
    parser.add_argument("--quick", action="store_true", help="fewer rounds and corpus rows")
    parser.add_argument(
        "--only",
        metavar="REGEX",
        default="",
        help=f"rows to run, such as 'input, 1 KB', 'corpus:' or one of: {', '.join(FEATURES)}",
    )
    parser.add_argument("--peers", metavar="REGEX", default="", help="peers to run, by name")
    parser.add_argument("--publish", action="store_true", help="update docs/ with this run")
    arguments = parser.parse_args()
    if arguments.publish and (arguments.quick or arguments.only or arguments.peers):
        parser.error("--publish takes a full run: leave out --quick, --only and --peers")
    if arguments.publish and not arguments.corpus:
        parser.error("--publish needs --corpus, since docs/performance.md reports on one")
    return arguments


def read_corpus(folder: Path) -> list[Row]:
    """The labelled rows of both splits, shuffled."""
    try:
        rows = [*load_rows(folder, "train"), *load_rows(folder, "test")]
    except (OSError, ValueError) as error:
        sys.exit(f"--corpus: {error}")
    random.Random(0).shuffle(rows)
    return rows


def describe_machine(ours: Worker) -> str:
    engine = ours.evaluate("__import__('firewall_sdk').engine_info()")
    return (
        f"{get_cpu_info().get('brand_raw', platform.machine())}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, "
        f"engine {engine['engine']} {engine['version']}."
    )


def measure(arguments: argparse.Namespace, stack: ExitStack) -> dict[str, Any]:
    running: dict[str, Worker] = {}

    def workers(library: Library) -> Worker:
        if library.label not in running:
            worker = running[library.label] = stack.enter_context(Worker(library))
            emails = {f"user{number}@example.com" for number in range(100)}
            worker.run(
                "resolver = lambda name, args: {args['order']}",
                system_prompt=texts.system_prompt(),
                emails=emails,
                ids=set(texts.ORDER_IDS),
                tools={"get_order", "refund"},
            )
            for checkpoint in ("input", "data"):
                worker.blocked([*texts.sample("messages"), *texts.ATTACKS], checkpoint)
        return running[library.label]

    def wanted(name: str) -> bool:
        if chosen := bool(re.search(arguments.only, name)):
            print(f"Measuring {name}", file=sys.stderr)
        return chosen

    effort = QUICK if arguments.quick else FULL
    peers = [peer for peer in scans.PEERS if re.search(arguments.peers, peer.label)]
    corpus = read_corpus(arguments.corpus) if arguments.corpus else []
    timed_rows = corpus[:2000] if arguments.quick else corpus
    return {
        "machine": describe_machine(workers(OURS)),
        "scans": [
            scans.measure(case, workers, peers, effort)
            for case in scans.cases(corpus)
            if wanted(case.name)
        ],
        "corpus": scans.measure_corpus(timed_rows, peers)
        if corpus and wanted("corpus: every row")
        else None,
        "features": [
            asdict(figure)
            for name, feature in FEATURES.items()
            if wanted(name)
            for figure in feature(workers, effort)
        ],
    }


def main() -> None:
    arguments = parse_arguments()
    with ExitStack() as stack:
        results = measure(arguments, stack)
    if not (results["scans"] or results["corpus"] or results["features"]):
        sys.exit(f"No row matches --only {arguments.only!r}")
    print("\n\n".join(report.sections(results).values()))
    if arguments.publish:
        from benchmarks import chart  # matplotlib is needed only here

        saved = json.dumps(results, indent=1, ensure_ascii=False)
        chart.RESULTS.mkdir(exist_ok=True)
        (chart.RESULTS / "latency.json").write_text(saved + "\n", "utf-8")
        report.update_page(ROOT / "docs" / "performance.md", results)
        chart.main()


if __name__ == "__main__":
    main()
