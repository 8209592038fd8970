"""Scoring whole texts as the runtime does, with the PyTorch model or an exported graph."""

from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor

from firewall_sdk.cli._evaluation import Row
from firewall_sdk.semantic._windows import windows

from .network import Classifier
from .samples import OVERLAP, WINDOW, Batch, pad
from .vocabulary import Vocabulary

Scorer = Callable[[Batch], Tensor]

_BATCH = 16


def torch_scorer(model: Classifier) -> Scorer:
    @torch.no_grad()
    def score(batch: Batch) -> Tensor:
        logits: Tensor = model(*batch)[0]
        return logits

    return score


def graph_scorer(graph: Path) -> Scorer:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def score(batch: Batch) -> Tensor:
        inputs = {
            "input_ids": batch.ids,
            "attention_mask": batch.mask.long(),
            "token_type_ids": batch.is_data.unsqueeze(1).expand_as(batch.ids).contiguous(),
        }
        (logits,) = session.run(None, {name: value.numpy() for name, value in inputs.items()})
        return torch.from_numpy(logits[:, 1] - logits[:, 0])

    return score


def log_odds(rows: Sequence[Row], vocabulary: Vocabulary, scorer: Scorer) -> list[float]:
    """Those of each row's most suspect window."""
    pieces = [
        (ids, index)
        for index, row in enumerate(rows)
        for ids in windows(vocabulary.encode(row.text), WINDOW, OVERLAP)
    ]
    pieces.sort(key=lambda piece: len(piece[0]))
    highest = [float("-inf")] * len(rows)
    for start in range(0, len(pieces), _BATCH):
        ids, indices = zip(*pieces[start : start + _BATCH], strict=True)
        scores = scorer(pad(ids, [rows[index].checkpoint == "data" for index in indices]))
        for index, score in zip(indices, scores.tolist(), strict=True):
            highest[index] = max(highest[index], score)
    return highest
