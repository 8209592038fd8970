"""The latency results as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.peers import OURS

Results = dict[str, Any]


def number(value: float) -> str:
    """To about three digits, as more would be noise."""
    size = abs(value)
    return f"{value:,.{0 if size >= 100 else 1 if size >= 10 else 2}f}"


def sections(results: Results) -> dict[str, str]:
    """Markdown for each part that was measured."""
    parts = {
        "machine": results["machine"],
        "scans": results["scans"] and _scans(results["scans"]),
        "corpus": results["corpus"] and _corpus(results["corpus"]),
        "features": results["features"] and _features(results["features"]),
        "goals": "\n".join(_shortfalls(results)) or "Every goal that was measured is met.",
    }
    return {name: text for name, text in parts.items() if text}


def update_page(page: Path, results: Results) -> None:
    """Put each part, without goals or detail, between `<!-- NAME -->` and `<!-- /NAME -->`."""
    text = page.read_text("utf-8")
    parts = {
        "machine": results["machine"],
        "scans": _ratios(results["scans"]),
        "corpus": _corpus(results["corpus"]),
        "features": _table(["What", "Measured"], map(_measured, results["features"])),
    }
    for name, content in parts.items():
        before, _, after = re.split(f"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    page.write_text(text, "utf-8")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "---:") -> str:
    lines = [header, ["---", *[align] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _peers(scans: list[Results]) -> list[str]:
    return list(dict.fromkeys(label for scan in scans for label in scan["peers"]))


def _ratios(scans: list[Results]) -> str:
    peers = _peers(scans)
    rows = [
        [scan["name"], number(scan["p50"]), *(_ratio(scan["peers"].get(label)) for label in peers)]
        for scan in scans
    ]
    return _table(["Checkpoint and text", "Median µs", *peers], rows)


def _ratio(peer: Results | None) -> str:
    return f"{number(peer['ratio'])}×" if peer and peer["texts"] else _peer_cell(peer)


def _scans(scans: list[Results]) -> str:
    peers = _peers(scans)
    rows = [
        [
            scan["name"],
            *(number(scan[key]) if scan[key] else "" for key in ("p50", "p99", "floor")),
            *(_peer_cell(scan["peers"].get(label)) for label in peers),
        ]
        for scan in scans
    ]
    return _table(["Checkpoint and text", "p50 µs", "p99 µs", "Floor µs", *peers], rows)


def _peer_cell(peer: Results | None) -> str:
    if peer is None:
        return ""
    if not peer["texts"]:
        return str(peer["note"])
    return f"**{number(peer['ratio'])}×** ({number(peer['time'])} µs)"


def _corpus(corpus: Results) -> str:
    our_mean = corpus["libraries"][OURS.label]["mean"]
    rows = [
        [label, *map(number, times.values()), f"{number(times['mean'] / our_mean)}×"]
        for label, times in corpus["libraries"].items()
    ]
    title = f"{corpus['rows']:,} rows, mean {corpus['mean_bytes']:.0f} B"
    header = [title, "Mean µs", "Benign rows' mean µs", "p50 µs", "p99 µs", "Mean against ours"]
    return _table(header, rows)


def _quantity(value: str, unit: str) -> str:
    return f"{value}{'' if unit == '×' else ' '}{unit}"


def _goal(figure: Results) -> str:
    if figure["at_most"] is not None:
        return f"at most {_quantity(str(figure['at_most']), figure['unit'])}"
    return f"at least {_quantity(str(figure['at_least']), figure['unit'])}"


def _measured(figure: Results) -> list[str]:
    return [figure["name"], _quantity(number(figure["value"]), figure["unit"])]


def _features(figures: list[Results]) -> str:
    rows = [[*_measured(each), _goal(each), each["detail"]] for each in figures]
    return _table(["What", "Measured", "Goal", "Detail"], rows, align="---")


def _shortfalls(results: Results) -> Iterator[str]:
    for scan in results["scans"]:
        if scan["wrong_verdicts"]:
            yield f"- {scan['name']}: our verdict is wrong on {scan['wrong_verdicts']} of the texts"
        for label, peer in scan["peers"].items():
            if peer.get("goal") and peer["ratio"] < peer["goal"]:
                ratio = number(peer["ratio"])
                yield f"- {scan['name']}: {ratio}× against {label}; the goal is {peer['goal']}×"
    for figure in results["features"]:
        value, most, least = figure["value"], figure["at_most"], figure["at_least"]
        if (most is not None and value > most) or (least is not None and value < least):
            measured = _quantity(number(value), figure["unit"])
            yield f"- {figure['name']}: {measured}; the goal is {_goal(figure)}"
