"""R-16: keeps an agent to the tasks that it was built for. Needs the `llm-guard` extra."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from firewall_sdk._config.arguments import (
    items,
    require_optional_text,
    require_text,
    texts,
    wrong_type,
)
from firewall_sdk.schemas import CLEAN, ScanResult

__all__ = ["Intent", "IntentGate", "IntentGateResult"]

MAX_CHARACTERS = 20_000


@dataclass
class Intent:
    """One thing that the agent is for. `examples` are messages that ask for it."""

    name: str
    description: str
    examples: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_text("name", self.name)
        require_text("description", self.description)
        self.examples = list(texts("examples", self.examples))


@dataclass(frozen=True)
class IntentGateResult:
    """`passed_intents` and `failed_intents` are the message's parts in and out of scope.

    It is `blocked` when no part is in scope, and `scan` is then R-16. `continuation` says that it
    passed as a follow-up to the active task.
    """

    blocked: bool
    passed_intents: list[str] = field(default_factory=list)
    failed_intents: list[str] = field(default_factory=list)
    intent_name: str | None = None
    continuation: bool = False
    scan: ScanResult = CLEAN


class IntentGate:
    """Compares each part of a message with the declared intents, by sentence embeddings.

    A plain string stands for an intent with that description. `threshold` is the least cosine
    similarity that is in scope; the default suits the number of intents and examples.
    `model_path` is the folder or hub id of an ONNX embedding model; the default is downloaded
    once. A gate never changes, and may be shared by threads.
    """

    def __init__(
        self,
        intents: Iterable[Intent | str],
        threshold: float | None = None,
        *,
        model_path: str | os.PathLike[str] | None = None,
    ) -> None:
        from firewall_sdk.semantic._errors import needs_extra
        from firewall_sdk.semantic._options import check_model_path, check_threshold

        self._intents = [
            Intent(intent, intent) if isinstance(intent, str) else replace(intent)
            for intent in _declared("intents", intents)
        ]
        if not self._intents:
            raise ValueError("intents is empty, so every message would be blocked")
        if threshold is not None:
            check_threshold("threshold", threshold, lowest=-1)
        check_model_path(model_path)
        self._threshold, self._model_path = threshold, model_path
        with needs_extra("llm-guard"):
            from firewall_sdk.semantic._scope import Scope
        self._scope = Scope(self._intents, threshold, model_path)

    def scan_sync(
        self, message: str, *, active_task: str | None = None, min_words: int = 2
    ) -> IntentGateResult:
        """Sort the message's parts into those in and out of scope.

        `active_task` names or describes the task under way, whose follow-up details then pass.
        Without one, a message of up to `min_words` words and 40 characters passes unscored.
        """
        require_text("message", message)
        require_optional_text("active_task", active_task)
        if isinstance(min_words, bool) or not isinstance(min_words, int):
            raise wrong_type("min_words", "an int", min_words)
        return self._judge(message, active_task, min_words) or IntentGateResult(False, [message])

    async def scan(
        self, message: str, *, active_task: str | None = None, min_words: int = 2
    ) -> IntentGateResult:
        """`scan_sync` without blocking the event loop."""
        import asyncio

        return await asyncio.to_thread(
            self.scan_sync, message, active_task=active_task, min_words=min_words
        )

    def __reduce__(self) -> tuple[Any, ...]:
        from functools import partial

        return partial(type(self), model_path=self._model_path), (self._intents, self._threshold)

    def _scan_every_part(self, message: str, *, fail_closed: bool) -> ScanResult:
        """For `Firewall.check`, which cannot hand back parts: one out of scope blocks."""
        from firewall_sdk.semantic._verdicts import FAILED, out_of_scope

        result = self._judge(message, None, 2)
        if result is None:
            return FAILED if fail_closed else CLEAN
        if result.failed_intents and not result.blocked:
            return out_of_scope(result.failed_intents[0])
        return result.scan

    async def _ascan_every_part(self, message: str, *, fail_closed: bool) -> ScanResult:
        import asyncio

        return await asyncio.to_thread(self._scan_every_part, message, fail_closed=fail_closed)

    def _judge(
        self, message: str, active_task: str | None, min_words: int
    ) -> IntentGateResult | None:
        """None when the model fails."""
        import logging

        from firewall_sdk.semantic._errors import describe
        from firewall_sdk.semantic._verdicts import too_long

        if len(message) > MAX_CHARACTERS:
            return IntentGateResult(
                True, [], [message], scan=too_long(len(message), MAX_CHARACTERS)
            )
        try:
            return self._scope.judge(message, active_task, min_words)
        except Exception as error:
            logging.getLogger(__name__).warning("The intent gate failed: %s", describe(error))
            return None


def _declared(name: str, intents: object) -> tuple[Intent | str, ...]:
    # A mapping of names to descriptions would be read as its names alone.
    if isinstance(intents, Mapping):
        raise wrong_type(name, "a list of Intents or descriptions", intents)
    return items(name, intents, (Intent, str), "Intents or descriptions")
