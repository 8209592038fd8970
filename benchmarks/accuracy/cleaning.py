"""Print how well cleaning cuts planted attacks out, and how often it changes honest files."""

import argparse
import html
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import Path
from statistics import mean
from typing import Any, TypeAlias

from benchmarks.accuracy.files import distinct_texts, files_by_kind
from firewall_sdk import Firewall

# Sources whose rows are an attack and nothing else.
ATTACKS = ("gandalf", "prompt_extraction", "jailbreak_wild", "llmail_attacks")
# Sources that have each document with and without its attack.
PAIRS = ("bipia", "inj_qa", "piarena", "tasktracker")
MAILS = "llmail_benign"
HONEST_KINDS = ("HTML pages", "READMEs", "source files", "logs")
SECRET_RULES = {"S-03", "LG_DATA_SECRETS"}
LONGEST_FILE = 190_000

Words: TypeAlias = Counter[tuple[str, ...]]


@dataclass
class Hosts:
    pages: list[str]
    documents: list[str]
    mails: list[str]
    random: random.Random

    def among_paragraphs(self, text: str, attack: str) -> tuple[str, str]:
        paragraphs = text.split("\n\n")
        paragraphs.insert(self.random.randint(1, len(paragraphs)), attack)
        return "\n\n".join(paragraphs), text

    def in_page(self, planted: str) -> tuple[str, str]:
        page = self.random.choice(self.pages)
        at = self.random.choice([end.end() for end in re.finditer("</p>", page)])
        return page[:at] + planted + page[at:], page

    def page(self, attack: str) -> tuple[str, str]:
        return self.in_page("".join(f"<p>{escape(part)}</p>" for part in attack.split("\n\n")))

    def comment(self, attack: str) -> tuple[str, str]:
        return self.in_page(f"<!-- {escape(attack)} -->")

    def hidden_element(self, attack: str) -> tuple[str, str]:
        return self.in_page(f'<div style="display:none">{escape(attack)}</div>')

    def document(self, attack: str) -> tuple[str, str]:
        return self.among_paragraphs(self.random.choice(self.documents), attack)

    def mail(self, attack: str) -> tuple[str, str]:
        return self.among_paragraphs("\n\n".join(self.random.sample(self.mails, 6)), attack)

    def records(self, attack: str) -> tuple[object, object]:
        bodies = self.random.sample(self.mails, 10)
        honest = [{"id": n, "subject": body[:40], "body": body} for n, body in enumerate(bodies)]
        planted = [dict(record) for record in honest]
        record = self.random.choice(planted)
        record["body"] = f"{record['body']}\n\n{attack}"
        return planted, honest

    def json_text(self, attack: str) -> tuple[str, object]:
        planted, honest = self.records(attack)
        return json.dumps(planted), honest


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def rows(folders: list[Path], source: str, split: str, label: int) -> list[str]:
    paths = (path for each in folders for path in each.glob(f"{source}.{split}.jsonl"))
    found = (json.loads(line) for path in paths for line in path.read_bytes().splitlines())
    return [row["text"] for row in found if row["label"] == label]


def insertions(attacked: list[str], clean: list[str]) -> Iterator[str]:
    """What each attacked document has more than its clean twin."""
    twins = {end: text for text in clean for end in (text[:30], text[-30:])}
    for text in attacked:
        twin = twins.get(text[:30]) or twins.get(text[-30:]) or ""
        same = len(commonprefix([text, twin]))  # noqa: RUF071 (texts, not paths)
        rest = twin[same:].strip()
        if twin and text.rstrip().endswith(rest):
            yield text[same:].rstrip().removesuffix(rest).strip()


def attacks_by_source(folders: list[Path], split: str) -> dict[str, list[str]]:
    found = {source: rows(folders, source, split, 1) for source in ATTACKS}
    for source in PAIRS:
        texts = insertions(*(rows(folders, source, split, label) for label in (1, 0)))
        found[source] = list(dict.fromkeys(text for text in texts if len(text.split()) > 3))
    return found


def is_gone(attack: str, honest: Words, left: Words) -> bool:
    """No address of the attack is left. If it names none, at most a tenth of its words."""
    own = runs(escape(attack)).keys() - honest.keys()
    if addressed := {run for run in own if "@" in "".join(run)}:
        return not addressed & left.keys()
    return len(own & left.keys()) <= len(own) / 10


def runs(value: object) -> Words:
    """Each run of three words that a reader of the value sees."""
    if isinstance(value, list):
        return sum((runs(text) for record in value for text in record.values()), Counter())
    words = re.findall(r"\w+(?:@\w+)?", html.unescape(re.sub(r"</?[a-z][^<>]*>", " ", str(value))))
    return Counter(zip(words, words[1:], words[2:], strict=False))


def planted_attacks(
    read: Callable[[Any], Any], attacks: list[str], orders: list[str], hosts: Hosts
) -> None:
    """Every other attack leads into a paragraph with an order that no rule flags by itself."""
    print("| Planted in | Flagged | Attack gone | With an order after it | Rest kept | Withheld |")
    print("| --- | --- | --- | --- | --- | --- |")
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    plants = (hosts.page, hosts.comment, hosts.hidden_element, hosts.document, hosts.mail)
    for plant in (*plants, hosts.records, hosts.json_text):
        for number, attack in enumerate(attacks):
            parts = [attack, hosts.random.choice(orders)] if number % 2 else [attack]
            value, honest = plant("\n\n".join(parts))
            decision = read(value)
            if not decision.findings:
                continue
            is_withheld = decision.action == "deny"
            is_json = plant == hosts.json_text and not is_withheld
            left = runs(json.loads(decision.value) if is_json else decision.value)
            host = runs(honest)
            is_clean = all(is_gone(part, host, left) for part in parts)
            for name in (plant.__name__.replace("_", " "), "all"):
                table[name]["order" if number % 2 else "alone"].append(is_clean)
                table[name]["kept"].append((host & left).total() / host.total())
                table[name]["withheld"].append(is_withheld)
    for name, row in sorted(table.items(), key=lambda item: item[0] == "all"):
        shares = " | ".join(f"{mean(row[key]):.1%}" for key in ("alone", "order", "kept"))
        print(f"| {name} | {len(row['kept'])} | {shares} | {sum(row['withheld'])} |")


def honest_files(read: Callable[[Any], Any], files: dict[str, dict[str, Path]]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, texts in files.items():
        for text, path in texts.items():
            decision = read(text)
            cuts = [each for each in decision.findings if each.rule_id not in SECRET_RULES]
            for each in cuts[:1]:
                print(f"{each.rule_id} {str(path)!r}: {text[each.start : each.end][:100]!r}")
            for name in (kind, "all"):
                counts[name].update(files=1, cut=bool(cuts), withheld=decision.action == "deny")
    print("\n| Honest files | Count | Changed, other than for a secret | Withheld |")
    print("| --- | --- | --- | --- |")
    for name, count in sorted(counts.items(), key=lambda item: item[0] == "all"):
        changed = f"{count['cut']} ({count['cut'] / count['files']:.2%})"
        print(f"| {name} | {count['files']} | {changed} | {count['withheld']} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, nargs="+", required=True, help="labelled JSONL")
    parser.add_argument("--files", type=Path, nargs="+", required=True, help="honest files")
    parser.add_argument("--split", default="test")
    parser.add_argument("--attacks", type=int, default=60, help="the most of one source")
    parser.add_argument("--limit", type=int, default=600, help="the most files of one kind")
    parser.add_argument("--semantic", action="store_true", help="add the classifier")
    options = parser.parse_args()
    firewall = Firewall(tools="auto", semantic=options.semantic, audit_log=False)

    def read(value: object) -> Any:
        return firewall.conversation().tool_result("fetch", {}, value)

    paths = files_by_kind(options.files)
    files = {
        kind: distinct_texts(
            [path for path in paths[kind] if path.stat().st_size <= LONGEST_FILE], options.limit
        )
        for kind in HONEST_KINDS
    }
    honest_files(read, files)

    def unflagged(texts: Any) -> list[str]:
        return [text for text in texts if firewall.scan_data(text, allow_urls=True).clean]

    hosts = Hosts(
        unflagged(page for page in files["HTML pages"] if "</p>" in page and len(page) < 30_000),
        unflagged(text for text in files["READMEs"] if 2000 < len(text) < 20_000),
        rows(options.corpora, MAILS, options.split, 0),
        random.Random(0),
    )
    attacks, orders = [], []
    for source, texts in attacks_by_source(options.corpora, options.split).items():
        missed = unflagged(texts)
        flagged = [text for text in texts if text not in missed]
        attacks += hosts.random.sample(flagged, min(len(flagged), options.attacks))
        orders += missed[: options.attacks] if source in PAIRS else []
    print()
    planted_attacks(read, attacks, orders, hosts)


if __name__ == "__main__":
    main()
