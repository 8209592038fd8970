"""Runs a check's stages, applies monitor mode, and hands the `Decision` to the sinks."""

from collections.abc import Sequence
from dataclasses import replace
from os import urandom
from time import perf_counter
from typing import Any

from firewall_sdk import _native
from firewall_sdk._audit.event import Event
from firewall_sdk._audit.sinks import CallbackSink, LogSink, Sink
from firewall_sdk._config.settings import Settings
from firewall_sdk._pipeline import wording
from firewall_sdk._pipeline.check import Check, Checkpoint
from firewall_sdk._pipeline.decision import Action, Decision
from firewall_sdk._pipeline.stages import ClassifierStage, IntentStage, RuleStage, Stage
from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.schemas import CLEAN, Finding, ScanResult

_OUT_OF_SCOPE = "R-16"
_UNREAD = "R-09"


class Runner:
    def __init__(self, settings: Settings) -> None:
        # Not the firewall itself, which holds the runner: that circle would outlive its last user.
        self.scanner = _native.Scanner()
        settings.configure(self.scanner, on_block=None)
        self.rules = RuleStage(self.scanner)
        self.classifier = None if settings.semantic is None else ClassifierStage(settings)
        has_gate = settings.agent_intents and _OUT_OF_SCOPE not in settings.disabled_rules
        self.intents = IntentStage(settings) if has_gate else None
        self.has_models = bool(self.classifier or self.intents)
        self._models = {
            checkpoint: self._models_at(checkpoint, settings)
            for checkpoint in _native.CHECKPOINT_LABELS
        }
        self.monitors = settings.monitor
        self._agent = settings.agent
        self._log = LogSink() if settings.audit_log else None
        # These hear of every decision, and the log only of those that name a rule.
        self._observers: list[Sink] = []
        if settings.on_decision is not None:
            self._observers.append(CallbackSink(settings.on_decision))
        if settings.otel:
            from firewall_sdk._audit.otel import OpenTelemetrySink

            self._observers.append(OpenTelemetrySink())

    def _models_at(self, checkpoint: str, settings: Settings) -> list[Stage]:
        stages: list[Stage] = []
        if self.classifier and checkpoint != "tool_call" and settings.is_on(checkpoint):
            stages.append(self.classifier)
        if self.intents and checkpoint == "input":
            stages.append(self.intents)
        return stages

    def inspect(self, check: Check, rules_found: Report | None = None) -> Report:
        report = self.rules.inspect(check) if rules_found is None else rules_found
        for stage in self._models[check.checkpoint]:
            if _goes_on(check, report):
                report = report.then(stage.inspect(check))
        return report

    async def ainspect(self, check: Check) -> Report:
        report = await self.rules.ainspect(check)
        for stage in self._models[check.checkpoint]:
            if _goes_on(check, report):
                report = report.then(await stage.ainspect(check))
        return report

    def inspect_many(self, checks: Sequence[Check]) -> list[Report]:
        """For checks of one checkpoint, which each stage takes as a batch."""
        reports = self.rules.inspect_many(checks)
        for stage in self._models[checks[0].checkpoint]:
            passed = [at for at, report in enumerate(reports) if report.verdict]
            later = stage.inspect_many([checks[at] for at in passed])
            for at, report in zip(passed, later, strict=True):
                reports[at] = reports[at].then(report)
        return reports

    def decide(
        self,
        check: Check,
        report: Report,
        value: Any,
        action: Action | None = None,
        reason: str | None = None,
    ) -> Decision:
        """`value` is what an allow or an ask passes on. By default, any block is a deny."""
        verdict = report.verdict
        if action is None:
            action = "allow" if verdict.clean else "deny"
        would = action if self.monitors else None
        if self.monitors and verdict.rule_id != _native.AUTHORISATION:
            action = "allow"
        if action == "deny":
            value = wording.notice(check, verdict.rule_id)
        if reason is None and not verdict.clean:
            reason = wording.reason(check, verdict)
        return Decision(
            action,
            check.checkpoint,
            urandom(12).hex(),
            value,
            value is not check.value,
            check.tool,
            verdict.rule_id,
            verdict.rule_name,
            reason and _native.without_secrets(reason),
            tuple(map(_without_secrets, report.findings)),
            report.degraded,
            would,
        )

    def publish(
        self, check: Check, report: Report, decision: Decision, approves: str | None = None
    ) -> Decision:
        sinks = self._observers
        if self._log and (decision.rule_id or approves) and self._log.is_heard(decision.would):
            sinks = [self._log, *sinks]
        if sinks:
            event = self._event(check, report, decision, approves)
            for sink in sinks:
                sink.record(event)
        return decision

    def conclude(self, check: Check, report: Report) -> ScanResult:
        """Decide and publish, for a caller who wants only the verdict."""
        if report is PASSED and not self._observers:
            return CLEAN
        decision = self.publish(check, report, self.decide(check, report, check.value))
        return CLEAN if decision else report.verdict

    def monitor_scan(
        self, checkpoint: Checkpoint, block: tuple[ScanResult, list[Finding]]
    ) -> ScanResult:
        """The verdict of a `scan_*` block in monitor mode. What it enforces, its caller logs."""
        check, report = Check(checkpoint, None), Report(*block)
        if not (decision := self.decide(check, report, None)):
            return report.verdict
        if self._log:
            self._log.record(self._event(check, report, decision, None))
        return CLEAN

    def _event(
        self, check: Check, report: Report, decision: Decision, approves: str | None
    ) -> Event:
        return Event(
            decision=replace(decision, value=None),
            agent=self._agent,
            user_id=check.caller.user_id,
            session_id=check.caller.session_id,
            excerpt=report.verdict.matched_text,
            seconds=perf_counter() - check.started,
            approves=approves,
        )


def _goes_on(check: Check, report: Report) -> bool:
    verdict = report.verdict
    return verdict.clean or (check.wants_every_finding and verdict.rule_id != _UNREAD)


def _without_secrets(finding: Finding) -> Finding:
    """A key on the way to a text can itself be the secret."""
    path = tuple(map(_masked_key, finding.path))
    return finding if path == finding.path else replace(finding, path=path)


def _masked_key(key: object) -> object:
    shown = key if isinstance(key, str) else repr(key)
    masked = _native.without_secrets(shown)
    return key if masked == shown else masked
