"""`/v1/check` on 1 KB against `/healthz`, which does nothing, in turns and under the same load."""

import argparse
import statistics
import time
from itertools import cycle, islice

from benchmarks.service import Service, post, request, running
from benchmarks.texts import ordinary

EMPTY = "/healthz"


def expect_no_rule(status: int, body: bytes) -> None:
    if status != 200 or b'"rule_id":"' in body:
        raise RuntimeError(f"{status}: {body!r}")


def turn(service: Service, requests: list[bytes], count: int) -> tuple[float, float]:
    """Seconds for one request: by the clock, and of the service's CPU."""
    started, cpu = time.perf_counter(), service.cpu_seconds()
    service.load((each, expect_no_rule) for each in islice(cycle(requests), count))
    return (time.perf_counter() - started) / count, (service.cpu_seconds() - cpu) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--requests", type=int, default=5000, help="in one turn")
    options = parser.parse_args()
    texts = ordinary("prose", 1024)
    loads = {EMPTY: [request("GET", EMPTY, text.encode()) for text in texts]}
    for checkpoint in ("input", "data", "output"):
        loads[checkpoint] = [post("/v1/check", checkpoint=checkpoint, value=t) for t in texts]
    with running() as service:
        for requests in loads.values():
            turn(service, requests, len(requests))
        rounds = [
            {name: turn(service, requests, options.requests) for name, requests in loads.items()}
            for _ in range(options.rounds)
        ]
    print(f"{'':10}{'requests/s':>12}{'of empty':>10}{'CPU µs':>10}{'by CPU':>10}")
    for name in loads:
        clock, cpu = (statistics.median(each[name][at] for each in rounds) for at in (0, 1))
        by_clock, by_cpu = (
            statistics.median(each[EMPTY][at] / each[name][at] for each in rounds) for at in (0, 1)
        )
        print(f"{name:10}{1 / clock:12,.0f}{by_clock:10.0%}{cpu * 1e6:10.0f}{by_cpu:10.0%}")


if __name__ == "__main__":
    main()
