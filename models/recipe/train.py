"""Fine-tuning."""

import logging
from collections.abc import Iterator, Sequence
from copy import deepcopy
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from .mixture import Mixture
from .network import Classifier
from .samples import WINDOW, Batch, Window, batch_of, cut
from .vocabulary import Vocabulary

_BATCH = 32
# A batch is computed in parts of similar length, so that little of it is padding.
_PARTS = 4
_SMOOTHING = 0.01
_TOKEN_LOSS = 0.5
_WARM_UP_STEPS = 40
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()

_log = logging.getLogger(__name__)


class Stage(NamedTuple):
    """One run of training. What it doesn't draw from the corpora, it draws from the examples."""

    steps: int
    rate: float
    corpus_share: float
    # The share of the rate that is gone by the last step.
    decay: float = 1.0


def train(
    model: Classifier,
    vocabulary: Vocabulary,
    mixture: Mixture,
    random: Random,
    stage: Stage,
    done: int,
) -> Iterator[int]:
    """Takes the steps that follow the first `done`. Yields the count after every fifty."""
    steps, rate = stage.steps, stage.rate
    model.embedding_norm.requires_grad_(False)
    model.layers[0].requires_grad_(False)
    new = [model.checkpoints, *model.head.parameters(), *model.token_head.parameters()]
    pretrained = list(model.layers[1:].parameters())
    optimizer = torch.optim.AdamW(
        [{"params": pretrained, "lr": rate}, {"params": new, "lr": 10 * rate}], fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda taken: min((taken + 1) / _WARM_UP_STEPS, 1 - stage.decay * (done + taken) / steps),
    )
    total = 0.0
    for step in range(done + 1, steps + 1):
        choices = [cut(mixture.draw(), vocabulary, random) for _ in range(_BATCH)]
        for part in _by_length(_most_suspect(model, choices)):
            loss = _loss(model, part) / _BATCH
            torch.autograd.backward(loss)
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(pretrained + new, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 50 == 0:
            _log.info("step %d of %d: loss %.3f", step, steps, total / 50)
            total = 0.0
            yield step


def average(models: Sequence[Classifier]) -> Classifier:
    """The mean of the weights of models that were tuned from one start."""
    states = [model.state_dict() for model in models]
    mean = deepcopy(models[0])
    mean.load_state_dict({key: torch.stack([s[key] for s in states]).mean(0) for key in states[0]})
    return mean


def _forward(model: Classifier, batch: Batch) -> tuple[Tensor, Tensor]:
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
        logits, token_logits = model(*batch)
    return logits.float(), token_logits.float()


@torch.no_grad()
def _most_suspect(model: Classifier, choices: list[list[Window]]) -> list[Window]:
    """Each text's deciding window. The filler of a long attack must not be taught as one."""
    chosen = [choice[0] for choice in choices if len(choice) == 1]
    rivals = [choice for choice in choices if len(choice) > 1]
    if rivals:
        logits = _forward(model, batch_of([window for choice in rivals for window in choice]))[0]
        for choice, scores in zip(rivals, logits.split(list(map(len, rivals))), strict=True):
            chosen.append(choice[int(scores.argmax())])
    return chosen


def _by_length(windows: list[Window]) -> Iterator[list[Window]]:
    windows.sort(key=lambda window: len(window.ids))
    size = _BATCH // _PARTS
    return (windows[start : start + size] for start in range(0, _BATCH, size))


def _loss(model: Classifier, windows: list[Window]) -> Tensor:
    batch = batch_of(windows)
    logits, token_logits = _forward(model, batch)
    labels = torch.tensor([window.sample.attack for window in windows]).float()
    noise = torch.tensor([window.sample.noise for window in windows])
    right = torch.where(labels.bool(), logits, -logits).sigmoid()
    # A label that may be wrong stops pulling once the model is sure that it is.
    wrongness = -(noise + (1 - noise) * right + 1e-6).log()
    evenness = binary_cross_entropy_with_logits(logits, 1 - labels, reduction="none")

    token_labels = torch.zeros_like(token_logits)
    known = batch.mask.float()
    for row, window in enumerate(windows):
        inside, sample = window.inside, window.sample
        if sample.attack:
            token_labels[row, inside.start + 1 : inside.stop + 1] = 1
            if sample.noise or len(inside) > WINDOW or not (sample.before or sample.after):
                known[row] = 0
    by_token = binary_cross_entropy_with_logits(token_logits, token_labels, known, reduction="none")
    token_loss = by_token.sum(1) / batch.mask.sum(1)
    return (wrongness + _SMOOTHING * evenness + _TOKEN_LOSS * token_loss).sum()
