"""In PyTorch: the classifier, made of MiniLM's lower layers, and the screen before it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .pretrained import ENCODER, WORD_EMBEDDINGS
from .samples import CHECKPOINTS
from .vocabulary import Vocabulary

WIDTH = 384
HEADS = 12
LAYERS = 5
POSITIONS = 128
NORM_EPSILON = 1e-12
SCREEN_WIDTH = 80
SCREEN_DILATIONS = (1, 2, 4)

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
        # Written out, as the gradient of PyTorch's own attention is slow on a CPU.
        query = _by_head(self.query(queries)) * (WIDTH // HEADS) ** -0.5
        scores = query @ _by_head(self.key(tokens)).transpose(2, 3)
        scores = scores + (~mask[:, None, None, :] * -1e4).to(scores.dtype)
        attended = scores.softmax(3) @ _by_head(self.value(tokens))
        merged = self.merge(attended.transpose(1, 2).flatten(2))
        hidden = self.attention_norm(queries + merged)
        change = self.shrink(functional.gelu(self.expand(hidden)))
        output: Tensor = self.output_norm(hidden + change)
        return output


class Words(nn.Module):
    """The word embeddings.

    They stay as they were pretrained, so a word that training never saw is still near its synonyms
    and translations.
    """

    table: Tensor
    rows: Tensor
    shares: Tensor
    blended: Tensor

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        table, rows, shares = ENCODER.weights()[WORD_EMBEDDINGS], vocabulary.rows, vocabulary.shares
        blended = functional.embedding_bag(rows, table, per_sample_weights=shares, mode="sum")
        buffers = {"table": table, "rows": rows, "shares": shares, "blended": blended}
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.blended)


class Classifier(nn.Module):
    """Gives a window the log-odds of holding an injection, and each token those of being in it."""

    positions: Tensor
    offsets: Tensor

    def __init__(self, words: Words, layers: int = LAYERS) -> None:
        super().__init__()
        weights = ENCODER.weights()
        # Every checkpoint starts as BERT's first segment, the only one that MiniLM was tuned on.
        segment = weights["embeddings.token_type_embeddings.weight"][0]
        positions = weights["embeddings.position_embeddings.weight"][:POSITIONS] + segment
        self.words = words
        self.register_buffer("positions", positions, persistent=False)
        self.embedding_norm = nn.LayerNorm(WIDTH, NORM_EPSILON)
        _load(self.embedding_norm, weights, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer() for _ in range(layers))
        for index, layer in enumerate(self.layers):
            for name, pretrained in _PRETRAINED_NAMES.items():
                _load(layer.get_submodule(name), weights, f"encoder.layer.{index}.{pretrained}")
        self.checkpoints = nn.Parameter(torch.zeros(len(CHECKPOINTS), WIDTH))
        self.head = nn.Linear(WIDTH, 1)
        self.token_head = nn.Linear(WIDTH, 1)
        # The calibration of each checkpoint.
        self.register_buffer("offsets", torch.zeros(len(CHECKPOINTS)))

    def forward(self, ids: Tensor, mask: Tensor, checkpoint: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.embedding_norm(self.words(ids) + self.positions[: ids.shape[1]])
        *full, pooling = self.layers
        for index, layer in enumerate(full):
            # Added above the first layer, which can then stay frozen.
            if index == 1:
                tokens = tokens + functional.embedding(checkpoint, self.checkpoints).unsqueeze(1)
            tokens = layer(tokens, tokens, mask)
        mean = (mask / mask.sum(1, keepdim=True)).unsqueeze(1) @ tokens
        logits = self.head(pooling(mean, tokens, mask)).flatten() + self.offsets[checkpoint]
        return logits, self.token_head(tokens).squeeze(-1)


class Screen(nn.Module):
    """A few convolutions over the same words. Below 0, a window is not worth the classifier."""

    offsets: Tensor

    def __init__(self, words: Words, width: int = SCREEN_WIDTH) -> None:
        super().__init__()
        self.words = words
        self.narrow = nn.Linear(WIDTH, width)
        nn.init.normal_(self.narrow.weight, std=0.5)
        self.checkpoints = nn.Parameter(torch.zeros(len(CHECKPOINTS), width))
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=step, dilation=step) for step in SCREEN_DILATIONS
        )
        self.hidden = nn.Linear(width, 2 * width)
        self.head = nn.Linear(2 * width, 1)
        self.token_head = nn.Linear(width, 1)
        self.register_buffer("offsets", torch.zeros(len(CHECKPOINTS)))

    def forward(self, ids: Tensor, mask: Tensor, checkpoint: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.norm(self.narrow(self.words(ids)))
        tokens = tokens + functional.embedding(checkpoint, self.checkpoints).unsqueeze(1)
        present = mask.unsqueeze(1)
        tokens = tokens.transpose(1, 2) * present
        for convolution in self.convolutions:
            tokens = (tokens + convolution(tokens).relu()) * present
        # The highest of each feature, so that no amount of ordinary text waters an attack down.
        pooled = tokens.relu().amax(2)
        logits = self.head(self.hidden(pooled).relu()).flatten() + self.offsets[checkpoint]
        return logits, self.token_head(tokens.transpose(1, 2)).squeeze(-1)


class Models(nn.Module):
    """A classifier and its screen, which are trained and stored together."""

    def __init__(self, words: Words) -> None:
        super().__init__()
        self.classifier, self.screen = Classifier(words), Screen(words)


def _by_head(hidden: Tensor) -> Tensor:
    return hidden.view(*hidden.shape[:2], HEADS, WIDTH // HEADS).transpose(1, 2)


def _load(module: nn.Module, weights: dict[str, Tensor], name: str) -> None:
    module.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
