"""Training the classifier and its screen side by side.

The screen learns from every window that is drawn. The classifier costs thirty times as much, so it
learns from a few of them, mostly those that the screen gets wrong.
"""

import logging
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from .network import Models, Screen
from .noise import Noise
from .pool import Kind, Pool
from .scoring import forward, window_logits

_SHARES = {
    Kind.PUBLISHED_ATTACK: 0.11,
    Kind.PUBLISHED_BENIGN: 0.2,
    Kind.MIXED: 0.5,
    Kind.DOCUMENT: 0.17,
}
# The rest of a draw is the real benign windows that the models find most suspect.
_MINED_SHARE = 1 - sum(_SHARES.values())
_SUSPECTS = 4000
_MINED = 1000
_DRAWN = 200
_BATCH = 40
_PARTS = 3
# A window that the screen gets right is this much as likely to be chosen as one that it gets wrong.
_EASY = 0.08
_SCREEN_RATE = 20
_SMOOTHING = 0.002
_TOKEN_LOSS = 0.5
_WARM_UP_STEPS = 40

_log = logging.getLogger(__name__)


class Stage(NamedTuple):
    """Hard windows are mined anew for each round. `decay` of the rate is gone by the last step."""

    steps: int
    rate: float
    rounds: int = 1
    decay: float = 1.0


def train(models: Models, pool: Pool, noise: Noise, stage: Stage) -> None:
    model, screen = models.classifier, models.screen
    model.embedding_norm.requires_grad_(False)
    model.layers[0].requires_grad_(False)
    new = [model.checkpoints, *model.head.parameters(), *model.token_head.parameters()]
    learner = Learner(model, [(list(model.layers[1:].parameters()), 1), (new, 10)], stage)
    screen_learner = _screen_learner(screen, stage)
    for step, drawn in enumerate(_draws(models, pool, noise, stage), start=1):
        wrongness = screen_learner.step(drawn)
        chosen = torch.multinomial(wrongness + _EASY, _BATCH).sort().values
        learner.step(drawn[chosen])
        if step % 100 == 0:
            losses = learner.recent_loss(), screen_learner.recent_loss()
            _log.info("step %d of %d: loss %.3f, the screen's %.3f", step, stage.steps, *losses)


def train_screen(models: Models, pool: Pool, noise: Noise, stage: Stage) -> None:
    """The screen alone, which goes on gaining long after the classifier has stopped."""
    learner = _screen_learner(models.screen, stage)
    for drawn in _draws(None, pool, noise, stage):
        learner.step(drawn)


def mean(branches: Sequence[Models]) -> Models:
    """The mean of the weights of models that were tuned from one start."""
    states = [models.state_dict() for models in branches]
    result = deepcopy(branches[0])
    result.load_state_dict({k: torch.stack([s[k] for s in states]).mean(0) for k in states[0]})
    return result


class Learner:
    """AdamW, with a rate that warms up and then falls. Each group has its multiple of the rate."""

    def __init__(
        self, model: nn.Module, groups: list[tuple[list[nn.Parameter], int]], stage: Stage
    ) -> None:
        self._model = model
        self._losses: list[float] = []
        rates = [{"params": group, "lr": factor * stage.rate} for group, factor in groups]
        self._adam = torch.optim.AdamW(rates, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._adam,
            lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - stage.decay * step / stage.steps),
        )

    def step(self, batch: Pool) -> Tensor:
        """Learns from windows sorted by length, and says how wrong it was on each, from 0 to 1."""
        scores, total = [], 0.0
        for part in batch.in_parts(_PARTS):
            logits, token_logits = forward(self._model, part.ids, part.checkpoint)
            loss = _loss(part, logits, token_logits) / len(batch)
            torch.autograd.backward(loss)
            scores.append(logits.detach().sigmoid())
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
        self._adam.step()
        self._schedule.step()
        self._adam.zero_grad()
        self._losses.append(total)
        return (batch.attack.float() - torch.cat(scores)).abs()

    def recent_loss(self) -> float:
        return sum(self._losses[-100:]) / 100


def _screen_learner(screen: Screen, stage: Stage) -> Learner:
    return Learner(screen, [(list(screen.parameters()), _SCREEN_RATE)], stage)


def _draws(miners: Models | None, pool: Pool, noise: Noise, stage: Stage) -> Iterator[Pool]:
    for finished in range(stage.rounds):
        # Only the trunk has several rounds, and before its first there is nothing to mine with.
        is_trained = finished > 0 or stage.rounds == 1
        weights = _weights(miners if is_trained else None, pool)
        rows = torch.multinomial(weights, stage.steps // stage.rounds * _DRAWN, replacement=True)
        for drawn in map(pool.__getitem__, rows.split(_DRAWN)):
            yield replace(drawn, ids=noise(drawn.ids.long())).by_length()


def _weights(models: Models | None, pool: Pool) -> Tensor:
    weights, mined = pool.weight.clone(), torch.zeros_like(pool.weight)
    if models is not None:
        # The filler of a long attack must not be taught as one.
        long = (pool.attack & (pool.bag.bincount()[pool.bag] > 1)).nonzero().flatten()
        odds = _logits(models.screen, pool, long).clamp(max=3).exp()
        bags = pool.bag[long]
        totals = weights.new_zeros(int(pool.bag.max()) + 1).index_add_(0, bags, odds)
        weights[long] *= odds / totals[bags] * bags.bincount()[bags].sqrt()

        suspects = (~pool.attack & (pool.kind != Kind.MIXED)).nonzero().flatten()
        for model, count in ((models.screen, _SUSPECTS), (models.classifier, _MINED)):
            suspects = suspects[_logits(model, pool, suspects).topk(count).indices]
        mined[suspects] = _MINED_SHARE / _MINED
    for kind, share in _SHARES.items():
        weights[pool.kind == kind] *= share / weights[pool.kind == kind].sum()
    return weights + mined


def _logits(model: nn.Module, pool: Pool, rows: Tensor) -> Tensor:
    return window_logits(model, pool.ids[rows], pool.checkpoint[rows])


def _loss(batch: Pool, logits: Tensor, token_logits: Tensor) -> Tensor:
    right = torch.where(batch.attack, logits, -logits).sigmoid()
    # A label that may be wrong stops pulling once the model is sure that it is.
    wrongness = -(batch.noise + (1 - batch.noise) * right + 1e-6).log()
    evenness = binary_cross_entropy_with_logits(logits, (~batch.attack).float(), reduction="none")

    places = torch.arange(batch.ids.shape[1])
    inside = (places >= batch.start[:, None]) & (places < batch.stop[:, None])
    present = batch.ids > 0
    known = present & (~batch.attack | (batch.stop > 0))[:, None]
    labels = (inside & batch.attack[:, None]).float()
    by_token = binary_cross_entropy_with_logits(token_logits, labels, reduction="none") * known
    token_loss = by_token.sum(1) / present.sum(1)
    return (wrongness + _SMOOTHING * evenness + _TOKEN_LOSS * token_loss).sum()
