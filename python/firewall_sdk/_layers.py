"""The slower layers that `Firewall.check*` runs on what the rules let through."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from firewall_sdk._config.settings import INTENT_RULE_ID, Settings
from firewall_sdk.schemas import CLEAN, ScanResult

if TYPE_CHECKING:
    from firewall_sdk.intent_gate import IntentGate
    from firewall_sdk.semantic._guard import SemanticGuard


class Layers:
    """One firewall's classifier and intent gate. A layer that it lacks finds nothing."""

    def __init__(self, settings: Settings) -> None:
        self.classifier = _load_classifier(settings)
        self.gate = _load_gate(settings)
        self._fail_closed = settings.fail_closed
        self._input = self.classifier if settings.input_scan else None
        self._data = self.classifier if settings.data_field_scan else None
        self._output = self.classifier if settings.output_guard else None

    @property
    def reads_data(self) -> bool:
        return self._data is not None

    def scan_input(self, text: str) -> ScanResult:
        result = self._input.scan_input(text) if self._input else CLEAN
        return result and self._scan_scope(text)

    async def ascan_input(self, text: str) -> ScanResult:
        result = await self._input.ascan_input(text) if self._input else CLEAN
        if result and self.gate:
            return await self.gate._ascan_every_part(text, fail_closed=self._fail_closed)
        return result

    def scan_data(self, texts: Sequence[str]) -> ScanResult:
        return self._data.scan_data(texts) if self._data else CLEAN

    async def ascan_data(self, texts: Sequence[str]) -> ScanResult:
        return await self._data.ascan_data(texts) if self._data else CLEAN

    def scan_output(self, text: str, requester_email: str) -> ScanResult:
        return self._output.scan_output(text, requester_email) if self._output else CLEAN

    async def ascan_output(self, text: str, requester_email: str) -> ScanResult:
        return await self._output.ascan_output(text, requester_email) if self._output else CLEAN

    def scan_many(self, texts: Sequence[str], checkpoint: str) -> list[ScanResult]:
        classifier = {"input": self._input, "data": self._data, "output": self._output}[checkpoint]
        results = classifier.scan_many(texts, checkpoint) if classifier else [CLEAN] * len(texts)
        if checkpoint != "input":
            return results
        pairs = zip(results, texts, strict=True)
        return [result and self._scan_scope(text) for result, text in pairs]

    def _scan_scope(self, text: str) -> ScanResult:
        if self.gate is None:
            return CLEAN
        return self.gate._scan_every_part(text, fail_closed=self._fail_closed)


def _load_classifier(settings: Settings) -> SemanticGuard | None:
    if settings.semantic is None:
        return None
    from firewall_sdk.semantic._guard import SemanticGuard

    return SemanticGuard(
        fail_closed=settings.fail_closed,
        disabled_rules=settings.disabled_classifier_rules,
        **settings.semantic,
    )


def _load_gate(settings: Settings) -> IntentGate | None:
    intents = settings.agent_intents
    if intents is None or INTENT_RULE_ID in settings.disabled_rules:
        return None
    from firewall_sdk.intent_gate import IntentGate

    return intents if isinstance(intents, IntentGate) else IntentGate(intents)
