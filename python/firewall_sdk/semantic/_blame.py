"""Which passages of the windows that score too high hold the attack, and which parts of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# In characters. A longer passage is not given up whole.
_LONGEST_WHOLE = 1000
# Fewer marked tokens at a passage's edge are spill from the attack beside it.
_FEWEST_MARKS = 3
# A passage is let off if, alone, it scores under this share of what its neighbour does.
_LEAST_SHARE = 0.1
# Bounds the work on a text that is all attacks.
_MOST_SCORED_ALONE = 64
# Such as a record's key, which says nothing by itself.
_LONE_WORD = re.compile(r"[\w-]+", re.ASCII)


class Score(NamedTuple):
    """`marks` are the places in the window that the attack takes, if the model tells."""

    probability: float
    marks: Sequence[int] = ()


# A window's score, and for each place in the window the index of its passage.
Scored = tuple[Score, Sequence[int]]


@dataclass
class Blame:
    """`shares` are the ranges, from 0 to 1, of a long passage's tokens that hold the attack."""

    probability: float = 0.0
    shares: list[tuple[float, float]] = field(default_factory=list)


def blame(
    scored: Sequence[Scored],
    passages: Sequence[str],
    threshold: float,
    overlap: int,
    score_alone: Callable[[str], float],
) -> dict[int, Blame]:
    """By the index of the passage. The windows of a long one share `overlap` tokens."""
    blamed: dict[int, Blame] = defaultdict(Blame)
    if not any(_blocks(score, threshold) for score, _ in scored):
        return blamed
    marked: dict[int, list[tuple[int, int]]] = defaultdict(list)
    lengths: dict[int, int] = {}
    spare = _MOST_SCORED_ALONE
    for score, owners in scored:
        offsets = {at: lengths.get(at, overlap) - overlap for at in set(owners)}
        lengths |= {at: offsets[at] + count for at, count in Counter(owners).items()}
        if not _blocks(score, threshold):
            continue
        suspects = _suspects(score.marks, owners, passages)
        long = {at for at in suspects if len(passages[at]) > _LONGEST_WHOLE}
        if 1 < len(suspects) <= spare and not long:
            spare -= len(suspects)
            suspects = list(_guilty({at: score_alone(passages[at]) for at in suspects}))
        for at in suspects:
            blamed[at].probability = max(blamed[at].probability, score.probability)
            if at in long and score.marks:
                places = [mark - owners.index(at) for mark in score.marks if owners[mark] == at]
                marked[at].append((offsets[at] + places[0], offsets[at] + places[-1] + 1))
    for at, ranges in marked.items():
        blamed[at].shares = [(first / lengths[at], last / lengths[at]) for first, last in ranges]
    return blamed


def _blocks(score: Score, threshold: float) -> bool:
    return score.probability > 0 and score.probability >= threshold


def _suspects(marks: Sequence[int], owners: Sequence[int], passages: Sequence[str]) -> list[int]:
    """The passages that the marks point to, or all of the window's if nothing is marked."""
    sizes, marked = Counter(owners), Counter(owners[mark] for mark in marks)
    clear = [at for at, count in marked.items() if count >= min(_FEWEST_MARKS, sizes[at] / 2)]
    lone = {at for at in sizes if sizes[at] <= _FEWEST_MARKS and _LONE_WORD.fullmatch(passages[at])}
    choices = [clear, list(marked or sizes)]
    wordy = ([at for at in each if at not in lone] for each in choices)
    return next(filter(None, [*wordy, *choices]))


def _guilty(alone: dict[int, float]) -> Iterator[int]:
    """Marks run on into an honest neighbour, but read alone it is plainly harmless."""
    least = _LEAST_SHARE * max(alone.values())
    return (at for at, probability in alone.items() if probability >= least)
