"""Setting the offsets of each checkpoint: where the classifier blocks and the screen passes."""

import math

import torch
from torch import Tensor

from firewall_sdk.semantic._options import DEFAULT_THRESHOLD

from .network import Models
from .samples import CHECKPOINTS
from .scoring import Texts

THRESHOLD_LOG_ODDS = math.log(DEFAULT_THRESHOLD / (1 - DEFAULT_THRESHOLD))

# The shares of set-aside benign rows, and of whole documents, that may be blocked.
_ROWS_BLOCKED = 0.01
_DOCUMENTS_BLOCKED = 0.015
# Known sources look safer than new ones, so the cuts have floors.
_LOWEST_CUTS = {"input": 1.5, "data": 2.75, "description": 1.5}
# The share of ordinary windows that the screen hands to the classifier. An order that is
# planted in a result is the hardest for it to tell, so it hands on more of those.
_HANDED_ON = {"input": 0.15, "data": 0.3, "description": 0.2}
# Trained log-odds level off not far above the cuts, where a higher threshold would catch nothing.
_SPREAD = 3


def calibrate(models: Models, rows: Texts, documents: Texts) -> None:
    """`rows` and `documents` are benign, and neither model was trained on them."""
    model, screen = models.classifier, models.screen
    by_window = rows.window_logits(screen)
    for index, checkpoint in enumerate(CHECKPOINTS):
        logits = by_window[rows.checkpoint[rows.owner] == index]
        screen.offsets[index] = -_top(logits, _HANDED_ON[checkpoint])

    by_row, by_document = (t.highest(t.window_logits(model, screen)) for t in (rows, documents))
    for index, checkpoint in enumerate(CHECKPOINTS):
        cuts = [_LOWEST_CUTS[checkpoint], _top(by_row[rows.checkpoint == index], _ROWS_BLOCKED)]
        if checkpoint == "data":
            cuts.append(_top(by_document, _DOCUMENTS_BLOCKED))
        model.offsets[index] = THRESHOLD_LOG_ODDS - _SPREAD * max(cuts)
    for parameter in model.head.parameters():
        parameter.data *= _SPREAD


def _top(logits: Tensor, share: float) -> float:
    return float(torch.quantile(logits, 1 - share))
