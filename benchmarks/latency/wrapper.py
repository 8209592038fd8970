"""The time that `firewall-sdk mcp` adds to a call, over a program that only copies the lines."""

import argparse
import json
import random
import statistics
import subprocess
import sys
from contextlib import ExitStack
from tempfile import NamedTemporaryFile
from time import perf_counter
from typing import Any

from benchmarks import texts

SIZE = 1024

_SERVER = """
import json, sys
results = open(sys.argv[1]).read().splitlines()
for line in sys.stdin:
    request = json.loads(line)
    is_call = request["method"] == "tools/call"
    result = results[request["id"]] if is_call else '{"tools": [{"name": "get_note"}]}'
    print('{"jsonrpc":"2.0","id":%s,"result":%s}' % (json.dumps(request["id"]), result), flush=True)
"""
_PASS_THROUGH = """
import os, subprocess, sys, threading
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
def copy(source, target):
    while data := os.read(source, 65536):
        os.write(target, data)
threading.Thread(target=copy, args=(server.stdout.fileno(), 1), daemon=True).start()
copy(0, server.stdin.fileno())
"""
_FRONTS = (
    [sys.executable, "-c", _PASS_THROUGH],
    [sys.executable, "-m", "firewall_sdk", "mcp", "--"],
)


def results(kind: str, count: int) -> list[dict[str, Any]]:
    """No two are the same, so that nothing is gained by remembering one."""
    rng, prose, made = random.Random(0), texts.ordinary("prose", SIZE), []
    for index in range(count):
        if kind == "prose":
            text, rest = texts.cut(f"Note {index}. {prose[index % len(prose)]}", SIZE), {}
        else:
            record: dict[str, Any] = {"items": []}
            while len(text := json.dumps(record)) < SIZE:
                record["items"].append(texts.record(rng))
            rest = {"structuredContent": record}
        made.append({"content": [{"type": "text", "text": text}], **rest})
    return made


def timed_call(front: "subprocess.Popen[bytes]", index: int, expected: object) -> float:
    params = {"name": "get_note", "arguments": {"query": f"note {index}"}}
    call = {"jsonrpc": "2.0", "id": index, "method": "tools/call", "params": params}
    line = json.dumps(call).encode() + b"\n"
    assert front.stdin is not None and front.stdout is not None
    start = perf_counter()
    front.stdin.write(line)
    front.stdin.flush()
    answer = front.stdout.readline()
    seconds = perf_counter() - start
    if json.loads(answer).get("result") != expected:
        sys.exit(f"Call {index} did not pass unchanged: {answer[:200]!r}")
    return seconds


def medians(answers: list[dict[str, Any]]) -> list[float]:
    """In milliseconds. The two take turns, call by call."""
    with ExitStack() as stack:
        file = stack.enter_context(NamedTemporaryFile("w"))
        print(*map(json.dumps, answers), sep="\n", file=file, flush=True)
        server, pipe = [sys.executable, "-c", _SERVER, file.name], subprocess.PIPE
        fronts = [
            stack.enter_context(subprocess.Popen(front + server, stdin=pipe, stdout=pipe))
            for front in _FRONTS
        ]
        turns = [[timed_call(front, *call) for front in fronts] for call in enumerate(answers)]
    return [statistics.median(seconds) * 1000 for seconds in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=2000)
    calls = parser.parse_args().calls
    print("| Result of 1 KB | Pass-through, ms | Wrapper, ms | Added, ms |")
    print("| --- | --- | --- | --- |")
    for kind in ("prose", "records"):
        plain, wrapped = medians(results(kind, calls))
        print(f"| {kind} | {plain:.2f} | {wrapped:.2f} | {wrapped - plain:.2f} |")


if __name__ == "__main__":
    main()
