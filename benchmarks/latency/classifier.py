"""Print the classifier's time on real text, beside that of another release in the same run."""

import argparse
import statistics
from contextlib import ExitStack
from pathlib import Path

from benchmarks.peers import Library, Worker
from firewall_sdk.cli._evaluation import Row, load_rows, sample_rows

_PAGE_SIZES = range(80_000, 120_000)
_SETUP = """
import time
from firewall_sdk import llm_guard
llm_guard.warmup(enabled=True, device="cpu")
assert llm_guard.is_ready()
from firewall_sdk import Firewall
def seconds(text, checkpoint):
    # A new firewall shares the loaded model, but has an empty cache.
    firewall = Firewall(
        semantic={"device": "cpu", **options}, allow_data_urls=True, max_input_length=10**6,
        audit_log=False, disabled_rules=["LG_DATA_SECRETS"],
    )
    check = firewall.check if checkpoint == "input" else firewall.check_data
    started = time.process_time()
    check(text)
    return time.process_time() - started
"""


def mean_times(workers: list[Worker], rows: list[Row]) -> list[float]:
    """The mean CPU time of each library in milliseconds. They take turns row by row."""
    times = [
        [worker.evaluate(f"seconds({row.text!r}, {row.checkpoint!r})") for worker in workers]
        for row in rows
    ]
    return [1000 * statistics.fmean(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", type=Path, help="the folder of models.collect_documents")
    parser.add_argument("corpora", type=Path, nargs="+", help="folders with *.test.jsonl")
    parser.add_argument("--against", type=Path, help="a folder with another firewall_sdk in it")
    parser.add_argument("--rows", type=int, default=250, help="of each source")
    parser.add_argument("--pages", type=int, default=5, help="of each site")
    options = parser.parse_args()

    rows = (row for folder in options.corpora for row in load_rows(folder, "test"))
    benign = sample_rows((row for row in rows if not row.attack), options.rows)
    documents = load_rows(options.documents, "test")
    pages = [r for r in documents if r.source.startswith("html") and len(r.text) in _PAGE_SIZES]
    pages = sample_rows(pages, options.pages)
    libraries = [
        Library("default", f"options = {{}}{_SETUP}", {}),
        Library("`thorough`", f"options = {{'thorough': True}}{_SETUP}", {}),
    ]
    if options.against:
        path = {"PYTHONPATH": str(options.against)}
        libraries.append(Library("the other release", libraries[0].setup, {}, variables=path))
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(library)) for library in libraries]
        columns = [mean_times(workers, texts) for texts in (benign, pages)]

    print(f"| Mean time | {len(benign)} benign rows | {len(pages)} HTML pages of about 100 KB |")
    print("| --- | ---: | ---: |")
    for place, library in enumerate(libraries):
        cells = (f"{times[place]:,.2f} ms ({times[place] / times[0]:.1f}×)" for times in columns)
        print(f"| {library.label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
