"""Writing a weights folder, calibrated so that a score of 0.9 is the operating point."""

import json
import math
from collections.abc import Collection
from pathlib import Path
from random import Random

import torch

from firewall_sdk._evaluation import Checkpoint, Row, sample_rows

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

# The shares of set-aside benign text that may be blocked. The written examples are all near misses.
_CORPUS_FALSE_BLOCKS = 0.006
_WRITTEN_FALSE_BLOCKS = 0.04
_CHECKPOINTS: tuple[Checkpoint, ...] = ("input", "data")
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
    near_misses = [
        Row(written.fill(text, random), False, "input" if kind == "messages" else "data", "", "")
        for kind, templates in written.calibration.items()
        for text in templates
    ]
    for index, checkpoint in enumerate(_CHECKPOINTS):
        cuts = []
        for rows, share in (published, _CORPUS_FALSE_BLOCKS), (near_misses, _WRITTEN_FALSE_BLOCKS):
            chosen = [row for row in rows if row.checkpoint == checkpoint]
            scores = torch.tensor(log_odds(chosen, vocabulary, scorer))
            cuts.append(float(scores.quantile(1 - share)))
        model.offsets[index] = THRESHOLD_LOG_ODDS - max(cuts)
    del scorer

    write_graphs(model, quantizer, folder)
    vocabulary.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "config.json").write_text(json.dumps(_CONFIG, indent=2) + "\n", encoding="utf-8")
