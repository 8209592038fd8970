"""The classifier in PyTorch: the lower layers of MiniLM, the last of which pools."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .pretrained import ENCODER, WORD_EMBEDDINGS
from .vocabulary import Vocabulary

WIDTH = 384
HEADS = 12
LAYERS = 5
POSITIONS = 128
NORM_EPSILON = 1e-12

_PRETRAINED_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "shrink": "output.dense",
    "output_norm": "output.LayerNorm",
}


class Layer(nn.Module):
    """A BERT layer whose queries need not be the tokens that it attends to."""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.attention_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        self.expand = nn.Linear(WIDTH, 4 * WIDTH)
        self.shrink = nn.Linear(4 * WIDTH, WIDTH)
        self.output_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)

    def forward(self, queries: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        attended = functional.scaled_dot_product_attention(
            _by_head(self.query(queries)),
            _by_head(self.key(tokens)),
            _by_head(self.value(tokens)),
            attn_mask=mask[:, None, None, :],
        )
        hidden = self.attention_norm(queries + self.merge(attended.transpose(1, 2).flatten(2)))
        output: Tensor = self.output_norm(
            hidden + self.shrink(functional.gelu(self.expand(hidden)))
        )
        return output


class Classifier(nn.Module):
    """Gives a window the log-odds of holding an injection.

    The word embeddings stay as they were pretrained, so a word that training never saw is still
    near its synonyms and translations.
    """

    words: Tensor
    positions: Tensor
    rows: Tensor
    shares: Tensor
    offsets: Tensor

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        weights = ENCODER.weights()
        # Both checkpoints start as BERT's first segment, the only one that MiniLM was tuned on.
        segment = weights["embeddings.token_type_embeddings.weight"][0]
        positions = weights["embeddings.position_embeddings.weight"][:POSITIONS] + segment
        self.register_buffer("words", weights[WORD_EMBEDDINGS], persistent=False)
        self.register_buffer("positions", positions, persistent=False)
        self.register_buffer("rows", vocabulary.rows, persistent=False)
        self.register_buffer("shares", vocabulary.shares, persistent=False)
        self.embedding_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        _load(self.embedding_norm, weights, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        for index, layer in enumerate(self.layers):
            for name, pretrained in _PRETRAINED_NAMES.items():
                _load(layer.get_submodule(name), weights, f"encoder.layer.{index}.{pretrained}")
        self.checkpoints = nn.Parameter(torch.zeros(2, WIDTH))
        self.head = nn.Linear(WIDTH, 1)
        # The calibration of each checkpoint.
        self.register_buffer("offsets", torch.zeros(2), persistent=False)
        # Training only: saying which tokens are the attack teaches more than one bit a window.
        self.token_head = nn.Linear(WIDTH, 1)

    def forward(self, ids: Tensor, mask: Tensor, is_data: Tensor) -> tuple[Tensor, Tensor]:
        """The log-odds of each window, and of each token."""
        words = (self.words[self.rows[ids]] * self.shares[ids].unsqueeze(-1)).sum(2)
        tokens = self.embedding_norm(words + self.positions[: ids.shape[1]])
        *full, pooling = self.layers
        for index, layer in enumerate(full):
            # Added above the first layer, which can then stay frozen.
            if index == 1:
                tokens = tokens + self.checkpoints[is_data].unsqueeze(1)
            tokens = layer(tokens, tokens, mask)
        mean = (mask / mask.sum(1, keepdim=True)).unsqueeze(1) @ tokens
        logits = self.head(pooling(mean, tokens, mask)).flatten() + self.offsets[is_data]
        return logits, self.token_head(tokens).squeeze(-1)


def _by_head(hidden: Tensor) -> Tensor:
    return hidden.view(*hidden.shape[:2], HEADS, WIDTH // HEADS).transpose(1, 2)


def _load(module: nn.Module, weights: dict[str, Tensor], name: str) -> None:
    module.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
