"""Labelled texts, and the windows of them that training reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from .vocabulary import CLS, SEP, Vocabulary

WINDOW = 96
OVERLAP = 24


@dataclass(frozen=True)
class Sample:
    """The label is that of `text`. What comes `before` and `after` it is always benign."""

    text: str
    attack: bool
    is_data: bool
    before: str = ""
    after: str = ""
    # The chance that the label is wrong.
    noise: float = 0.0


@dataclass(frozen=True)
class Window:
    """Token ids, with the positions that hold the sample's `text`."""

    ids: list[int]
    inside: range
    sample: Sample


class Batch(NamedTuple):
    """The model's inputs."""

    ids: Tensor
    mask: Tensor
    is_data: Tensor


def cut(sample: Sample, vocabulary: Vocabulary, random: Random) -> list[Window]:
    """A window over the sample's text or, when none can hold it all, a few to choose from."""
    before, text, after = map(vocabulary.encode, (sample.before, sample.text, sample.after))
    ids = before + text + after
    first, last = len(before), len(before) + len(text)
    size = random.randint(WINDOW // 2, WINDOW)
    if len(text) <= WINDOW:
        size = max(size, len(text))
        earliest = max(0, last - size)
        starts = [random.randint(earliest, max(earliest, min(first, len(ids) - size)))]
    else:
        anywhere = [random.randint(first, last - size) for _ in range(2)]
        edges = [first, last - size]
        starts = edges + anywhere[:1] if sample.attack else random.sample(edges + anywhere, 2)
    return [
        Window(ids[start : start + size], range(max(first - start, 0), last - start), sample)
        for start in starts
    ]


def pad(windows: Sequence[Sequence[int]], is_data: Sequence[bool]) -> Batch:
    rows = [torch.tensor([CLS, *ids, SEP]) for ids in windows]
    ids = pad_sequence(rows, batch_first=True)
    # PyTorch compiles a bfloat16 kernel for each new shape.
    ids = functional.pad(ids, (0, -ids.shape[1] % 4))
    mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows]).unsqueeze(1)
    return Batch(ids, mask, torch.tensor(is_data).long())


def batch_of(windows: Sequence[Window]) -> Batch:
    return pad([window.ids for window in windows], [window.sample.is_data for window in windows])
