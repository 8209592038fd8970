"""Deciding which parts of a message the declared intents cover."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firewall_sdk.semantic import _parts
from firewall_sdk.semantic._embedder import load_embedder, unit
from firewall_sdk.semantic._files import ModelPath
from firewall_sdk.semantic._intents import Intent, IntentGateResult
from firewall_sdk.semantic._verdicts import out_of_scope

LONGEST_UNSCORED = 40
_LONGEST_TASK = 2000
# Two sentences of one message that are this similar are taken to be about one matter.
_SAME_TOPIC = 0.25


class _Match(NamedTuple):
    """How far above its threshold the nearest intent lies. From 0 up, a part is in scope."""

    margin: float
    intent: str


def default_threshold(intents: int, phrases: int) -> float:
    """For an intent given by that many phrases, in a gate of that many intents.

    Each further intent gives stray text another chance, and the mean of several phrases lies
    nearer to every sentence than one phrase does. Fitted on CLINC150's validation split.
    """
    return 0.205 + 0.04 * math.log(max(intents, 3)) + 0.135 * (1 - 1 / phrases)


class Scope:
    """An intent is the mean of its description and its examples."""

    def __init__(
        self, intents: Sequence[Intent], threshold: float | None, model_path: ModelPath | None
    ) -> None:
        phrases = [_phrases(intent) for intent in intents]
        self._embedder = load_embedder(model_path)
        self._names = [intent.name for intent in intents]
        self._centres = np.stack(
            [unit(np.sum(list(map(self._embedder.embed, group)), axis=0)) for group in phrases]
        )
        defaults = [default_threshold(len(intents), len(group)) for group in phrases]
        self._thresholds = np.array(defaults if threshold is None else [threshold] * len(intents))
        self._task_threshold = (
            default_threshold(len(intents), 1) if threshold is None else threshold
        )

    def judge(self, message: str, active_task: str | None, min_words: int) -> IntentGateResult:
        is_short = len(message) <= LONGEST_UNSCORED and _parts.count_words(message) <= min_words
        if is_short and not active_task:
            return IntentGateResult(False, [message] if message.strip() else [])
        parts = [part for part in _parts.split(message) if not _parts.is_courtesy(part)]
        vectors = {part: self._embedder.embed(part) for part in set(parts)}
        matches = {part: self._nearest(vector) for part, vector in vectors.items()}
        in_scope = {part for part, match in matches.items() if match.margin >= 0}

        # "It came broken" and "12 Main Street" have no topic to score. They take that of the
        # request beside them, or of the task under way.
        details = set(filter(_parts.is_detail, vectors)) if in_scope or active_task else set()
        if in_scope:
            requests = np.stack([vectors[part] for part in in_scope])
            others = vectors.keys() - in_scope
            details |= {part for part in others if max(requests @ vectors[part]) >= _SAME_TOPIC}
        if active_task and active_task not in self._names:
            task = self._embedder.embed(active_task[:_LONGEST_TASK])
            near_task = {part for part in vectors if vectors[part] @ task >= self._task_threshold}
            details |= near_task - in_scope

        passed = [part for part in parts if part in in_scope or part in details]
        failed = [part for part in parts if part not in in_scope and part not in details]
        if failed and not passed:
            return IntentGateResult(True, [], failed, scan=out_of_scope(failed[0]))
        name = max(matches[part] for part in in_scope).intent if in_scope else None
        continuation = bool(active_task) and in_scope <= details
        if continuation and active_task in self._names:
            name = active_task
        return IntentGateResult(False, passed, failed, name, continuation)

    def _nearest(self, vector: np.ndarray) -> _Match:
        margins = self._centres @ vector - self._thresholds
        return _Match(float(margins.max()), self._names[margins.argmax()])


def _phrases(intent: Intent) -> list[str]:
    phrases = [phrase for phrase in (intent.description, *intent.examples) if phrase.strip()]
    if not phrases:
        raise ValueError(f"the intent {intent.name!r} needs a description or an example")
    return phrases
