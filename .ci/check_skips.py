"""Fail if a test was skipped in every environment. The argument is a folder of JUnit reports."""

import sys
from pathlib import Path
from xml.etree import ElementTree


def main() -> None:
    ran: set[str] = set()
    skipped: dict[str, str] = {}
    for report in Path(sys.argv[1]).glob("*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            module, name = case.attrib["classname"], case.attrib["name"]
            if (skip := case.find("skipped")) is None:
                ran |= {module, f"{module}.{name}"}
            elif skip.get("type") != "pytest.xfail":
                # A module that is skipped whole is one case, with no class name.
                skipped[f"{module}.{name}" if module else name] = skip.text or ""
    never = {test: reason for test, reason in skipped.items() if test not in ran}
    for test, reason in sorted(never.items()):
        print(f"Never run: {test}: {reason}")
    if not ran or any("needs a GPU" not in reason for reason in never.values()):
        sys.exit("Every test must run in some environment, unless it needs a GPU.")


if __name__ == "__main__":
    main()
