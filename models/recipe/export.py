"""Writing a weights folder."""

import json
from pathlib import Path

from torch import Tensor

from .graphs import SCREEN_FILE, write_graphs
from .network import Models
from .quantize import Quantizer
from .samples import CHECKPOINTS, OVERLAP, WINDOW
from .vocabulary import CLS, PAD, SEP, Vocabulary

_CONFIG = {
    "id2label": {"0": "SAFE", "1": "INJECTION"},
    "window": WINDOW,
    "overlap": OVERLAP,
    "data_token_type": CHECKPOINTS.index("data"),
    "description_token_type": CHECKPOINTS.index("description"),
    "screen": SCREEN_FILE,
    "pad_token_id": PAD,
    "cls_token_id": CLS,
    "sep_token_id": SEP,
}


def export(
    models: Models, vocabulary: Vocabulary, windows: tuple[Tensor, Tensor], folder: Path
) -> None:
    """`windows` are the ids and checkpoints of a sample, which sets the ranges of INT8."""
    model, screen = models.classifier, models.screen
    pairs = zip(*(column.long().unsqueeze(1) for column in windows), strict=True)
    unpadded = ((ids[ids > 0][None], checkpoint) for ids, checkpoint in pairs)
    quantizer = Quantizer(model, ((ids, ids > 0, checkpoint) for ids, checkpoint in unpadded))
    folder.mkdir(parents=True, exist_ok=True)
    write_graphs(model, screen, quantizer, folder)
    vocabulary.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "config.json").write_text(json.dumps(_CONFIG, indent=2) + "\n", encoding="utf-8")
