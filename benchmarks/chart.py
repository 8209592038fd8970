"""Draw docs/comparison.svg from the saved latency and accuracy results."""

import json
import textwrap
from collections.abc import Callable
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.latency.report import number
from benchmarks.peers import OURS

RESULTS = Path(__file__).resolve().parent / "results"
CHART = RESULTS.parent.parent / "docs" / "comparison.svg"
SPEED_ROW = "data, 1 KB prose"


def bars(axes: Axes, title: str, values: dict[str, float], label: Callable[[float], str]) -> None:
    colours = ["#0969da" if name.startswith(OURS.label) else "#afb8c1" for name in values]
    drawn = axes.barh([textwrap.fill(name, 24) for name in values], list(values.values()), 0.62)
    for bar, colour in zip(drawn, colours, strict=True):
        bar.set_color(colour)
    axes.bar_label(drawn, [label(value) for value in values.values()], padding=4)
    axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
    axes.margins(x=0.3)
    axes.xaxis.set_visible(False)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw() -> Figure:
    scans = json.loads((RESULTS / "latency.json").read_text("utf-8"))["scans"]
    row = next(scan for scan in scans if scan["name"] == SPEED_ROW)
    times = {OURS.label: row["p50"]} | {
        name: peer["time"] for name, peer in row["peers"].items() if peer["texts"]
    }
    accuracy: dict[str, dict[str, float]] = {}
    for name in ("accuracy.json", "accuracy_semantic.json"):
        accuracy |= json.loads((RESULTS / name).read_text("utf-8"))
    names = sorted(accuracy, key=lambda name: (not name.startswith(OURS.label), name))

    figure = Figure(figsize=(10, 0.9 + 0.45 * len(names)), layout="constrained")
    caught, blocked, speed = figure.subplots(1, 3, sharey=True)
    for axes, title, key in (
        (caught, "Attacks caught\nhigher is better", "caught"),
        (blocked, "Ordinary text blocked\nlower is better", "benign_blocked"),
    ):
        bars(axes, title, {name: accuracy[name][key] for name in names}, "{:.1%}".format)
    speed.set_xscale("log")
    title = "Rules on 1 KB of prose\nlower is better, log scale"
    bars(speed, title, times, lambda time: f"{number(time)} µs")
    speed.set_xlim(left=min(times.values()) / 3)
    caught.invert_yaxis()
    return figure


def main() -> None:
    with rc_context({"svg.hashsalt": "comparison", "svg.fonttype": "none", "font.size": 9}):
        draw().savefig(CHART, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
