"""Print what masking and restoring 1 KB with five values costs, beside Presidio."""

import argparse
import random
from contextlib import ExitStack
from dataclasses import replace
from statistics import median

from benchmarks import texts
from benchmarks.peers import Library, Worker

SIZE = 1024
TURNS = 15
# Each library works for as long, and goes on in the texts where its last turn ended.
_TURN = """
began, calls, seconds = process_time(), 0, 0
while seconds < 0.2:
    round_trip(next(rotation))
    calls, seconds = calls + 1, process_time() - began
"""

OURS = Library(
    "firewall_sdk",
    """
from firewall_sdk import Firewall
firewall = Firewall()
def round_trip(text):
    vault = firewall.vault()
    masked = vault.mask(text)
    return masked, vault.restore(masked)
""",
    {},
)
# It has no language model here, and its values are put back by `str.replace`.
_PRESIDIO = """
import tldextract
# Its default would download the list of public suffixes.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
from presidio_analyzer import RecognizerRegistry
from presidio_analyzer.predefined_recognizers import SpacyRecognizer
from presidio_anonymizer import AnonymizerEngine, OperatorConfig
registry = RecognizerRegistry()
registry.load_predefined_recognizers(languages=["en"])
recognizers = [
    each for each in registry.recognizers
    if not isinstance(each, SpacyRecognizer) and (not kinds or kinds & {*each.supported_entities})
]
anonymizer = AnonymizerEngine()
def round_trip(text):
    finds = [f for each in recognizers for f in each.analyze(text, each.supported_entities, None)]
    names = {}
    number = lambda value: names.setdefault(value, f"<VALUE_{len(names)}>")
    operators = {"DEFAULT": OperatorConfig("custom", {"lambda": number})}
    masked = restored = anonymizer.anonymize(text, finds, operators).text
    for value, name in names.items():
        restored = restored.replace(name, value)
    return masked, restored
"""
PRESIDIO = Library(
    "Presidio 2.2.366, its pattern recognisers for English",
    f"kinds = None{_PRESIDIO}",
    {},
    ("presidio-analyzer==2.2.366", "presidio-anonymizer==2.2.366"),
)
_SAME_KINDS = {"CREDIT_CARD", "CRYPTO", "EMAIL_ADDRESS", "IBAN_CODE", "PHONE_NUMBER"}
_SAME_KINDS |= {"US_BANK_NUMBER", "US_SSN"}
PRESIDIO_FOR_SAME_KINDS = replace(
    PRESIDIO,
    label="Presidio 2.2.366, only those for kinds that both know",
    setup=f"kinds = {_SAME_KINDS}{_PRESIDIO}",
)


def text_with_values(prose: str, rng: random.Random) -> tuple[str, list[str]]:
    values = [
        f"{rng.choice(['ana', 'marek', 'priya'])}{rng.randrange(100)}@example.com",
        f"orders{rng.randrange(100)}@example.org",
        f"(415) 555-01{rng.randrange(100):02}",
        rng.choice(["4111 1111 1111 1111", "5555555555554444"]),
        rng.choice(["DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432"]),
    ]
    marked = [f"[{value}]" for value in values]
    words = texts.cut(prose, SIZE - sum(len(value) + 1 for value in marked)).split(" ")
    for value in marked:
        words.insert(rng.randrange(len(words)), value)
    return " ".join(words), values


def check(worker: Worker, cases: list[tuple[str, list[str]]]) -> str:
    """How much of the work the library does, so that its time can be judged."""
    worker.run(texts=[text for text, _ in cases])
    results = worker.evaluate("[round_trip(text) for text in texts]")
    hidden = whole = 0
    for (text, values), (masked, restored) in zip(cases, results, strict=True):
        hidden += sum(value not in masked for value in values)
        whole += restored == text
    return f"{hidden / 5 / len(cases):.0%} | {whole / len(cases):.0%}"


def processor_microseconds(worker: Worker) -> float:
    """For one text. By the clock, a busy machine would slow long calls more than short ones."""
    worker.run(_TURN)
    return float(worker.evaluate("seconds / calls")) * 1e6


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rng = random.Random(0)
    cases = [text_with_values(prose, rng) for prose in texts.ordinary("prose", SIZE)]
    with ExitStack() as stack:
        libraries = OURS, PRESIDIO, PRESIDIO_FOR_SAME_KINDS
        workers = [stack.enter_context(Worker(library)) for library in libraries]
        checks = [check(worker, cases) for worker in workers]
        for worker in workers:
            worker.run("import itertools; from time import process_time")
            worker.run("rotation = itertools.cycle(texts)")
        turns = [list(map(processor_microseconds, workers)) for _ in range(TURNS)]
    costs = [median(times) for times in zip(*turns, strict=True)]
    print("| Library | Processor µs | Ratio | Values masked | Texts restored |")
    print("| --- | --- | --- | --- | --- |")
    for library, cost, checked in zip(libraries, costs, checks, strict=True):
        print(f"| {library.label} | {cost:,.0f} | {cost / costs[0]:.0f} | {checked} |")


if __name__ == "__main__":
    main()
