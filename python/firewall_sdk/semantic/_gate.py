"""The intent gate. Its model's packages are imported when one is made."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from firewall_sdk._config.arguments import items, require_optional_text, require_text, wrong_type
from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.semantic._intents import Intent, IntentGateResult
from firewall_sdk.semantic._verdicts import failure, out_of_scope, spanning, too_long

MAX_CHARACTERS = 20_000


class IntentGate:
    """Compares each part of a message with the declared intents, by sentence embeddings.

    A plain string stands for an intent with that description. `threshold` is the least cosine
    similarity that is in scope; the default suits the number of intents and examples.
    `model_path` is the folder or hub id of an ONNX embedding model; the default is downloaded
    once, and the default threshold suits no other. The model needs `tokenizer.json` and a graph
    that is named as for `llm_guard`. A gate never changes, and may be shared by threads.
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
            for intent in declared_intents("intents", intents)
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

    def _inspect(self, message: str, *, fail_closed: bool) -> Report:
        """For a check, which cannot hand back parts: one out of scope blocks."""
        result = self._judge(message, None, 2)
        if result is None:
            return failure(fail_closed=fail_closed)
        if not result.failed_intents:
            return PASSED
        part = result.failed_intents[0]
        start = max(message.find(part), 0)
        verdict = result.scan if result.blocked else out_of_scope(part)
        return spanning(verdict, start, min(start + len(part), len(message)))

    def _judge(
        self, message: str, active_task: str | None, min_words: int
    ) -> IntentGateResult | None:
        """None when the model fails."""
        import logging

        from firewall_sdk.semantic._errors import describe

        if len(message) > MAX_CHARACTERS:
            return IntentGateResult(
                True, [], [message], scan=too_long(len(message), MAX_CHARACTERS)
            )
        try:
            return self._scope.judge(message, active_task, min_words)
        except Exception as error:
            logging.getLogger("firewall_sdk.intent_gate").warning(
                "The intent gate failed: %s", describe(error)
            )
            return None


def declared_intents(name: str, intents: object) -> tuple[Intent | str, ...]:
    # A mapping of names to descriptions would be read as its names alone.
    if isinstance(intents, Mapping):
        raise wrong_type(name, "a list of Intents or descriptions", intents)
    return items(name, intents, (Intent, str), "Intents or descriptions")
