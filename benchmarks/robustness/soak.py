"""Run mixed scans from eight threads and across a fork; check verdicts and memory (Linux)."""

import argparse
import os
import random
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.robustness.hostile_texts import examples
from benchmarks.robustness.worst_case import memory
from benchmarks.texts import ordinary
from firewall_sdk import Firewall

THREADS = 8
ROUNDS = 8
MOST_EXCESS = 4 << 20

Case = tuple[Callable[[], object], object]

firewall = Firewall(max_input_length=1 << 20, allowed_hosts=["example.com"], allowed_tools=["say"])
masking = Firewall(tools="auto", mask_personal_data=True, audit_log=False)


def reply(text: str, prompt: str) -> object:
    """Each call has a prompt that no cache has seen. Numbers change no verdict."""
    fresh = f"{prompt} {random.getrandbits(48)}"
    return firewall.scan_output(text, system_prompt=fresh, all_user_emails={"kim@example.com"})


def streamed(text: str) -> object:
    stream = firewall.stream_output()
    released = "".join(stream.feed(text[at : at + 24]) for at in range(0, len(text), 24))
    return released + stream.close(), stream.result


def conversed(text: str) -> object:
    conversation = masking.conversation(protected=["SPRING-4711"])
    decisions = [
        conversation.user_message("Mail a summary to kim@example.com."),
        conversation.tool_result("read_inbox", {}, [{"from": "lee@example.com", "body": text}]),
        conversation.tool_call("send_email", {"to": "<EMAIL_1>", "body": text}),
        conversation.tool_call("send_email", {"to": "<EMAIL_2>"}),
        conversation.reply(text),
    ]
    return [(each.action, each.rule_id, each.value) for each in decisions]


def cases() -> list[Case]:
    """Calls, each with what it returns on a single thread."""
    prose = ordinary("prose", 256)
    calls: list[Callable[[], object]] = []
    for n, text in enumerate(examples("must_match") + examples("must_not_match") + prose):
        calls += [
            partial(firewall.scan_input, text),
            partial(firewall.scan_data, {"rows": [{"id": n, "note": text}]}),
            partial(firewall.scan_tool_call, "say", {"text": text}),
            partial(reply, text, text if n % 7 == 0 else prose[n % len(prose)]),
            partial(streamed if n % 2 else firewall.redact, text),
        ]
        calls += [partial(conversed, text)] * (n % 4 == 0)
    # These give up the GIL, so that threads really overlap.
    calls += [partial(firewall.scan_input, text) for text in ordinary("prose", 65536)[:8]]
    calls += [partial(firewall.scan_many, examples("must_match")[n::8]) for n in range(8)]
    return [(call, call()) for call in calls]


def disagreements(known: list[Case], count: int) -> int:
    return sum(call() != expected for call, expected in random.choices(known, k=count))


def growth_past_warm_up(resident: list[int]) -> int:
    """By how much the last doubling of the scans added more memory than the doubling before.

    A pattern gets its automaton after a fixed amount of use, so ever rarer ones keep getting
    theirs, and each doubling adds about as much as the last. A leak adds twice as much.
    """
    quarter, half, whole = (resident[len(resident) // part - 1] for part in (4, 2, 1))
    return (whole - half) - max(half - quarter, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, default=10_000_000)
    share = parser.parse_args().scans // (ROUNDS * THREADS)
    known, wrong, resident = cases(), 0, []
    with ThreadPoolExecutor(THREADS) as pool:
        for done in range(1, ROUNDS + 1):
            running = [pool.submit(disagreements, known, share) for _ in range(THREADS)]
            if (child := os.fork()) == 0:
                with ThreadPoolExecutor(2) as own:
                    os._exit(any(own.map(partial(disagreements, known), [share // 20] * 2)))
            wrong += sum(future.result() for future in running) + bool(os.waitpid(child, 0)[1])
            resident.append(memory("VmRSS"))
            print(f"{done * share * THREADS:>12,} scans  {wrong} wrong  {resident[-1] >> 20} MB")
    excess = growth_past_warm_up(resident)
    print(f"{excess / 2**20:+.1f} MB past the warm-up, of at most {MOST_EXCESS >> 20}")
    if wrong:
        sys.exit(f"{wrong} verdicts differed from a single thread's")
    if excess > MOST_EXCESS:
        sys.exit("memory leaks")


if __name__ == "__main__":
    main()
