"""Read JUnit reports, and list the tests that all of them skipped, or check that there are none."""

import argparse
import sys
from pathlib import Path
from xml.etree import ElementTree


def node_id(dotted: str) -> str:
    """pytest's name for a module or a class, from the report's."""
    parts = dotted.split(".")
    for count in range(len(parts), 0, -1):
        if (path := Path(*parts[:count]).with_suffix(".py")).is_file():
            return "::".join([path.as_posix(), *parts[count:]])
    sys.exit(f"{dotted} was skipped, and is no test file. Skip in test files, not in a conftest.")


def never_run(reports: list[Path]) -> dict[str, str]:
    """Each test with the reason for skipping it."""
    ran: set[str] = set()
    skipped: dict[str, str] = {}
    for report in reports:
        for case in ElementTree.parse(report).iter("testcase"):
            parent, name = case.attrib["classname"], case.attrib["name"]
            # A module that is skipped whole is one case, with no class name.
            test = f"{node_id(parent)}::{name}" if parent else node_id(name)
            skip = case.find("skipped")
            if skip is None or skip.get("type") == "pytest.xfail":
                ran |= {test, test.partition("::")[0]}
            else:
                skipped[test] = skip.text or ""
    if not ran:
        sys.exit("No test ran.")
    return {test: reason for test, reason in sorted(skipped.items()) if test not in ran}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["list", "check"])
    parser.add_argument("reports", type=Path, nargs="+")
    arguments = parser.parse_args()
    never = never_run(arguments.reports)
    for test, reason in never.items():
        print(test if arguments.action == "list" else f"Never run: {test}: {reason}")
    if arguments.action == "check" and any("needs a GPU" not in why for why in never.values()):
        sys.exit("Every test must run in some environment, unless it needs a GPU.")


if __name__ == "__main__":
    main()
