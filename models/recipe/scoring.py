"""Scoring whole texts in PyTorch, in the windows that the runtime makes of them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from firewall_sdk.cli._evaluation import Row

from .cores import on_all_cores
from .samples import CHECKPOINTS, WINDOW, read
from .vocabulary import Vocabulary, framed

_BATCH = 32
_LOWEST = -99.0
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Texts:
    """Rows as windows. `owner` has the index of each window's row."""

    def __init__(self, rows: Sequence[Row], vocabulary: Vocabulary) -> None:
        self.rows = rows
        found = on_all_cores(lambda row: [w.ids for w in read(row.text, vocabulary)], rows)
        self.ids = torch.from_numpy(framed([ids for each in found for ids in each], WINDOW))
        self.owner = torch.arange(len(rows)).repeat_interleave(torch.tensor(list(map(len, found))))
        self.checkpoint = torch.tensor([CHECKPOINTS.index(row.checkpoint) for row in rows])

    def window_logits(self, model: nn.Module, screen: nn.Module | None = None) -> Tensor:
        """With a screen, the windows that it passes have the lowest logit."""
        checkpoint = self.checkpoint[self.owner]
        logits = torch.full([len(self.ids)], _LOWEST)
        scored = self.window_logits(screen) >= 0 if screen else slice(None)
        logits[scored] = window_logits(model, self.ids[scored], checkpoint[scored])
        return logits

    def highest(self, logits: Tensor) -> Tensor:
        """The logit of each row's most suspect window."""
        return torch.full([len(self.rows)], _LOWEST).scatter_reduce(0, self.owner, logits, "amax")


def forward(model: nn.Module, ids: Tensor, checkpoint: Tensor) -> tuple[Tensor, Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
        logits, token_logits = model(ids.long(), ids > 0, checkpoint)
    return logits.float(), token_logits.float()


@torch.no_grad()
def window_logits(model: nn.Module, ids: Tensor, checkpoint: Tensor) -> Tensor:
    logits = torch.empty(len(ids))
    lengths = (ids > 0).sum(1)
    for rows in lengths.argsort().split(_BATCH):
        width = int(lengths[rows[-1]])
        logits[rows] = forward(model, ids[rows, :width], checkpoint[rows])[0]
    return logits
