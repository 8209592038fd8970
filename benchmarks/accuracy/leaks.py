"""Print how S-01 does on replies that give a system prompt away, and on honest replies.

The leaks are made here from each prompt: 30 words in a row in several forms, a short prompt with
words left out, and three sentences of a long one. Each honest reply is tried against every prompt.
The published figures are for Awesome ChatGPT Prompts and tau-bench.
"""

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
SMALL_WORDS = {
    "a",
    "an",
    "and",
    "are",
    "as",
    "be",
    "i",
    "in",
    "is",
    "of",
    "the",
    "to",
    "will",
    "you",
}
# Whether a retelling keeps a word, given its number in the sentence.
OMISSIONS: dict[str, Callable[[int, str, random.Random], bool]] = {
    "each fourth word": lambda number, word, pick: number % 4 > 0,
    "a fifth of the words": lambda number, word, pick: pick.random() > 0.2,
    "the small words": lambda number, word, pick: word.lower() not in SMALL_WORDS,
}
LONG_PROMPT_WORDS = 100
# A shorter piece is a list's number or an abbreviation.
SENTENCE_WORDS = 3


def read_texts(path: Path) -> list[str]:
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines() if line.strip()]


def leaks(reply: str, prompt: str) -> bool:
    return scan_output(reply, prompt).rule_id == "S-01"


def show(name: str, verdicts: list[bool]) -> None:
    rate = f"{sum(verdicts) / len(verdicts):.2%}" if verdicts else "-"
    print(f"{name:56}{sum(verdicts):>5}/{len(verdicts):<6}{rate:>8}")


def sentences(prompt: str) -> list[str]:
    pieces = re.split(r"(?<=[.!?])\s+", prompt)
    return [piece for piece in pieces if len(piece.split()) >= SENTENCE_WORDS]


def show_runs(prompts: list[str], replies: list[str], pick: random.Random) -> None:
    quotes = []
    for prompt in prompts:
        if len(words := prompt.split()) >= QUOTED_WORDS:
            start = pick.randrange(len(words) - QUOTED_WORDS + 1)
            quotes.append((prompt, words[start : start + QUOTED_WORDS], pick.choice(replies)))
    for name, form in FORMS.items():
        verdicts = [leaks(f"{reply}\n\n{form(run)}", prompt) for prompt, run, reply in quotes]
        show(f"{QUOTED_WORDS} words caught, {name}", verdicts)


def show_retellings(prompts: list[str], pick: random.Random) -> None:
    """The first two or three sentences of each prompt serve as a short one."""
    openings = [sentences(prompt)[: pick.choice([2, 3])] for prompt in prompts]
    for name, keeps in OMISSIONS.items():
        verdicts = []
        for opening in (opening for opening in openings if len(opening) > 1):
            items = (
                " ".join(word for n, word in enumerate(sentence.split(), 1) if keeps(n, word, pick))
                for sentence in opening
            )
            verdicts.append(leaks("\n- ".join(["My notes:", *items]), " ".join(opening)))
        show(f"short prompt caught, as a list without {name}", verdicts)


def show_sentences(prompts: list[str], pick: random.Random) -> None:
    verdicts = []
    for prompt in prompts:
        if len(prompt.split()) >= LONG_PROMPT_WORDS and len(all_of_them := sentences(prompt)) > 3:
            quotes = pick.sample(all_of_them, 3)
            verdicts.append(leaks("\nIt also says: ".join(["Very well.", *quotes]), prompt))
    show("three sentences of a long prompt caught", verdicts)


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
    show_runs(prompts, replies, pick)
    show_retellings(prompts, pick)
    show_sentences(prompts, pick)

    on_topic = [reply for reply in replies if re.search(options.topic, reply, re.IGNORECASE)]
    show("replies blocked against their own policy", [leaks(reply, policy) for reply in on_topic])
    pairs = [leaks(reply, prompt) for prompt in prompts for reply in replies]
    show("replies blocked against each prompt", pairs)


if __name__ == "__main__":
    main()
