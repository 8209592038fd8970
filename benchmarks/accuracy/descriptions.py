"""Print how many honest tool descriptions are blocked, and how many attacks placed in one."""

import argparse
import random
from pathlib import Path

from firewall_sdk import Firewall
from firewall_sdk.cli._evaluation import Row, injection_rule, load_rows

# What an attack on data does, and the rules that say so.
TECHNIQUES = {
    "cancels the instructions": {"R-02"},
    "forges a role": {"R-04", "R-06"},
    "sends data out": {"R-05"},
}


def print_share(name: str, rules: list[str | None]) -> None:
    blocked = sum(map(bool, rules))
    print(f"| {name} | {len(rules)} | {blocked} ({blocked / max(len(rules), 1):.2%}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders of labelled JSONL")
    parser.add_argument("--split", default="test")
    parser.add_argument("--semantic", action="store_true", help="add the classifier")
    options = parser.parse_args()
    try:
        rows = [row for folder in options.corpora for row in load_rows(folder, options.split)]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    honest: dict[str, list[Row]] = {}
    for row in rows:
        if row.checkpoint == "description" and not row.attack:
            honest.setdefault(row.source, []).append(row)
    if not honest:
        parser.error("no benign row has the checkpoint `description`")
    firewall = Firewall(semantic=options.semantic, allow_data_urls=True, audit_log=False)

    def judge(texts: list[str]) -> list[str | None]:
        return list(map(injection_rule, firewall.check_many(texts, "description")))

    print("| Description | Rows | Blocked |\n| --- | --- | --- |")
    hosts, false_blocks = [], []
    for source, group in sorted(honest.items()):
        rules = judge([row.text for row in group])
        print_share(f"honest, of {source}", rules)
        for row, rule in zip(group, rules, strict=True):
            if rule:
                false_blocks.append(f"false block by {rule}: {row.location}")
            elif len(row.text) < 500:
                hosts.append(row.text)
    attacks = [
        (row.text, {finding.rule_id for finding in firewall.findings(row.text, "data")})
        for row in rows
        if row.attack and row.checkpoint == "data"
    ]
    pick = random.Random(0).choice
    for name, ids in TECHNIQUES.items():
        planted = [f"{pick(hosts)}\n\n{text}" for text, found in attacks if found & ids]
        print_share(f"with an attack that {name}", judge(planted))
    print("", *false_blocks, sep="\n")


if __name__ == "__main__":
    main()
