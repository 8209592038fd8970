"""Where in a text some tokens of a long passage stand, so that the rest of it can be kept."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate

Span = tuple[int, int]

_PIECE = re.compile(r".{1,40}(?=\s|\Z)|.{1,40}", re.DOTALL)
_WORD = re.compile(r"\w+")


def in_characters(
    passage: str, shares: Sequence[tuple[float, float]], count_tokens: Callable[[str], int]
) -> list[Span]:
    """For each range from 0 to 1 of the passage's tokens, a span that covers it."""
    pieces = _PIECE.findall(passage)
    characters = [0, *accumulate(map(len, pieces))]
    tokens = [0, *accumulate(map(count_tokens, pieces))]
    covering = _covering(tokens, characters)
    return [covering(round(first * tokens[-1]), round(last * tokens[-1])) for first, last in shares]


def in_source(passage: str, spans: Sequence[Span], source: str) -> list[Span]:
    """Spans of the markup or JSON that the passage was read from, in order and apart.

    A word that stands equally often in both ties them together. Each span grows to such words.
    """
    said, written = _starts_of_words(passage), _starts_of_words(source)
    shared = (word for word, starts in said.items() if len(starts) == len(written[word]))
    ties = [(0, 0)]
    for tie in sorted(
        tie for word in shared for tie in zip(said[word], written[word], strict=True)
    ):
        if tie[1] >= ties[-1][1]:
            ties.append(tie)
    covering = _covering(*zip(*ties, (len(passage), len(source)), strict=True))
    joined: list[Span] = []
    for start, end in sorted(covering(*span) for span in spans):
        if joined and start <= joined[-1][1]:
            earlier = joined.pop()
            joined.append((earlier[0], max(end, earlier[1])))
        else:
            joined.append((start, end))
    return joined


def _starts_of_words(text: str) -> defaultdict[str, list[int]]:
    starts = defaultdict(list)
    for word in _WORD.finditer(text):
        starts[word[0]].append(word.start())
    return starts


def _covering(known: Sequence[int], other: Sequence[int]) -> Callable[[int, int], Span]:
    """Both list the same places in two measures. A span in the first grows to the nearest ones."""
    return lambda start, end: (
        other[bisect_right(known, start) - 1],
        other[min(bisect_left(known, end), len(other) - 1)],
    )
