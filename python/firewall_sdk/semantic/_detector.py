"""Finds the passages of a value that a classifier takes for injections."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple, Protocol

from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.schemas import Finding
from firewall_sdk.semantic._blame import Blame, Score, Scored, blame
from firewall_sdk.semantic._cache import Cache
from firewall_sdk.semantic._options import Options
from firewall_sdk.semantic._passages import passages
from firewall_sdk.semantic._scheduler import Pending
from firewall_sdk.semantic._spans import Span, in_characters, in_source
from firewall_sdk.semantic._verdicts import found, spanning

MAX_WINDOWS = 8192

_CACHED_WINDOWS = 2 * MAX_WINDOWS
# In tokens. So short a message is cheap to score, and gives the screen little to go on.
_LONGEST_UNSCREENED = 32

_SCREENED_OUT = Score(0.0)


class Field(NamedTuple):
    """A text in a value, as `_native.texts_of` gives it."""

    path: tuple[object, ...]
    is_key: bool
    text: str


class Classifier(Protocol):
    """A window is whatever `windows` gives. It has a `size`, in tokens."""

    device: str
    batch_tokens: int
    # How many places two windows of one passage share.
    overlap: int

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
    field: Field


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

    def read(self, fields: Iterable[Field], checkpoint: str) -> Report | Pending:
        """The verdict on these texts, or the windows that it waits for."""
        places: dict[str, list[_Place]] = {}
        read: dict[str, Any] = {}
        for field in fields:
            if field.text not in read:
                read[field.text] = passages(field.text)
            for start, end, words in read[field.text]:
                places.setdefault(words, []).append(_Place(start, end, field))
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
            scored = [(known[window] or _SCREENED_OUT, owners) for window, owners in cut]
            return self._report(scored, places, checkpoint)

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
        self, scored: Sequence[Scored], places: dict[str, list[_Place]], checkpoint: str
    ) -> Report:
        def score_alone(passage: str) -> float:
            windows = [window for window, _ in self.classifier.windows([passage], checkpoint)]
            return max((score.probability for score in self.scores(windows)), default=0.0)

        said, threshold = list(places), self._options.threshold_at(checkpoint)
        blamed = blame(scored, said, threshold, self.classifier.overlap, score_alone)
        if not blamed:
            return PASSED
        rule_id = "LG_INPUT" if checkpoint == "input" else "LG_DATA"
        verdict = found(rule_id, f"score={max(each.probability for each in blamed.values()):.2f}")
        findings = [
            Finding(rule_id, str(verdict.rule_name), *span, field.path, blamed[at].probability)
            for at in sorted(blamed)
            for field, span in self._spans(said[at], blamed[at], places[said[at]])
        ]
        return Report(verdict, findings)

    def _spans(
        self, passage: str, blamed: Blame, places: Sequence[_Place]
    ) -> Iterator[tuple[Field, Span]]:
        count = self.classifier.count_tokens
        parts = in_characters(passage, blamed.shares, count) if blamed.shares else []
        narrowed = cache(partial(in_source, passage, parts))
        for start, end, field in places:
            # As for a rule, a finding in a key has the entry's path and no span.
            if field.is_key:
                yield field, (0, 0)
            elif parts:
                for first, last in narrowed(field.text[start:end]):
                    yield field, (start + first, start + last)
            else:
                yield field, (start, end)


def _key(window: Any) -> bytes:
    return blake2b(repr(window).encode(), digest_size=16).digest()
