"""What the client, streams, own rules, batches and start-up cost."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import texts
from benchmarks.latency.scans import FRESH_REPLY, Workers
from benchmarks.latency.timing import Call, Effort, Timings, race
from benchmarks.peers import ORIGINAL, OURS

_START_UP = """
import time
def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) * 1024
before, started = resident("VmRSS"), time.perf_counter()
import firewall_sdk
firewall_sdk.scan_input("Where is my order?", max_input_length=8000)
print([time.perf_counter() - started, resident("VmHWM") - before])
"""
_THREADS = """
import sys, threading
from benchmarks.robustness.hostile_texts import examples
from benchmarks.robustness.worst_case import memory
from firewall_sdk import Firewall
fw, count = Firewall(), int(sys.argv[1])
text = "\\n".join(examples("must_match") + examples("must_not_match"))
# These are long enough to give up the GIL, so that the threads really overlap.
parts = [text[start : start + 20_000] for start in range(0, len(text), 20_000)]
barrier = threading.Barrier(count, lambda: print(memory("VmRSS")))
def scan():
    for part in parts * (80 // count):
        fw.findings(part, "data")
    barrier.wait()
for _ in range(count):
    threading.Thread(target=scan).start()
"""
_STREAMS = """
from firewall_sdk import Firewall
fw = Firewall(allowed_hosts=hosts)
def streamed(chunks):
    stream = fw.stream_output(system_prompt=system_prompt, all_user_emails=emails)
    for chunk in chunks:
        stream.feed(chunk)
    stream.close()
    return stream.result
def held_back(chunks):
    stream = fw.stream_output(system_prompt=system_prompt, all_user_emails=emails)
    held = 0
    return [held := held + len(chunk) - len(stream.feed(chunk)) for chunk in chunks]
"""


@dataclass(frozen=True)
class Figure:
    """One measured value, with the bound that it should keep."""

    name: str
    value: float
    unit: str
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None


def _all_clean(timings: list[Timings]) -> list[float]:
    """Median microseconds of each, on the inputs that all of them let through."""
    shared = set.intersection(*(timing.inputs_with(True) for timing in timings))
    if not shared:
        raise RuntimeError("every input was blocked, so there is nothing to compare")
    return [timing.percentile(50, shared) for timing in timings]


def client(workers: Workers, effort: Effort) -> Iterator[Figure]:
    ours = workers(OURS)
    ours.run(
        "from firewall_sdk import Firewall\n"
        "arguments = {'order': min(ids)}\n"
        "fw = Firewall(allowed_tools=tools, id_resolver=resolver)"
    )
    pairs = {
        "scan_input": ("(text)", "scan_input(text, max_input_length=8000)"),
        "scan_data": ("(text)", "scan_data_field(text)"),
        "scan_tool_call": (
            "('refund', arguments, allowed_ids=ids)",
            "scan_tool_call('refund', arguments, ids, allowed_tools=tools, id_resolver=resolver)",
        ),
        "scan_output": ("(text, system_prompt=prompt)", "scan_output(text, prompt)"),
    }
    for name, (arguments, function) in pairs.items():
        calls = [Call(ours, call, FRESH_REPLY) for call in (f"fw.{name}{arguments}", function)]
        method, bare = _all_clean(race(calls, texts.ordinary("prose", 64), effort))
        detail = f"{method:.2f} µs against {bare:.2f} µs"
        yield Figure(f"`Firewall.{name}` over its function", method - bare, "µs", detail, 0.5)


def structured_data(workers: Workers, effort: Effort) -> Iterator[Figure]:
    ours, original = workers(OURS), workers(ORIGINAL)
    ours.run("import json; from firewall_sdk import Firewall; fw = Firewall()")
    original.run("import json")
    calls = [
        Call(ours, "fw.scan_data(result)", "result = json.loads(item)"),
        Call(
            original,
            "all([scan_data_field(value).clean for value in values])",
            "values = [value for record in json.loads(item) for value in record.values()]",
        ),
    ]
    whole, by_field = _all_clean(race(calls, texts.tool_results(), effort))
    yield Figure(
        "`scan_data` on 1,000 fields, against the original field by field",
        by_field / whole,
        "×",
        f"{whole:,.0f} µs with the keys, against {by_field:,.0f} µs without",
        at_least=200,
    )


def stream(workers: Workers, effort: Effort) -> Iterator[Figure]:
    ours = workers(OURS)
    replies = [texts.tokens(reply) for reply in texts.ordinary("prose", 1536)]
    chunks = statistics.fmean(map(len, replies))
    call = Call(ours, "streamed(chunks)", "chunks = [chunk.encode().decode() for chunk in item]")
    for name, hosts in (("Stream", None), ("Stream with `allowed_hosts`", ["example.com"])):
        ours.run(_STREAMS, hosts=hosts)
        [reply] = _all_clean(race([call], replies, effort))
        detail = f"{chunks:.0f} chunks a reply, with opening and closing; 4 KB prompt"
        yield Figure(f"{name}, each token-sized chunk", reply / chunks, "µs", detail, 2)
        held = ours.evaluate("[held for chunks in items for held in held_back(chunks)]")
        detail = f"at most {max(held)}"
        yield Figure(f"{name}, mean hold-back", statistics.fmean(held), "characters", detail, 32)


def own_rules(workers: Workers, effort: Effort) -> Iterator[Figure]:
    ours = workers(OURS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "own.toml")
        path.write_text(texts.user_rules(1000), "utf-8")
        ours.run(
            "import time; from firewall_sdk import Firewall\n"
            "started = time.perf_counter()\n"
            "extended = Firewall(rules=[path])\n"
            "load_seconds, fw = time.perf_counter() - started, Firewall()",
            path=str(path),
        )
    calls = [Call(ours, "extended.scan_input(text)"), Call(ours, "fw.scan_input(text)")]
    extended, plain = _all_clean(race(calls, texts.ordinary("prose", 1024), effort))
    load = ours.evaluate("load_seconds")
    detail = f"{extended:.2f} µs against {plain:.2f} µs; they load in {load:.1f} s"
    yield Figure("Time of a 1 KB scan with 1,000 own rules", extended / plain, "×", detail, 2)


def batch(workers: Workers, effort: Effort) -> Iterator[Figure]:
    ours = workers(OURS)
    ours.run("import os; from firewall_sdk import Firewall; fw = Firewall()")
    cores = ours.evaluate("sorted(os.sched_getaffinity(0))") if sys.platform == "linux" else []
    if len(cores) < 2:
        print("scan_many is not measured: that takes Linux and two cores", file=sys.stderr)
        return
    fresh = "batch = [text.encode().decode() for text in item * 100]"
    calls = [
        Call(ours, "fw.scan_many(batch)", f"os.sched_setaffinity(0, {cores[:count]}); {fresh}")
        for count in (1, 2)
    ]
    one, two = _all_clean(race(calls, [texts.ordinary("prose", 1024)], effort))
    ours.run(f"os.sched_setaffinity(0, {cores})")
    detail = f"20,000 texts of 1 KB in {two / 1000:.1f} ms against {one / 1000:.1f} ms"
    yield Figure("`scan_many` on two cores, against one", one / two, "×", detail, at_least=1.7)


def start_up(workers: Workers, effort: Effort) -> Iterator[Figure]:
    if sys.platform != "linux":
        print("Start-up is not measured: that takes Linux", file=sys.stderr)
        return
    command = [*OURS.command(), "-c", _START_UP]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(effort.rounds)]
    seconds, memory = (statistics.median(column) for column in zip(*runs, strict=True))
    yield Figure("Import and first scan, time", seconds * 1000, "ms", "in a new process", 50)
    yield Figure("Import and first scan, memory", memory / 1e6, "MB", "peak resident, added", 30)


def threads(workers: Workers, effort: Effort) -> Iterator[Figure]:
    if sys.platform != "linux":
        print("The memory of threads is not measured: that takes Linux", file=sys.stderr)
        return
    command, root = [sys.executable, "-c", _THREADS], Path(__file__).parents[2]
    one, eight = (int(subprocess.check_output([*command, n], cwd=root)) / 1e6 for n in "18")
    detail = f"{eight:.0f} MB with eight against {one:.0f} MB with one, on the rules' examples"
    yield Figure("Memory for each further scanning thread", (eight - one) / 7, "MB", detail, 5)


FEATURES: dict[str, Callable[[Workers, Effort], Iterator[Figure]]] = {
    "client": client,
    "scan_data": structured_data,
    "stream": stream,
    "own rules": own_rules,
    "scan_many": batch,
    "threads": threads,
    "start-up": start_up,
}
