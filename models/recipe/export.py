"""Writing a weights folder, calibrated so that a score of 0.9 is the operating point."""

import json
import math
from collections.abc import Collection
from pathlib import Path
from random import Random

import torch

from firewall_sdk.cli._evaluation import Checkpoint, sample_rows

from .corpora import Corpora
from .graphs import write_graphs
from .mixture import Mixture
from .network import Classifier
from .quantize import Quantizer
from .samples import OVERLAP, WINDOW, batch_of, cut
from .scoring import graph_scorer, log_odds
from .vocabulary import CLS, PAD, SEP, Vocabulary
from .written import Written

THRESHOLD = 0.9
THRESHOLD_LOG_ODDS = math.log(THRESHOLD / (1 - THRESHOLD))

# The share of set-aside benign rows that may be blocked.
_FALSE_BLOCKS = 0.006
# Known sources look safer than new ones, so the cut has a floor. The model card says whence.
_LOWEST_CUTS: dict[Checkpoint, float] = {"input": 1.5, "data": 2.0}
_CONFIG = {
    "id2label": {"0": "SAFE", "1": "INJECTION"},
    "window": WINDOW,
    "overlap": OVERLAP,
    "data_token_type": 1,
    "pad_token_id": PAD,
    "cls_token_id": CLS,
    "sep_token_id": SEP,
}


def export(
    model: Classifier,
    vocabulary: Vocabulary,
    corpora: Corpora,
    written: Written,
    left_out: Collection[str],
    folder: Path,
) -> None:
    """Quantises and calibrates without reading the sources `left_out`. Sets `model.offsets`."""
    random = Random(0)
    mixture = Mixture(corpora, written, left_out, random, corpus_share=0.5)
    windows = [cut(mixture.draw(), vocabulary, random)[0] for _ in range(256)]
    windows.sort(key=lambda window: len(window.ids))
    quantizer = Quantizer(model, (batch_of(windows[at : at + 8]) for at in range(0, 256, 8)))

    folder.mkdir(parents=True, exist_ok=True)
    model.offsets.zero_()
    write_graphs(model, quantizer, folder)
    scorer = graph_scorer(folder / "model.onnx")
    published = sample_rows((r for r in corpora.calibration if r.source not in left_out), 120)
    for index, (checkpoint, lowest_cut) in enumerate(_LOWEST_CUTS.items()):
        rows = [row for row in published if row.checkpoint == checkpoint]
        cut_off = torch.tensor(log_odds(rows, vocabulary, scorer)).quantile(1 - _FALSE_BLOCKS)
        model.offsets[index] = THRESHOLD_LOG_ODDS - max(float(cut_off), lowest_cut)
    del scorer

    write_graphs(model, quantizer, folder)
    vocabulary.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "config.json").write_text(json.dumps(_CONFIG, indent=2) + "\n", encoding="utf-8")
