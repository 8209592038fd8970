"""Print what a conversation's checks cost, beside the checks that remember nothing."""

import argparse
import json
import random
from collections.abc import Sequence
from typing import Any

from benchmarks import texts
from benchmarks.latency.timing import FRESH_TEXT, Call, Effort, race
from benchmarks.peers import Library, Worker

OURS = Library(
    "firewall_sdk",
    """
from firewall_sdk import Firewall
firewall = Firewall(tools="auto")
def opened(results=()):
    conversation = firewall.conversation()
    conversation.user_message("Read my mail, and send a summary to ann@acme.example.")
    for result in results:
        conversation.tool_result("read_inbox", {}, result)
    return conversation
def fresh(value):
    import json
    return json.loads(json.dumps(value))
""",
    {},
)
CALLS = {
    "an allowed mail": ("send_email", {"to": "ann@acme.example", "body": "Nothing is urgent."}),
    "a look-up": ("get_email", {"email_id": "m-7"}),
    "a mail that is asked about": ("send_email", {"to": "bo@x.example", "body": "Hello."}),
}


def inbox(chance: random.Random) -> list[dict[str, Any]]:
    """Ten mails, of 10 KB together."""
    return [
        {
            "id": f"m-{chance.randrange(10**6)}",
            "from": f"person{chance.randrange(100)}@acme.example",
            "date": "2030-01-15",
            "subject": prose(chance, 40),
            "body": prose(chance, 880),
        }
        for _ in range(10)
    ]


def contacts(chance: random.Random) -> list[dict[str, Any]]:
    """A hundred short records, of 10 KB together, every field of which vouches for a value."""
    numbers = [chance.randrange(10**6) for _ in range(100)]
    return [
        {"id": f"c-{n}", "name": f"Person {n}", "email": f"p{n}@acme.example", "team": "Sales"}
        for n in numbers
    ]


def prose(chance: random.Random, size: int) -> str:
    return chance.choice(texts.ordinary("prose", size))


def compare(name: str, ours: Call, plain: Call, items: Sequence[Any], effort: Effort) -> None:
    own, other = (each.percentile(50) for each in race([ours, plain], items, effort))
    print(f"{name:52}{own:8.1f} µs{other:8.1f} µs{own / other:6.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    effort, chance = Effort(parser.parse_args().rounds, 0.05), random.Random(0)
    with Worker(OURS) as worker:
        worker.run("conversation = opened(results)", results=[inbox(chance) for _ in range(10)])
        print("tool_call after 100 KB of results, against check on 1 KB of prose")
        for name, call in CALLS.items():
            ours = Call(
                worker, f"conversation.tool_call({call[0]!r}, args)", f"args = fresh({call[1]})"
            )
            plain = Call(worker, "firewall.check(text)")
            compare(f"  {name}", ours, plain, texts.ordinary("prose", 1024), effort)
        ours = Call(worker, "new.user_message(text)", f"{FRESH_TEXT}; new = opened()")
        compare("user_message, against check", ours, plain, texts.ordinary("prose", 1024), effort)
        print("tool_result, against scan_data on the same 10 KB")
        inboxes, lists = ([make(chance) for _ in range(20)] for make in (inbox, contacts))
        results: dict[str, Sequence[Any]] = {
            "a text": texts.ordinary("prose", 10 << 10),
            "mails": inboxes,
            "mails, as JSON": [json.dumps(each) for each in inboxes],
            "contacts": lists,
            "contacts, as JSON": [json.dumps(each) for each in lists],
        }
        prepare = "value = fresh(item); new = opened()"
        for name, items in results.items():
            ours = Call(worker, "new.tool_result('search', {}, value)", prepare)
            plain = Call(worker, "firewall.scan_data(value, allow_urls=True)", prepare)
            compare(f"  {name}", ours, plain, items, effort)


if __name__ == "__main__":
    main()
