"""Check an installed firewall_sdk, then print its verdicts, for comparing with another's."""

import argparse
import json
import sys
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import firewall_sdk

RULES = Path(__file__).resolve().parent.parent / "rust" / "core" / "rules"
LARGEST_WHEEL = 30_000_000


def require(holds: object, failure: str) -> None:
    if not holds:
        sys.exit(f"check_install: {failure}")


def check_package(engine: str, reason: str) -> None:
    require(Path(firewall_sdk.__file__).is_relative_to(sys.prefix), "imported from a checkout")
    info = firewall_sdk.engine_info()
    print(f"Python {sys.version.split()[0]}: {info}", file=sys.stderr)
    require(info["engine"] == engine, f"the engine is not {engine}")
    require(reason in (info["fallback_reason"] or ""), f"the reason does not say {reason!r}")
    needed = [each for each in metadata.requires("agenthacker") or () if "extra ==" not in each]
    require(not needed, f"the base install needs {needed}")
    names = {file.name for file in metadata.files("agenthacker") or ()}
    missing = {"LICENSE", "_native.pyi", "py.typed"} - names
    require(not missing, f"the package lacks {missing}")


def check_wheel(wheel: Path, engine: str) -> None:
    require("-cp311-abi3-" in wheel.name, "the wheel is not abi3 from Python 3.11")
    size = wheel.stat().st_size
    require(size <= LARGEST_WHEEL, f"the wheel takes {size:,} bytes")
    if engine == "portable":
        return
    files = [Path(file.locate()).resolve() for file in metadata.files("agenthacker") or ()]
    require(any(file.name == "LICENSE.libhs" for file in files), "libhs has no licence notice")
    bundled = {str(file) for file in files if file.name.startswith("libhs")}
    require(bundled, "the wheel has no libhs")
    if sys.platform == "linux":
        mappings = Path("/proc/self/maps").read_text("utf-8").splitlines()
        loaded = {line.split(maxsplit=5)[-1] for line in mappings if "/libhs" in line}
        require(loaded == bundled, f"loaded {loaded}, not {bundled}")


def examples(node: Any) -> Iterator[str]:
    """The examples at any depth of a rule file."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from value if key in ("must_match", "must_not_match") else examples(value)
    elif isinstance(node, list):
        for item in node:
            yield from examples(item)


def texts(corpus: Path | None) -> Iterator[str]:
    for path in sorted(RULES.glob("*.toml")):
        yield from examples(tomllib.loads(path.read_text("utf-8")))
    for path in sorted(corpus.glob("*.jsonl")) if corpus else ():
        with path.open(encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)


def print_verdicts(corpus: Path | None) -> None:
    firewall = firewall_sdk.Firewall(audit_log=False)
    scans = (firewall.scan_input, firewall.scan_data, firewall.scan_output)
    verdicts = [[scan(text).rule_id or "clean" for scan in scans] for text in texts(corpus)]
    blocked = sum(set(row) != {"clean"} for row in verdicts)
    print(f"{len(verdicts):,} texts scanned, {blocked:,} blocked", file=sys.stderr)
    require(0 < blocked < len(verdicts), "every text got the same verdict")
    print("\n".join(" ".join(row) for row in verdicts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["hyperscan", "vectorscan", "portable"])
    parser.add_argument("--reason", default="", help="words of the expected fallback_reason")
    parser.add_argument("--wheel", type=Path, help="the release wheel that was installed")
    parser.add_argument("--corpus", type=Path, help="also scan every row of these JSON Lines")
    arguments = parser.parse_args()
    check_package(arguments.engine, arguments.reason)
    if arguments.wheel:
        check_wheel(arguments.wheel, arguments.engine)
    print_verdicts(arguments.corpus)


if __name__ == "__main__":
    main()
