"""The stages of a check: the rules, the classifier and the intent gate. None of them decides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from firewall_sdk import _native
from firewall_sdk._config.settings import Settings
from firewall_sdk._pipeline.check import Check
from firewall_sdk._values.report import PASSED, Report

if TYPE_CHECKING:
    from firewall_sdk.semantic._guard import Request


class Stage(Protocol):
    def inspect(self, check: Check) -> Report: ...

    async def ainspect(self, check: Check) -> Report: ...

    def inspect_many(self, checks: Sequence[Check]) -> list[Report]: ...


class RuleStage:
    def __init__(self, scanner: _native.Scanner) -> None:
        self.scanner = scanner

    def inspect(self, check: Check) -> Report:
        checkpoint, caller = check.checkpoint, check.caller
        if checkpoint == "tool_call":
            block = self.scanner._inspect_call(check.tool, check.value, caller.allowed_ids)
        elif checkpoint == "output":
            block = self.scanner._inspect_reply(
                check.value,
                check.system_prompt,
                caller.requester_email,
                caller.allowed_ids,
                caller.all_user_emails,
                check.entity_pattern,
                check.leakage_label,
            )
        else:
            every = check.wants_every_finding
            block = self.scanner._inspect(check.value, checkpoint, check.allow_urls, every)
        return PASSED if block is None else Report(*block)

    async def ainspect(self, check: Check) -> Report:
        if _native.is_quick_to_scan(check.value):
            return self.inspect(check)
        import asyncio

        return await asyncio.to_thread(self.inspect, check)

    def inspect_many(self, checks: Sequence[Check]) -> list[Report]:
        blocks = self.scanner._inspect_many([check.value for check in checks], checks[0].checkpoint)
        return [Report(*blocks[at]) if at in blocks else PASSED for at in range(len(checks))]


class ClassifierStage:
    def __init__(self, settings: Settings) -> None:
        from firewall_sdk.semantic._guard import SemanticGuard

        options = {"fail_closed": settings.fail_closed, **(settings.semantic or {})}
        self.guard = SemanticGuard(
            rules=settings.rule_set(), disabled_rules=settings.disabled_rules, **options
        )

    def inspect(self, check: Check) -> Report:
        return self.guard.inspect(_request(check))

    async def ainspect(self, check: Check) -> Report:
        return await self.guard.ainspect(_request(check))

    def inspect_many(self, checks: Sequence[Check]) -> list[Report]:
        return self.guard.inspect_many([_request(check) for check in checks])


def _request(check: Check) -> Request:
    from firewall_sdk.semantic._guard import Request

    own_address = check.caller.requester_email or ""
    return Request(
        check.checkpoint, check.value, own_address, check.is_supplied, check.wants_every_finding
    )


class IntentStage:
    def __init__(self, settings: Settings) -> None:
        from firewall_sdk.semantic._gate import IntentGate

        intents = settings.agent_intents or ()
        self.gate = intents if isinstance(intents, IntentGate) else IntentGate(intents)
        self._rules = settings.rule_set()
        self._fail_closed = settings.fail_closed

    def inspect(self, check: Check) -> Report:
        report = self.gate._inspect(check.value, fail_closed=self._fail_closed)
        if report.verdict or self._rules is None:
            return report
        # An allowed phrase may be what puts a message in scope, so it is cut only to excuse one.
        rest = self._rules.without_allowed_phrases(check.value)
        if rest is check.value:
            return report
        return self.gate._inspect(rest, fail_closed=self._fail_closed)

    async def ainspect(self, check: Check) -> Report:
        import asyncio

        return await asyncio.to_thread(self.inspect, check)

    def inspect_many(self, checks: Sequence[Check]) -> list[Report]:
        return [self.inspect(check) for check in checks]
