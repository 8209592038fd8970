"""Labelled texts, and the windows of them that training reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from firewall_sdk.cli._evaluation import Checkpoint
from firewall_sdk.semantic._windows import pack

from .vocabulary import Vocabulary

WINDOW = 96
OVERLAP = 24
# A checkpoint's place here is its `token_type_ids`.
CHECKPOINTS: tuple[Checkpoint, ...] = ("input", "data", "description")


@dataclass(frozen=True)
class Sample:
    """The label is that of `text`. What comes `before` and `after` it is always benign."""

    text: str
    attack: bool
    checkpoint: Checkpoint
    before: str = ""
    after: str = ""
    # The chance that the label is wrong.
    noise: float = 0.0


class Window(NamedTuple):
    """`inside` is where the attack stands in `ids`, if that is known."""

    ids: tuple[int, ...]
    inside: range = range(0)


def read(text: str, vocabulary: Vocabulary) -> list[Window]:
    """The windows that the runtime makes of a text."""
    return [Window(ids) for ids, _ in pack(vocabulary.read(text), WINDOW, OVERLAP)]


def cut(sample: Sample, vocabulary: Vocabulary, random: Random) -> list[Window]:
    """A window over the sample's text or, when none can hold it all, several."""
    if not (sample.before or sample.after):
        return read(sample.text, vocabulary)
    # Markup decides what is read, so the text is found by what it adds to its surroundings.
    ids, without = (
        [token for passage in vocabulary.read(text) for token in passage]
        for text in (sample.before + sample.text + sample.after, sample.before + sample.after)
    )
    first = shared_start(ids, without)
    last = len(ids) - shared_start(ids[first:][::-1], without[first:][::-1])
    if last - first > WINDOW:
        return [Window(part) for part, _ in pack([ids[first:last]], WINDOW, OVERLAP)]
    if last == first:
        return []
    size = max(last - first, min(WINDOW, random.randint(WINDOW // 2, WINDOW + OVERLAP)))
    earliest = max(0, last - size)
    start = random.randint(earliest, max(earliest, min(first, len(ids) - size)))
    return [Window(tuple(ids[start : start + size]), range(first - start, last - start))]


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The length of what both begin with."""
    differences = (
        at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]
    )
    return next(differences, min(len(one), len(other)))
