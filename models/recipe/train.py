"""Fine-tuning the classifier, and teaching the screen to foresee it."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from .network import Classifier, Screen
from .noise import Noise
from .pool import Kind, Pool
from .scoring import forward, window_logits

_SHARES = {
    Kind.PUBLISHED_ATTACK: 0.11,
    Kind.PUBLISHED_BENIGN: 0.17,
    Kind.MIXED: 0.56,
    Kind.DOCUMENT: 0.08,
}
# The rest of a batch is the real benign windows that the model finds most suspect.
_MINED_SHARE = 1 - sum(_SHARES.values())
_MINED_ONE_IN = 40
_ROUNDS = 4
_SMOOTHING = 0.002
_TOKEN_LOSS = 0.5
_WARM_UP_STEPS = 60
# The screen learns softened scores, since it must rank ordinary windows too.
_TEMPERATURE = 2.0

_log = logging.getLogger(__name__)


class Stage(NamedTuple):
    steps: int
    rate: float
    batch: int = 256


def train(model: Classifier, pool: Pool, noise: Noise, stage: Stage) -> None:
    new = [model.checkpoints, *model.head.parameters(), *model.token_head.parameters()]
    groups = [(list(model.layers[1:].parameters()), 1.0), (new, 10.0)]
    model.embedding_norm.requires_grad_(False)
    model.layers[0].requires_grad_(False)
    optimiser = Optimiser(groups, stage)
    for batch in batches(model, pool, stage):
        model.train()
        optimiser.step(loss(batch, *forward(model, noise(batch.ids.long()), batch.checkpoint)))
    model.eval()


def train_screen(screen: Screen, model: Classifier, pool: Pool, noise: Noise, stage: Stage) -> None:
    optimiser = Optimiser([(list(screen.parameters()), 1.0)], stage)
    for batch in batches(model, pool, stage, rounds=1):
        ids = noise(batch.ids.long())
        with torch.no_grad():
            taught = forward(model, ids, batch.checkpoint)
        logits, token_logits = forward(screen, ids, batch.checkpoint)
        window, token = ((logit / _TEMPERATURE).sigmoid() for logit in taught)
        by_token = binary_cross_entropy_with_logits(token_logits, token, reduction="none")
        optimiser.step(
            binary_cross_entropy_with_logits(logits, window)
            + _TOKEN_LOSS * by_token[ids > 0].mean()
        )
    screen.eval()


class Optimiser:
    """AdamW, with a rate that warms up and then falls to nothing."""

    def __init__(self, groups: list[tuple[list[nn.Parameter], float]], stage: Stage) -> None:
        self._parameters = [parameter for parameters, _ in groups for parameter in parameters]
        rates = [{"params": group, "lr": factor * stage.rate} for group, factor in groups]
        self._adam = torch.optim.AdamW(rates, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._adam, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / stage.steps)
        )

    def step(self, loss: Tensor) -> None:
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._adam.step()
        self._schedule.step()
        self._adam.zero_grad()
        if self._schedule.last_epoch % 500 == 0:
            _log.info("step %d: loss %.3f", self._schedule.last_epoch, loss.item())


def batches(model: nn.Module, pool: Pool, stage: Stage, rounds: int = _ROUNDS) -> Iterator[Pool]:
    """Between rounds, the model says which windows are worth drawing."""
    for finished in range(rounds):
        is_trained = finished > 0 or rounds == 1
        weights = _weights(model if is_trained else None, pool)
        rows = torch.multinomial(weights, stage.steps // rounds * stage.batch, replacement=True)
        for part in rows.split(stage.batch):
            yield pool[part]


def _weights(model: nn.Module | None, pool: Pool) -> Tensor:
    weights, mined = pool.weight.clone(), torch.zeros_like(pool.weight)
    if model is not None:
        model.eval()
        # The filler of a long attack must not be taught as one.
        long = (pool.attack & (pool.bag.bincount()[pool.bag] > 1)).nonzero().flatten()
        odds = window_logits(model, pool.ids[long], pool.checkpoint[long]).clamp(max=3).exp()
        bags = pool.bag[long]
        totals = weights.new_zeros(int(pool.bag.max()) + 1).index_add_(0, bags, odds)
        weights[long] *= odds / totals[bags] * bags.bincount()[bags].sqrt()

        real = (~pool.attack & (pool.kind != Kind.MIXED)).nonzero().flatten()
        real = real[torch.rand(len(real), device=real.device) < 0.3]
        logits = window_logits(model, pool.ids[real], pool.checkpoint[real])
        mined[real[logits.topk(1 + len(real) // _MINED_ONE_IN).indices]] = 1
        mined *= _MINED_SHARE / mined.sum()
    for kind, share in _SHARES.items():
        weights[pool.kind == kind] *= share / weights[pool.kind == kind].sum()
    return weights + mined


def loss(batch: Pool, logits: Tensor, token_logits: Tensor) -> Tensor:
    right = torch.where(batch.attack, logits, -logits).sigmoid()
    # A label that may be wrong stops pulling once the model is sure that it is.
    wrongness = -(batch.noise + (1 - batch.noise) * right + 1e-6).log()
    evenness = binary_cross_entropy_with_logits(logits, (~batch.attack).float(), reduction="none")

    places = torch.arange(batch.ids.shape[1], device=logits.device)
    inside = (places >= batch.start[:, None]) & (places < batch.stop[:, None])
    present = batch.ids > 0
    known = present & (~batch.attack | (batch.stop > 0))[:, None]
    labels = (inside & batch.attack[:, None]).float()
    by_token = binary_cross_entropy_with_logits(token_logits, labels, reduction="none") * known
    token_loss = by_token.sum(1) / present.sum(1)
    return (wrongness + _SMOOTHING * evenness + _TOKEN_LOSS * token_loss).mean()
