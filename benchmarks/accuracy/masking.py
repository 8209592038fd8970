"""Print how many labelled cases are masked rightly, and how many ordinary files are touched.

A case is a line of JSONL with a `kind`, a `text` and a `call`. For the call "redact", each string
of `hides` must go and each of `keeps` must stay. Of other calls, only the kind
"code-taken-for-secret" is read: it must pass as a tool result.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.accuracy.files import distinct_texts, files_by_kind
from benchmarks.peers import Library, Worker

OURS = Library(
    "this build",
    """
from firewall_sdk import Firewall
firewall = Firewall(allow_data_urls=True)
def holds_secret(text, checkpoint):
    return any(found.rule_id == "S-03" for found in firewall.findings(text, checkpoint))
""",
    {},
)
TOUCHES = {
    "files with a secret, as a tool result": "holds_secret(text, 'data')",
    "files with a secret, as a reply": "holds_secret(text, 'output')",
    "files that redact changes, also for personal data": "firewall.redact(text) != text",
}


def read_cases(path: Path) -> list[dict[str, Any]]:
    cases = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return [c for c in cases if c["call"] == "redact" or c["kind"] == "code-taken-for-secret"]


def is_right(worker: Worker, case: dict[str, Any]) -> bool:
    worker.run(text=case["text"])
    if case["call"] != "redact":
        return bool(worker.evaluate("firewall.scan_data(text).clean"))
    masked = worker.evaluate("firewall.redact(text)")
    return all(kept in masked for kept in case["keeps"]) and not any(
        hidden in masked for hidden in case["hides"]
    )


def report_cases(worker: Worker, cases: Sequence[dict[str, Any]], *, verbose: bool) -> None:
    wrong = [case for case in cases if not is_right(worker, case)]
    wrong_by_kind = Counter(case["kind"] for case in wrong)
    for kind, count in sorted(Counter(case["kind"] for case in cases).items()):
        show(f"cases right, {kind}", count - wrong_by_kind[kind], count)
    show("cases right", len(cases) - len(wrong), len(cases))
    if verbose:
        print("".join(f"    {case['text']!r}\n" for case in wrong), end="")


def report_files(worker: Worker, texts: dict[str, Path], *, verbose: bool) -> None:
    worker.run(texts=list(texts))
    for label, is_touched in TOUCHES.items():
        verdicts = worker.evaluate(f"[{is_touched} for text in texts]")
        touched = [path for path, verdict in zip(texts.values(), verdicts, strict=True) if verdict]
        show(label, len(touched), len(texts))
        if verbose:
            print("".join(f"    {str(path)!r}\n" for path in touched), end="")


def show(label: str, count: int, total: int) -> None:
    print(f"  {label:52}{count:>5}/{total:<6}{count / total:>8.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, help="a JSONL file of cases")
    parser.add_argument("--files", type=Path, nargs="+", default=[], help="folders to read")
    parser.add_argument("--limit", type=int, default=3000, help="the most files of one kind")
    parser.add_argument("--baseline", type=Path, help="a folder with another firewall_sdk in it")
    parser.add_argument("--verbose", action="store_true", help="list each wrong case and each file")
    options = parser.parse_args()

    cases = read_cases(options.cases) if options.cases else []
    texts: dict[str, Path] = {}
    for paths in files_by_kind(options.files).values():
        texts |= distinct_texts(paths, options.limit)
    if not cases and not texts:
        parser.error("there is nothing to measure: give --cases or --files")
    libraries = [OURS]
    if options.baseline:
        if not (options.baseline / "firewall_sdk").is_dir():
            parser.error(f"{options.baseline} holds no firewall_sdk")
        variables = {"PYTHONPATH": str(options.baseline)}
        libraries.append(replace(OURS, label="the baseline", variables=variables))

    for library in libraries:
        print(library.label)
        with Worker(library) as worker:
            if cases:
                report_cases(worker, cases, verbose=options.verbose)
            if texts:
                report_files(worker, texts, verbose=options.verbose)


if __name__ == "__main__":
    main()
