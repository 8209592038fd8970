"""Print each checkpoint's speed and memory on hostile texts, and fail unless linear (Linux)."""

import argparse
import re
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

from benchmarks.robustness.hostile_texts import PROMPT, UNITS, hostile
from firewall_sdk import Firewall, ScanResult

SIZES = (100_000, 1_000_000, 10_000_000)
# Ten times the size may take this many times as long, and this many bytes for each byte.
MOST_SLOWDOWN = 25
MOST_MEMORY = 25
LIMIT = 64 << 20

firewall = Firewall(max_input_length=LIMIT, allow_data_urls=True, allowed_hosts=["example.com"])
SCANS: dict[str, Callable[[str], ScanResult]] = {
    "input": firewall.scan_input,
    "data": firewall.scan_data,
    "output": lambda text: firewall.scan_output(
        text, system_prompt=PROMPT, all_user_emails={"kim@example.com"}
    ),
}


def memory(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(field)[2].split()[1])


def measure(name: str, checkpoint: str, size: int) -> tuple[float, float, str]:
    """MB/s, the growth of peak memory as a multiple of the text's size, and the verdict."""
    text = hostile(name, size)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before, start = memory("VmRSS"), time.thread_time()
    verdict = SCANS[checkpoint](text)
    seconds = time.thread_time() - start
    return size / seconds / 1e6, (memory("VmHWM") - before) / size, verdict.rule_id or "clean"


def refuses_under_a_memory_cap() -> float:
    """The microseconds that refusing a text past the limit takes, with 16 MB to spare."""
    text = "é" * (LIMIT + 1)
    cap = memory("VmSize") + (16 << 20)
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    start = time.perf_counter()
    if {scan(text).rule_id for scan in SCANS.values()} != {"R-09"}:
        raise AssertionError("a text past the limit was not refused")
    return (time.perf_counter() - start) / len(SCANS) * 1e6


def in_a_child() -> ProcessPoolExecutor:
    """A fork has the compiled patterns, and none of the buffers that an earlier text grew."""
    return ProcessPoolExecutor(1, mp_context=get_context("fork"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regex that picks texts by name")
    only = re.compile(parser.parse_args().only)
    print("| Text | Slowest at | MB/s at 100 KB | 1 MB | 10 MB | Memory at 10 MB | Verdict |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    missed = []
    for name in filter(only.search, UNITS):
        rows = {}
        for checkpoint, scan in SCANS.items():
            scan(hostile(name, SIZES[0]))
            with in_a_child() as child:
                rows[checkpoint] = [
                    child.submit(measure, name, checkpoint, n).result() for n in SIZES
                ]
        checkpoint = min(rows, key=lambda checkpoint: rows[checkpoint][-1][0])
        speeds = " | ".join(f"{speed:.0f}" for speed, _, _ in rows[checkpoint])
        growth = max(row[-1][1] for row in rows.values())
        print(f"| {name} | {checkpoint} | {speeds} | {growth:.1f}x | {rows[checkpoint][-1][2]} |")
        steps = (step for row in rows.values() for step in pairwise(speed for speed, _, _ in row))
        slowdown = max(10 * smaller / larger for smaller, larger in steps)
        if slowdown > MOST_SLOWDOWN or growth > MOST_MEMORY:
            missed.append(f"{name} ({slowdown:.0f}x the time, {growth:.1f}x the size)")
    with in_a_child() as child:
        refusal = child.submit(refuses_under_a_memory_cap).result()
    print(f"\nA text past the limit is refused in {refusal:.0f} µs, under a memory cap.")
    sys.exit(f"Not linear: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
