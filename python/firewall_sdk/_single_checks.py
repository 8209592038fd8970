"""The `check*` methods of `Firewall`, and `log`: what is audited outside a conversation."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from firewall_sdk import _native
from firewall_sdk._config.arguments import (
    optional_number,
    require_optional_text,
    require_text,
    texts,
)
from firewall_sdk._config.settings import Settings
from firewall_sdk._pipeline.check import ANYONE, Caller, Check, TextCheckpoint
from firewall_sdk._pipeline.runner import Runner
from firewall_sdk._values.report import Report
from firewall_sdk.schemas import ScanResult


@dataclass(frozen=True)
class CheckResult:
    """The verdict of `Firewall.check`. It is truthy when the message is allowed.

    `reason` is the rule id of a block. `confidence` is the classifier's score where the
    classifier blocked, and otherwise 1.0.
    """

    blocked: bool
    allowed: bool
    reason: str | None = None
    confidence: float = 0.0

    def __bool__(self) -> bool:
        return self.allowed


_ALLOWED = CheckResult(blocked=False, allowed=True, confidence=1.0)


class SingleChecks(_native.Scanner):
    """`Firewall` fills the slots."""

    __slots__ = ("_runner", "_settings")

    _runner: Runner
    _settings: Settings

    def check(
        self, message: str, *, user_id: str | None = None, session_id: str = ""
    ) -> CheckResult:
        """CP-1 with every layer: the rules, the classifier, then the intent gate."""
        require_text("message", message)
        check = Check("input", message, _caller(user_id, session_id))
        return self._check_result(check, self._runner.inspect(check))

    async def acheck(
        self, message: str, *, user_id: str | None = None, session_id: str = ""
    ) -> CheckResult:
        """`check` without blocking the event loop."""
        require_text("message", message)
        check = Check("input", message, _caller(user_id, session_id))
        return self._check_result(check, await self._runner.ainspect(check))

    def check_data(
        self,
        value: object,
        *,
        allow_urls: bool | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """CP-2 with every layer: `scan_data`, then the classifier."""
        check = Check("data", value, _caller(user_id, session_id), allow_urls=allow_urls)
        return self._runner.conclude(check, self._runner.inspect(check))

    async def acheck_data(
        self,
        value: object,
        *,
        allow_urls: bool | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """`check_data` without blocking the event loop."""
        check = Check("data", value, _caller(user_id, session_id), allow_urls=allow_urls)
        return self._runner.conclude(check, await self._runner.ainspect(check))

    def check_tool_call(
        self,
        name: str,
        args: Any,
        *,
        allowed_ids: Collection[Any] | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """CP-3: `scan_tool_call`, with an audit record for a denial."""
        caller = Caller(user_id=user_id, session_id=session_id, allowed_ids=allowed_ids)
        check = Check("tool_call", args, caller, name)
        return self._runner.conclude(check, self._runner.inspect(check))

    async def acheck_tool_call(
        self,
        name: str,
        args: Any,
        *,
        allowed_ids: Collection[Any] | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """`check_tool_call` without blocking the event loop."""
        caller = Caller(user_id=user_id, session_id=session_id, allowed_ids=allowed_ids)
        check = Check("tool_call", args, caller, name)
        return self._runner.conclude(check, await self._runner.ainspect(check))

    def check_output(
        self,
        text: str,
        *,
        system_prompt: str = "",
        requester_email: str = "",
        allowed_ids: Collection[Any] | None = None,
        all_user_emails: Collection[str] | None = None,
        entity_pattern: re.Pattern[str] | str | None = None,
        leakage_label: str | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """CP-4 with every layer: `scan_output`, then personal data (LG_OUTPUT)."""
        caller = Caller(
            user_id=user_id,
            session_id=session_id,
            allowed_ids=allowed_ids,
            requester_email=requester_email,
            all_user_emails=all_user_emails,
        )
        check = _reply_check(text, caller, system_prompt, entity_pattern, leakage_label)
        return self._runner.conclude(check, self._runner.inspect(check))

    async def acheck_output(
        self,
        text: str,
        *,
        system_prompt: str = "",
        requester_email: str = "",
        allowed_ids: Collection[Any] | None = None,
        all_user_emails: Collection[str] | None = None,
        entity_pattern: re.Pattern[str] | str | None = None,
        leakage_label: str | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """`check_output` without blocking the event loop."""
        caller = Caller(
            user_id=user_id,
            session_id=session_id,
            allowed_ids=allowed_ids,
            requester_email=requester_email,
            all_user_emails=all_user_emails,
        )
        check = _reply_check(text, caller, system_prompt, entity_pattern, leakage_label)
        return self._runner.conclude(check, await self._runner.ainspect(check))

    def check_many(
        self, texts: Iterable[str], checkpoint: TextCheckpoint = "input"
    ) -> list[ScanResult]:
        """`scan_many` with every layer, and an audit record for each block."""
        checks = [Check(checkpoint, text) for text in _batch(texts)]
        if not checks:
            return self.scan_many((), checkpoint)
        return list(map(self._runner.conclude, checks, self._runner.inspect_many(checks)))

    def log(
        self,
        message: str | None = None,
        response: str | None = None,
        *,
        blocked: bool = False,
        user_id: str | None = None,
        session_id: str | None = None,
        checkpoint: str | None = None,
        rule_id: str | None = None,
        rule_name: str | None = None,
        tokens: int | None = 0,
        tool_calls: int | None = 0,
        latency_ms: float | None = 0.0,
    ) -> None:
        """Write a request's `agent_invocation` record, which omits `response` and `rule_name`."""
        require_optional_text("message", message)
        _caller(user_id, session_id)
        milliseconds = optional_number("latency_ms", latency_ms)
        if self._settings.audit_log:
            from firewall_sdk import logger

            logger.log_agent_invocation(
                user_id,
                message,
                tool_calls,
                tokens,
                None if milliseconds is None else milliseconds / 1000,
                blocked,
                checkpoint,
                rule_id,
                agent=self._settings.agent,
                session_id=session_id,
            )

    def _check_result(self, check: Check, report: Report) -> CheckResult:
        if self._runner.conclude(check, report).clean:
            return _ALLOWED
        scores = [finding.score for finding in report.findings if finding.score is not None]
        return CheckResult(True, False, report.verdict.rule_id, round(max(scores, default=1.0), 2))


def _caller(user_id: str | None, session_id: str | None) -> Caller:
    if user_id is None and (session_id is None or session_id == ""):
        return ANYONE
    return Caller(user_id=user_id, session_id="" if session_id is None else session_id)


def _batch(batch: Iterable[str]) -> tuple[str, ...]:
    return texts("texts", batch)


def _reply_check(
    text: str,
    caller: Caller,
    system_prompt: str,
    entity_pattern: re.Pattern[str] | str | None,
    leakage_label: str | None,
) -> Check:
    return Check(
        "output",
        text,
        caller,
        system_prompt=system_prompt,
        entity_pattern=entity_pattern,
        leakage_label=leakage_label,
    )
