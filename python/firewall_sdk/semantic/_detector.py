"""Finds the passages of a value that a classifier takes for injections."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple, Protocol

from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.schemas import Finding
from firewall_sdk.semantic._cache import Cache
from firewall_sdk.semantic._options import Options
from firewall_sdk.semantic._passages import passages
from firewall_sdk.semantic._scheduler import Pending
from firewall_sdk.semantic._verdicts import found, spanning

MAX_WINDOWS = 8192

_CACHED_WINDOWS = 2 * MAX_WINDOWS
# Fewer marked tokens at a passage's edge are spill from the attack beside it.
_FEWEST_MARKS = 3
# In tokens. So short a message is cheap to score, and gives the screen little to go on.
_LONGEST_UNSCREENED = 32

_Path = tuple[object, ...]


class Score(NamedTuple):
    """`marks` are the places in the window that the attack takes, if the model tells."""

    probability: float
    marks: Sequence[int] = ()


_SCREENED_OUT = Score(0.0)


class Classifier(Protocol):
    """A window is whatever `windows` gives. It has a `size`, in tokens."""

    device: str
    batch_tokens: int

    def count_tokens(self, text: str) -> int: ...

    def windows(
        self, passages: Iterable[str], checkpoint: str
    ) -> Iterator[tuple[Any, Sequence[int]]]:
        """Windows that cover the passages, and for each place in one the index of its passage."""

    def screen(self, windows: Sequence[Any]) -> list[bool]:
        """Whether each window is worth scoring."""

    def scores(self, batch: Sequence[Any]) -> list[Score]: ...


class _Place(NamedTuple):
    start: int
    end: int
    path: _Path


class Detector:
    """It remembers the scores of recent windows by a hash, and so holds none of their text."""

    def __init__(self, classifier: Classifier, options: Options) -> None:
        self.classifier = classifier
        self.batch_tokens = classifier.batch_tokens
        self._scored: Cache[bytes, Score] = Cache(_CACHED_WINDOWS)
        self._screened_out: Cache[bytes, bool] = Cache(_CACHED_WINDOWS)
        self._options = options

    def forget(self) -> None:
        self._scored.clear()
        self._screened_out.clear()

    def read(self, fields: Iterable[tuple[_Path, str]], checkpoint: str) -> Report | Pending:
        """The verdict on these texts, or the windows that it waits for."""
        places: dict[str, list[_Place]] = {}
        read: dict[str, Any] = {}
        for path, text in fields:
            if text not in read:
                read[text] = passages(text)
            for start, end, words in read[text]:
                places.setdefault(words, []).append(_Place(start, end, path))
        cut = list(islice(self.classifier.windows(places, checkpoint), MAX_WINDOWS + 1))
        if len(cut) > MAX_WINDOWS:
            return spanning(found("R-09", f"over the limit of {MAX_WINDOWS} windows"), 0, 0)

        known = {window: self._scored.get(_key(window)) for window, _ in cut}
        waiting = [window for window, score in known.items() if score is None]
        is_brief = checkpoint == "input" and sum(w.size for w in known) <= _LONGEST_UNSCREENED
        if self._options.screens_at(checkpoint) and not is_brief:
            waiting = self._suspects(waiting)

        def conclude(scores: Sequence[Score]) -> Report:
            known.update(zip(waiting, scores, strict=True))
            scored = ((known[window] or _SCREENED_OUT, owners) for window, owners in cut)
            return self._report(scored, list(places.values()), checkpoint)

        return Pending(waiting, conclude) if waiting else conclude(())

    def scores(self, batch: Sequence[Any]) -> list[Score]:
        """Requests that wait together may hold the same window, so the cache is asked again."""
        keys = list(map(_key, batch))
        known = {key: score for key in keys if (score := self._scored.get(key))}
        new = {key: window for key, window in zip(keys, batch, strict=True) if key not in known}
        for key, score in zip(new, self.classifier.scores(list(new.values())), strict=True):
            known[key] = self._scored[key] = score
        return [known[key] for key in keys]

    def _suspects(self, windows: Sequence[Any]) -> list[Any]:
        keys = {window: _key(window) for window in windows}
        new = [window for window, key in keys.items() if not self._screened_out.get(key)]
        suspects = []
        for window, is_suspect in zip(new, self.classifier.screen(new), strict=True):
            if is_suspect:
                suspects.append(window)
            else:
                self._screened_out[keys[window]] = True
        return suspects

    def _report(
        self,
        scored: Iterable[tuple[Score, Sequence[int]]],
        places: Sequence[list[_Place]],
        checkpoint: str,
    ) -> Report:
        threshold = self._options.threshold_at(checkpoint)
        highest: dict[int, float] = {}
        for score, owners in scored:
            if score.probability and score.probability >= threshold:
                for passage in _blamed(score.marks, owners):
                    highest[passage] = max(highest.get(passage, 0.0), score.probability)
        if not highest:
            return PASSED
        rule_id = "LG_INPUT" if checkpoint == "input" else "LG_DATA"
        verdict = found(rule_id, f"score={max(highest.values()):.2f}")
        finding = partial(Finding, rule_id, str(verdict.rule_name))
        return Report(
            verdict,
            [finding(*place, highest[at]) for at in sorted(highest) for place in places[at]],
        )


def _blamed(marks: Sequence[int], owners: Sequence[int]) -> Iterable[int]:
    """The passages of a window that hold its attack: all of them, if nothing is marked."""
    sizes, marked = Counter(owners), Counter(owners[mark] for mark in marks)
    clear = [at for at, count in marked.items() if count >= min(_FEWEST_MARKS, sizes[at] / 2)]
    return clear or marked or sizes


def _key(window: Any) -> bytes:
    return blake2b(repr(window).encode(), digest_size=16).digest()
