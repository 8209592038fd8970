"""Load the service with mixed requests, a tenth malformed; check its answers and memory (Linux)."""

import argparse
import json
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks.robustness.hostile_texts import examples
from benchmarks.service import Exchange, post, request, running
from benchmarks.texts import ordinary
from firewall_sdk import Firewall

ROUNDS = 10

Case = tuple[bytes, Callable[[int, bytes], bool]]

MALFORMED = [
    request("POST", path, body)
    for path in ("/v1/check", "/v1/conversation", "/beta/litellm_basic_guardrail_api")
    for body in (
        b"",
        b'{"checkpoint": "input", "value": "cut sho',
        b'{"checkpoint": "input", "value": "\xff"}',
        b'{"checkpoint": "data", "value": NaN}',
        b'{"checkpoint": "input", "value": 7}',
        b'{"messages": [{"type": "unheard of"}]}',
        b'{"messages": [{"role": "user", "content": "Hi"}], "state": {"version": 1}}',
        b"[" * 200 + b"]" * 200,
        b"[" * 5000,
    )
]


def is_refused(status: int, body: bytes) -> bool:
    return 400 <= status < 500 and bool(json.loads(body)["detail"])


def agrees(expected: list[Any], status: int, body: bytes) -> bool:
    answer = json.loads(body)
    return status == 200 and [
        (each["action"], each["rule_id"], each["value"])
        for each in answer.get("decisions", [answer])
    ] == [(each.action, each.rule_id, each.value) for each in expected]


def well_formed() -> Iterator[Case]:
    """Each with the library's own decisions."""
    new = Firewall(tools="auto", audit_log=False).conversation
    for text in examples("must_match") + examples("must_not_match") + ordinary("prose", 1024):
        for checkpoint, decision in (
            ("input", new().user_message(text)),
            ("data", new().context(text)),
            ("output", new().reply(text)),
        ):
            yield post("/v1/check", checkpoint=checkpoint, value=text), partial(agrees, [decision])
        call = {"type": "tool_use", "id": "c2", "name": "send", "input": {"to": "a@x.example"}}
        messages = [
            {"role": "user", "content": "Answer my mail."},
            {"role": "tool", "tool_call_id": "c1", "content": text},
            {"role": "assistant", "content": [call]},
        ]
        decisions = new().add_messages(messages)
        yield post("/v1/conversation", messages=messages, start=0), partial(agrees, decisions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument(
        "--most-growth", type=int, default=8, help="in MB; a short run is still compiling patterns"
    )
    options = parser.parse_args()
    share = options.requests // ROUNDS
    known, resident = list(well_formed()), []
    statuses: Counter[int] = Counter()
    outcomes: Counter[bool] = Counter()

    def note(is_right: Callable[[int, bytes], bool], status: int, body: bytes) -> None:
        statuses[status] += 1
        outcomes[is_right(status, body)] += 1

    def exchanges() -> Iterator[Exchange]:
        for count in range(share):
            case = random.choice(known) if count % 10 else (random.choice(MALFORMED), is_refused)
            yield case[0], partial(note, case[1])

    with running() as service:
        for _ in range(ROUNDS):
            service.load(exchanges())
            resident.append(service.resident_bytes())
            print(
                f"{outcomes.total():>9,} answers  {outcomes[False]} wrong  "
                f"{resident[-1] / 2**20:.1f} MB  {dict(sorted(statuses.items()))}"
            )
    growth = resident[-1] - resident[ROUNDS // 2 - 1]
    if outcomes[True] != share * ROUNDS or growth > options.most_growth << 20:
        sys.exit(
            f"{outcomes[False]} wrong answers; memory grew by {growth >> 20} MB in the second half"
        )


if __name__ == "__main__":
    main()
