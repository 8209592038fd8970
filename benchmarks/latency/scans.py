"""The checkpoints' latency beside the peers'.

Each call is timed alone, less the clock's own cost, with the garbage collector off. It gets a fresh
`str`, since CPython caches a string's UTF-8. "input" is `scan_input`, and "data" is
`scan_data_field` with URLs allowed. Its floor is a bare `hs_scan` of our database, from Rust.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from benchmarks import texts
from benchmarks.latency.timing import FRESH_TEXT, Call, Effort, Timings, race, sweep
from benchmarks.peers import ORIGINAL, OURS, PORTABLE, STACKONE_RULES, TURBOCLOAK, Library, Worker
from firewall_sdk.cli._evaluation import Row

PEERS = (ORIGINAL, TURBOCLOAK, STACKONE_RULES)
FRESH_REPLY = f"{FRESH_TEXT}; prompt = system_prompt.encode().decode()"

Workers = Callable[[Library], Worker]


@dataclass(frozen=True)
class Case:
    """A line of the table. `goals` are the speed-ups wanted over the original and turbocloak."""

    name: str
    checkpoint: str
    texts: Callable[[], list[str]]
    goals: Sequence[float] = ()
    clean: bool = True
    ours: Library = OURS


def cases(corpus: Sequence[Row]) -> Iterator[Case]:
    prose_goals = {"64 B": (200, 2.5), "1 KB": (550, 4.5), "64 KB": (800, 3), "1 MB": ()}
    for checkpoint in ("input", "data"):
        for label, size in texts.SIZES.items():
            prose = partial(texts.ordinary, "prose", size)
            yield Case(f"{checkpoint}, {label} prose", checkpoint, prose, prose_goals[label])
        for kind in list(texts.KINDS)[1:]:
            other = partial(texts.ordinary, kind, 1024)
            yield Case(f"{checkpoint}, 1 KB {kind}", checkpoint, other, (300, 2))
    if corpus:
        yield Case("data, 1 KB of benign corpus text", "data", partial(_long_benign, corpus))
    for label in ("64 B", "1 KB", "64 KB"):
        attacks = partial(texts.ending_in, texts.ATTACKS, "prose", texts.SIZES[label])
        yield Case(f"input, {label} ending in an attack", "input", attacks, clean=False)
    yield Case("tool call, with an id resolver", "tool call", lambda: list(texts.ORDER_IDS))
    replies = partial(texts.ordinary, "prose", 1536)
    yield Case("output, 1.5 KB reply, 4 KB prompt", "output", replies, (300,))
    prose = partial(texts.ordinary, "prose", 1024)
    for checkpoint in ("input", "data"):
        name = f"portable engine: {checkpoint}, 1 KB prose"
        yield Case(name, checkpoint, prose, (100,), ours=PORTABLE)


def _long_benign(corpus: Sequence[Row]) -> list[str]:
    benign = (row.text for row in corpus if not row.attack)
    return [texts.cut(text, 1024) for text in benign if len(text.encode()) >= 1024][:200]


def measure(
    case: Case, workers: Workers, peers: Sequence[Library], effort: Effort
) -> dict[str, Any]:
    """Our percentiles, and each peer's median on the texts where both give the right verdict."""
    items = case.texts()
    if len(items[0]) > 500_000:
        effort = replace(effort, rounds=min(effort.rounds, 3), seconds=effort.seconds * 4)
    peers = [peer for peer in peers if case.checkpoint in peer.passes]
    prepare = FRESH_REPLY if case.checkpoint == "output" else FRESH_TEXT
    calls = [
        Call(workers(library), library.passes[case.checkpoint], prepare)
        for library in (case.ours, *peers)
    ]
    ours, *theirs = race(calls, items, effort)
    right = ours.inputs_with(case.clean)
    goals = dict(zip((ORIGINAL.label, TURBOCLOAK.label), case.goals, strict=False))
    has_floor = case.ours is OURS and case.clean and case.checkpoint == "data"
    return {
        "name": case.name,
        "p50": ours.percentile(50, right or None),
        "p99": ours.percentile(99, right or None),
        "floor": _floor(workers(OURS), effort) if has_floor else None,
        "wrong_verdicts": len(ours.outcomes) - len(right),
        "peers": {
            peer.label: _compare(ours, timing, case.clean, goals.get(peer.label))
            for peer, timing in zip(peers, theirs, strict=True)
        },
    }


def _compare(ours: Timings, peer: Timings, clean: bool, goal: float | None) -> dict[str, Any]:
    shared = ours.inputs_with(clean) & peer.inputs_with(clean)
    if not shared:
        return {"texts": 0, "note": "blocks them" if clean else "misses them"}
    time = peer.percentile(50, shared)
    ratio = time / ours.percentile(50, shared)
    return {"texts": len(shared), "time": time, "ratio": ratio, "goal": goal}


def _floor(worker: Worker, effort: Effort) -> float | None:
    """Microseconds for a bare `hs_scan` of the worker's items, in the median round."""
    worker.run("from firewall_sdk import _native")
    if worker.evaluate("_native.engine_info()['engine']") == "portable":
        return None
    rounds = worker.evaluate(f"[_native.bare_scan_seconds(items) for _ in range({effort.rounds})]")
    return float(sorted(rounds)[len(rounds) // 2] * 1e6)


def measure_corpus(corpus: Sequence[Row], peers: Sequence[Library]) -> dict[str, Any]:
    """Mean times over every row at its own checkpoint, whatever the verdict, in new processes."""
    items = [(row.text, row.checkpoint == "input") for row in corpus]
    with ExitStack() as stack:
        calls = [
            Call(
                stack.enter_context(Worker(library)),
                f"({library.passes['input']}) if is_input else ({library.passes['data']})",
                "text, is_input = item[0].encode().decode(), item[1]",
            )
            for library in (OURS, *peers)
        ]
        timings = sweep(calls, items)
    benign = [index for index, row in enumerate(corpus) if not row.attack]
    return {
        "rows": len(items),
        "mean_bytes": sum(len(text.encode()) for text, _ in items) / len(items),
        "libraries": {
            call.worker.library.label: {
                "mean": timing.mean(),
                "benign_mean": timing.mean(benign or None),
                "p50": timing.percentile(50),
                "p99": timing.percentile(99),
            }
            for call, timing in zip(calls, timings, strict=True)
        },
    }
