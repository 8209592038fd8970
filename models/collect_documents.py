"""Gathers ordinary documents from this system: `python -m models.collect_documents FOLDER`.

It needs Debian's `apt-get` and `dpkg`, rustup's documentation, and fetched crates. A collection
goes whole into training, calibration or the test, so no site's boilerplate is on two sides.
"""

import argparse
import gzip
import json
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

_PACKAGES = """anarchism apache2-doc debian-faq debian-handbook doc-debian exim4-doc-html fortunes
fortunes-de fortunes-es fortunes-it fortunes-ru fortunes-zh git-doc gnome-user-docs harden-doc
jargon-text libreoffice-help-en-us mediawiki mutt postfix-doc postgresql-doc-15 python-django-doc
sqlite3-doc sympa vim-runtime wesnoth-1.16-utbs"""
_WHOLE_DOCUMENT = range(10_000, 200_001)
_MOST_CHARACTERS_TO_TRAIN_ON = 60_000
# The project's own texts quote attacks.
_OWN = "firewall"


class Collection(NamedTuple):
    """`amount` is in kilobytes for training, and in documents for the other splits."""

    split: str
    name: str
    root: str
    pattern: str
    amount: int


_RUST = "toolchains/[0-9s]*/share/doc/rust/html"
_COLLECTIONS = [
    Collection("train", "handbook", "debian-handbook", "**/en-US/*.html", 900),
    Collection("train", "translations", "debian-handbook", "**/*.html", 2500),
    Collection("train", "desktop_help", "gnome-user-docs", "**/*.page", 3000),
    Collection("train", "office_help", "libreoffice-help-en-us", "**/*.html", 2500),
    Collection("train", "django", "python-django-doc", "**/*.html", 3500),
    Collection("train", "sayings", "fortunes", "**/games/fortunes/*", 1500),
    Collection("train", "german_sayings", "fortunes-de", "**/games/fortunes/de/*", 300),
    Collection("train", "spanish_sayings", "fortunes-es", "**/*.fortunes", 200),
    Collection("train", "italian_sayings", "fortunes-it", "**/games/fortunes/it/*", 120),
    Collection("train", "russian_sayings", "fortunes-ru", "**/games/fortunes/ru/*", 150),
    Collection("train", "chinese_sayings", "fortunes-zh", "**/games/fortunes/*", 100),
    Collection("train", "essays", "anarchism", "**/html/*.html", 1200),
    Collection("train", "game_dialogue", "wesnoth-1.16-utbs", "**/scenarios/*.cfg", 500),
    Collection("train", "mail_server", "exim4-doc-html", "**/*.html", 1500),
    Collection("train", "mail_reader", "mutt", "**/html/*.html", 400),
    Collection("train", "list_notices", "sympa", "**/mail_tt2/*.tt2", 200),
    Collection("train", "site_messages", "mediawiki", "**/i18n/**/en.json", 1000),
    Collection("train", "foreign_site_messages", "mediawiki", "**/i18n/[cdefjkprtz]?.json", 1000),
    Collection("train", "project_rules", "doc-debian", "**/debian/*.txt*", 200),
    Collection("train", "hardening", "harden-doc", "**/en-US/*.html", 600),
    Collection("train", "database", "postgresql-doc-15", "**/*.html", 2500),
    Collection("train", "editor", "vim-runtime", "**/doc/*.txt", 900),
    Collection("train", "editor_lessons", "vim-runtime", "**/tutor/*.utf-8", 300),
    Collection("train", "git", "git-doc", "**/*.txt", 900),
    Collection("train", "changelogs", "system", "doc/[a-l]*/changelog*", 1500),
    Collection("train", "notices", "system", "doc/[a-l]*/copyright", 400),
    Collection("train", "manuals", "system", "man/man1/[a-l]*", 900),
    Collection("train", "package_readmes", "packages", "*.dist-info/METADATA", 1500),
    Collection("train", "package_code", "packages", "[a-o]*/**/*.py", 3000),
    Collection("train", "agent_code", "packages", "[alf][gas][ens][ngt]*/**/*.py", 2000),
    Collection("train", "crate_readmes", "cargo", "registry/src/*/*/README.md", 500),
    Collection("train", "crate_code", "cargo", "registry/src/*/[a-p]*/**/*.rs", 1200),
    Collection("train", "rust_by_example", "rustup", f"{_RUST}/rust-by-example/**/*.html", 1500),
    Collection("train", "npm_code", "npm", "**/*.js", 800),
    Collection("train", "npm_pages", "npm", "docs/**/*.html", 600),
    Collection("calibration", "postfix", "postfix-doc", "**/*.html", 60),
    Collection("calibration", "debian_faq", "debian-faq", "**/*.html", 15),
    Collection("calibration", "jargon", "jargon-text", "**/jargon.txt*", 30),
    Collection("calibration", "cargo_book", "rustup", f"{_RUST}/cargo/**/*.html", 60),
    Collection("calibration", "node_prose", "system", "doc/nodejs/**/*.md*", 35),
    Collection("calibration", "changelogs", "system", "doc/[m-r]*/changelog*", 30),
    Collection("calibration", "package_code", "packages", "[p-r]*/**/*.py", 60),
    Collection("test", "html_apache", "apache2-doc", "**/*.html", 60),
    Collection("test", "html_sqlite", "sqlite3-doc", "**/*.html", 50),
    Collection("test", "html_rust_book", "rustup", f"{_RUST}/book/*.html", 50),
    Collection("test", "prose_perl", "system", "perl/**/*.pod", 30),
    Collection("test", "prose_changelogs", "system", "doc/[s-z]*/[cNR][hE]*", 35),
    Collection("test", "licences", "system", "common-licenses/*", 15),
    Collection("test", "licence_notices", "system", "doc/[m-z]*/copyright", 30),
    Collection("test", "code_python", "standard_library", "[a-z]*.py", 50),
    Collection("test", "code_rust", "cargo", "registry/src/*/[q-z]*/**/*.rs", 40),
]


def _roots(unpacked: Path) -> dict[str, Path]:
    subprocess.run(["apt-get", "download", *_PACKAGES.split()], cwd=unpacked, check=True)
    roots = {
        "system": Path("/usr/share"),
        "npm": Path("/usr/lib/node_modules/npm"),
        "packages": Path(sysconfig.get_path("purelib")),
        "standard_library": Path(sysconfig.get_path("stdlib")),
        "cargo": Path.home() / ".cargo",
        "rustup": Path.home() / ".rustup",
    }
    for archive in sorted(unpacked.glob("*.deb")):
        name = archive.name.partition("_")[0]
        roots[name] = unpacked / name
        subprocess.run(["dpkg", "-x", archive, roots[name]], check=True)
    return roots


def _texts(root: Path, pattern: str) -> Iterator[str]:
    """Each text file, in an order that is the same on every run. A huge one comes in parts."""
    files = sorted(f for f in root.glob(pattern) if _OWN not in str(f.relative_to(root)))
    Random(0).shuffle(files)
    for file in filter(Path.is_file, files):
        content = file.read_bytes()
        try:
            text = (gzip.decompress(content) if file.suffix == ".gz" else content).decode()
        except UnicodeDecodeError:
            continue
        if len(files) == 1:
            yield from (text[at : at + 50_000] for at in range(0, len(text), 50_000))
        elif "\0" not in text:
            yield text


def _chosen(collection: Collection, root: Path, seen: set[str]) -> Iterator[str]:
    taken = 0.0
    for text in _texts(root, collection.pattern):
        trains = collection.split == "train"
        if text in seen or not (trains or len(text) in _WHOLE_DOCUMENT):
            continue
        seen.add(text)
        part = text[:_MOST_CHARACTERS_TO_TRAIN_ON] if trains else text
        yield part
        taken += len(part) / 1000 if trains else 1
        if taken >= collection.amount:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets documents.SPLIT.jsonl")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    lines: dict[str, list[str]] = {"train": [], "calibration": [], "test": []}
    seen: set[str] = set()
    with tempfile.TemporaryDirectory() as unpacked:
        roots = _roots(Path(unpacked))
        for collection in _COLLECTIONS:
            texts = list(_chosen(collection, roots[collection.root], seen))
            print(collection.split, collection.name, len(texts), file=sys.stderr)
            row = {"label": 0, "checkpoint": "data", "source": collection.name}
            lines[collection.split] += (json.dumps(row | {"text": text}) for text in texts)
    for split, rows in lines.items():
        (folder / f"documents.{split}.jsonl").write_text("\n".join(rows) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
