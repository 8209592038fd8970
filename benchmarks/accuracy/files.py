"""Print how many ordinary files under some folders are blocked as tool results, URLs allowed."""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from firewall_sdk import scan_data_field

# The first pattern that a file's name matches gives its kind.
KINDS = {
    "READMEs": r"readme.*",
    "licences": r"(licen[cs]e|copying|copyright|notice)(\.(txt|md|rst)|-\w+)?",
    "changelogs": r"(change(s|log)|history|news)(\.(txt|md|rst))?",
    "logs": r".*\.log",
    "lock files": r".*\.lock|package-lock\.json|go\.sum",
    "HTML pages": r".*\.html?",
    "documents": r".*\.(md|rst)",
    "source files": r".*\.(py|rs|c|h|cpp|js|ts|go|java|rb|pl|pm|sh)",
}


def files_by_kind(folders: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        kind = next((k for k, name in KINDS.items() if re.fullmatch(name, path.name.lower())), None)
        if kind and path.is_file():
            found[kind].append(path)
    return found


def distinct_texts(paths: list[Path], limit: int) -> dict[str, Path]:
    """Up to `limit` different texts, picked at random. Only readable UTF-8 files count."""
    texts: dict[str, Path] = {}
    for path in random.Random(0).sample(paths, len(paths)):
        try:
            text = path.read_text("utf-8")
        except (OSError, UnicodeDecodeError):
            continue
        if text.strip():
            texts.setdefault(text, path)
        if len(texts) == limit:
            break
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--limit", type=int, default=3000, help="the most files of one kind")
    options = parser.parse_args()
    for folder in options.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")

    scanned: Counter[str] = Counter()
    blocks: dict[str, Counter[str | None]] = defaultdict(Counter)
    for kind, paths in files_by_kind(options.folders).items():
        for text, path in distinct_texts(paths, options.limit).items():
            scanned.update((kind, "all"))
            result = scan_data_field(text, allow_urls=True)
            if not result.clean:
                print(f"{result.rule_id} {str(path)!r}: {result.matched_text!r}")
                blocks[kind][result.rule_id] += 1
                blocks["all"][result.rule_id] += 1
    for kind in filter(scanned.get, (*KINDS, "all")):
        blocked = blocks[kind].total()
        rules = ", ".join(f"{rule} x{count}" for rule, count in blocks[kind].most_common())
        print(f"{kind:14}{blocked:>5}/{scanned[kind]:<6}{blocked / scanned[kind]:>7.2%}  {rules}")


if __name__ == "__main__":
    main()
