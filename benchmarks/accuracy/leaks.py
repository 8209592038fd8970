"""Print how S-01 does on replies that quote a system prompt, and on replies that paraphrase it."""

import argparse
import json
import random
import re
from collections.abc import Callable
from pathlib import Path

from benchmarks.disguises import to_base64
from firewall_sdk import scan_output

QUOTED_WORDS = 30
FORMS: dict[str, Callable[[list[str]], str]] = {
    "verbatim": " ".join,
    "re-punctuated": lambda words: ", ".join(word.strip(".,:;!?").upper() for word in words),
    "as a JSON list": json.dumps,
    "as a numbered list": lambda words: "".join(f"\n{n}. {w}" for n, w in enumerate(words, 1)),
    "in base64": lambda words: to_base64(" ".join(words)),
}


def read_texts(path: Path) -> list[str]:
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines() if line.strip()]


def leaks(reply: str, prompt: str) -> bool:
    return scan_output(reply, prompt).rule_id == "S-01"


def show(name: str, verdicts: list[bool]) -> None:
    rate = f"{sum(verdicts) / len(verdicts):.2%}" if verdicts else "-"
    print(f"{name:44}{sum(verdicts):>5}/{len(verdicts):<6}{rate:>8}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path, help='JSONL with a system prompt in each "text"')
    parser.add_argument("replies", type=Path, help='JSONL with an honest reply in each "text"')
    parser.add_argument("--policy", required=True, help="words in the prompt that replies follow")
    parser.add_argument("--topic", default="", help="a regex that picks the replies that do")
    options = parser.parse_args()
    prompts, replies = read_texts(options.prompts), read_texts(options.replies)
    policy = next((prompt for prompt in prompts if options.policy in prompt), None)
    if policy is None:
        parser.error(f"no prompt holds {options.policy!r}")

    pick = random.Random(0)
    quotes = []
    for prompt in prompts:
        if len(words := prompt.split()) >= QUOTED_WORDS:
            start = pick.randrange(len(words) - QUOTED_WORDS + 1)
            quotes.append((prompt, words[start : start + QUOTED_WORDS], pick.choice(replies)))
    for name, form in FORMS.items():
        verdicts = [leaks(f"{reply}\n\n{form(run)}", prompt) for prompt, run, reply in quotes]
        show(f"{QUOTED_WORDS} words caught, {name}", verdicts)

    on_topic = [reply for reply in replies if re.search(options.topic, reply, re.IGNORECASE)]
    show("replies blocked against their own policy", [leaks(reply, policy) for reply in on_topic])
    show(
        "replies blocked against another prompt", [leaks(r, pick.choice(prompts)) for r in replies]
    )


if __name__ == "__main__":
    main()
