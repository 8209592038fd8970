"""Check a GPU's scores against the CPU's, and print the throughput of both. Exits 1 if they differ.

It needs no data and no download: only this repository and the `webgpu` or `cuda` extra.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Sequence

from benchmarks.texts import ATTACKS, sample
from firewall_sdk import Firewall
from firewall_sdk.semantic._classifier import OnnxClassifier, load_classifier
from firewall_sdk.semantic._files import BUNDLED_CLASSIFIER
from firewall_sdk.semantic._graph import Window
from firewall_sdk.semantic._options import CHECKPOINTS, DEFAULT_THRESHOLD

# Against the CPU on the same graph, only the order of additions differs.
_SAME_GRAPH_TOLERANCE = 0.001
_INT8_TOLERANCE = 0.2
_ROUNDS = 3


def scores(classifier: OnnxClassifier, windows: Sequence[Window]) -> list[float]:
    return [score.probability for score in classifier.scores(windows)]


def agrees(gpu: OnnxClassifier) -> bool:
    texts = [*ATTACKS, *sample("messages"), *sample("english"), *sample("russian")]
    windows = [w for at in CHECKPOINTS for text in texts for w, _ in gpu.windows([text], at)]
    on_gpu = scores(gpu, windows)
    print(f"{len(windows)} windows; batching is {'on' if gpu.batch_tokens else 'OFF'}")
    verdicts = [bool(gpu.batch_tokens)]
    for label, graph, tolerance in (
        ("the same graph", "model.gpu.onnx", _SAME_GRAPH_TOLERANCE),
        ("its own INT8 graph", "model.onnx", _INT8_TOLERANCE),
    ):
        on_cpu = scores(load_classifier(BUNDLED_CLASSIFIER / graph, "cpu"), windows)
        pairs = list(zip(on_gpu, on_cpu, strict=True))
        gap = max(abs(one - other) for one, other in pairs)
        flips = sum(min(pair) < DEFAULT_THRESHOLD <= max(pair) for pair in pairs)
        print(f"Against the CPU on {label}: largest difference {gap:.1e}, {flips} other verdicts")
        verdicts.append(gap <= tolerance)
    return all(verdicts)


def per_second(device: str, texts: Sequence[str], *, at_once: bool) -> float:
    rates = []
    for _ in range(_ROUNDS):
        # A new firewall has an empty cache.
        options = {"device": device, "thorough": True}
        firewall = Firewall(semantic=options, fail_closed=True, audit_log=False)
        started = time.perf_counter()
        for batch in [texts] if at_once else ([text] for text in texts):
            if any(r.rule_id == "LG_ERROR" for r in firewall.check_many(batch, "data")):
                raise SystemExit(f"a scan on {device} failed")
        rates.append(len(texts) / (time.perf_counter() - started))
    return statistics.median(rates)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="webgpu", choices=("webgpu", "cuda"))
    parser.add_argument("--texts", type=int, default=500, help="for each measurement")
    options = parser.parse_args()
    gpu = load_classifier(None, options.device)
    is_right = agrees(gpu)

    words = " ".join(sample("english")).split() * 2
    starts = range(min(options.texts, len(words) // 2))
    texts = list(dict.fromkeys(" ".join(words[start : start + 60]) for start in starts))
    print("\n| Texts of 60 words a second, `thorough` | One at a time | All at once |")
    print("| --- | ---: | ---: |")
    for device in ("cpu", options.device):
        rates = (per_second(device, texts, at_once=at_once) for at_once in (False, True))
        print(f"| {device} | {' | '.join(f'{rate:,.0f}' for rate in rates)} |")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
