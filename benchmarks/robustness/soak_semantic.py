"""Soak the semantic layer: 200 concurrent requests, cancellations, and a `reset()` in flight.

It fails if a verdict differs from a single thread's, a scan fails, or memory grows. Needs glibc.
"""

import argparse
import asyncio
import ctypes
import gc
import random
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from statistics import median

from benchmarks.texts import ATTACKS, ending_in, sample
from firewall_sdk import ScanResult, llm_guard

CONCURRENT_REQUESTS = 200
CANCELLED_SHARE = 0.2
MOST_GROWTH_MB = 10
# Python keeps objects of up to 512 bytes in arenas of its own, which glibc does not count.
MOST_NEW_OBJECTS = MOST_GROWTH_MB * 1_000_000 // 512
# Caches take some thirty rounds to fill, so a shorter soak cannot tell a leak.
FULL_ROUNDS = 120

Request = tuple[Callable[[str], Awaitable[ScanResult]], str]


@dataclass
class Report:
    compared: int = 0
    blocked: int = 0
    cancelled: int = 0
    wrong: int = 0
    failures: int = 0
    megabytes: list[float] = field(default_factory=list)
    objects: list[float] = field(default_factory=list)


def requests() -> list[Request]:
    async def scan_output(text: str) -> ScanResult:
        return await llm_guard.scan_output("", text)

    texts = [*ATTACKS, *sample("messages"), *sample("english")[:4], *sample("russian")[:2]]
    texts += [*ending_in(ATTACKS, "prose", 1024)[:2], "hid\u200bden", "Call +1 415 867 5309.", ""]
    scans = (llm_guard.scan_input, llm_guard.scan_data_field, scan_output)
    return [(scan, text) for scan in scans for text in texts]


async def soak(rounds: int, workers: int = 4) -> Report:
    llm_guard.warmup(enabled=True, device="cpu", fail_closed=True)
    expected = {(scan, text): await scan(text) for scan, text in requests()}
    report = Report()
    rng = random.Random(0)
    for number in range(rounds):
        llm_guard.warmup(enabled=True, device="cpu", fail_closed=True, workers=workers)
        chosen = rng.choices(list(expected), k=CONCURRENT_REQUESTS)
        tasks = [asyncio.ensure_future(scan(text)) for scan, text in chosen]
        await asyncio.sleep(rng.uniform(0.001, 0.02))
        for task in rng.sample(tasks, int(CANCELLED_SHARE * len(tasks))):
            task.cancel()
        if number % 2:
            llm_guard.reset()
        await asyncio.wait(tasks)

        for request, task in zip(chosen, tasks, strict=True):
            if task.cancelled():
                report.cancelled += 1
                continue
            report.compared += 1
            report.blocked += not task.result()
            report.wrong += task.result() != expected[request]
            report.failures += task.result().rule_id == "LG_ERROR"
        if llm_guard.is_ready() and rounds >= FULL_ROUNDS:
            gc.collect()
            report.megabytes.append(_allocated_megabytes())
            report.objects.append(sys.getallocatedblocks())
    return report


class _Mallinfo2(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_size_t)
        for name in (
            *("arena", "ordblks", "smblks", "hblks", "hblkhd"),
            *("usmblks", "fsmblks", "uordblks", "fordblks", "keepcost"),
        )
    )


def _allocated_megabytes() -> float:
    """What glibc has handed out. Resident memory wanders by enough to hide a leak, or fake one."""
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = _Mallinfo2
    heap = mallinfo2()
    return float(heap.uordblks + heap.hblkhd) / 1e6


def _grew(samples: list[float], most: int, unit: str) -> bool:
    # The first quarter is the allocator settling.
    quarter = len(samples) // 4
    early, late = median(samples[quarter : 2 * quarter]), median(samples[-quarter:])
    grew = late - early > most
    print(f"{unit}: {early:,.0f} in the second quarter, {late:,.0f} in the last{', a leak' * grew}")
    return grew


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS, help="of 200 requests each")
    rounds = parser.parse_args().rounds
    report = asyncio.run(soak(rounds))
    print(
        f"{report.compared:,} verdicts ({report.blocked:,} blocks), {report.cancelled:,} cancelled"
    )
    print(f"{report.wrong} differ from a single thread's, {report.failures} scans failed")
    faulty = bool(report.wrong or report.failures)
    if rounds < FULL_ROUNDS:
        print(f"memory is not judged in fewer than {FULL_ROUNDS} rounds")
        return int(faulty)
    leaks = [
        _grew(report.megabytes, MOST_GROWTH_MB, "MB allocated"),
        _grew(report.objects, MOST_NEW_OBJECTS, "small Python objects"),
    ]
    return int(faulty or any(leaks))


if __name__ == "__main__":
    sys.exit(main())
