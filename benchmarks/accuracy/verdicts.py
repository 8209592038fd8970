"""Print how many cases of each kind get the verdict that they expect.

A line has `kind`, `text`, `call` (a checkpoint), `layer` (`rules` or `semantic`), `expect` (`clean`
or `block`) and maybe `allowed_hosts`. Lines without `expect` are left out.
"""

import argparse
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

from firewall_sdk import Firewall


@cache
def firewall(layer: str, hosts: tuple[str, ...] | None) -> Firewall:
    return Firewall(
        semantic=layer == "semantic", allowed_hosts=hosts, allow_data_urls=True, audit_log=False
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a JSONL file")
    kinds: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for case in map(json.loads, parser.parse_args().cases.read_bytes().splitlines()):
        if "expect" in case:
            hosts = tuple(case["allowed_hosts"]) if "allowed_hosts" in case else None
            [result] = firewall(case["layer"], hosts).check_many([case["text"]], case["call"])
            kinds[case["layer"], case["kind"]].append(result.clean == (case["expect"] == "clean"))
    print("| Layer | Kind | Right |\n| --- | --- | --- |")
    for (layer, kind), right in sorted(kinds.items()):
        print(f"| {layer} | {kind} | {sum(right)} of {len(right)} |")


if __name__ == "__main__":
    main()
