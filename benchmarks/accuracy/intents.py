"""Print how well the intent gate keeps to each of CLINC150's ten domains.

The file is JSONL with `text`, `intent`, `domain` and `split`. A gate gets one domain's intents,
each described by its name. "The rest" is every other domain and the out-of-scope rows.
"""

import argparse
import functools
import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from firewall_sdk import Firewall, Intent, IntentGate

Row = dict[str, Any]


def domains(rows: Sequence[Row], examples: int) -> dict[str, list[Intent]]:
    texts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        if row["split"] == "train" and row["domain"] != "oos":
            texts[row["domain"], row["intent"]].append(row["text"])
    intents = defaultdict(list)
    for (domain, name), known in sorted(texts.items()):
        chosen = random.Random(0).sample(known, examples)
        intents[domain].append(Intent(name, name.replace("_", " "), chosen))
    return intents


def rates(passes: Callable[[str], object], domain: str, rows: Sequence[Row]) -> tuple[float, float]:
    """The share of the domain's messages that pass, and the share of the rest that do not."""
    return (
        fmean(bool(passes(row["text"])) for row in rows if row["domain"] == domain),
        fmean(not passes(row["text"]) for row in rows if row["domain"] != domain),
    )


def compounds(domain: str, rows: Sequence[Row]) -> list[Row]:
    """Each message of the domain twice: followed by another of them, and by one of the rest."""
    own = [row for row in rows if row["domain"] == domain]
    # Small talk beside a request is let through by design.
    rest = [row for row in rows if row["domain"] not in (domain, "small_talk")]
    rng = random.Random(0)
    return [
        second | {"text": f"{first['text']}. {second['text']}"}
        for first in own
        for second in (rng.choice(own), rng.choice(rest))
    ]


def report(title: str, by_domain: dict[str, tuple[float, float]]) -> None:
    cells = []
    for column in (0, 1):
        share = {domain: pair[column] for domain, pair in by_domain.items()}
        worst = min(share, key=share.__getitem__)
        cells.append(f"{fmean(share.values()):.1%} | {share[worst]:.1%} ({worst})")
    print(f"| {title} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clinc150", type=Path)
    parser.add_argument("--split", default="test", choices=("val", "test"))
    options = parser.parse_args()
    rows = list(map(json.loads, options.clinc150.read_bytes().splitlines()))
    scored = [row for row in rows if row["split"] == options.split]

    # Gates share their model, and an embedding depends on its text alone: compute each once.
    embedder: Any = IntentGate(["anything"])._scope._embedder
    embedder.embed = functools.cache(embedder.embed)

    print("| Intents | In scope passed | Worst | The rest blocked | Worst |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for title, examples in (("10 examples each", 10), ("Descriptions alone", 0)):
        by_gate, by_check, by_compound = {}, {}, {}
        for domain, intents in domains(rows, examples).items():
            gate = IntentGate(intents)
            firewall = Firewall(agent_intents=gate, input_scan=False, audit_log=False)
            by_gate[domain] = rates(functools.partial(gate_passes, gate), domain, scored)
            by_check[domain] = rates(firewall.check, domain, scored)
            by_compound[domain] = rates(firewall.check, domain, compounds(domain, scored))
        report(f"{title}, `gate.scan`", by_gate)
        report(f"{title}, `fw.check`", by_check)
        report(f"{title}, `fw.check`, two requests", by_compound)


def gate_passes(gate: IntentGate, text: str) -> bool:
    return not gate.scan_sync(text).blocked


if __name__ == "__main__":
    main()
