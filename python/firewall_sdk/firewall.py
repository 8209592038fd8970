"""`Firewall`: the four checkpoints and the optional layers, configured once."""

from __future__ import annotations

import inspect
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

from firewall_sdk import _native, logger
from firewall_sdk._audit.auditor import Auditor
from firewall_sdk._config import settings as _settings
from firewall_sdk._config.arguments import (
    optional_number,
    require_optional_text,
    require_text,
    switch,
    texts,
)
from firewall_sdk._config.settings import FilePath, IdResolver, Settings
from firewall_sdk._layers import Layers
from firewall_sdk._values.entities import checked_pattern
from firewall_sdk.schemas import ScanResult

if TYPE_CHECKING:
    from firewall_sdk.intent_gate import Intent, IntentGate

__all__ = ["CheckResult", "Firewall"]

_API_KEY_VARIABLE = "AGENTHACKER_API_KEY"
_CHECKPOINT_LABELS = {"input": "CP-1", "data": "CP-2", "output": "CP-4"}
_SCORE = r"score=(\d\.\d+)"
# Below this length the rules take about as long as a trip to a thread and back.
_LONGEST_SCAN_ON_THE_LOOP = 64 * 1024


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


class Firewall(_native.Scanner):
    """The checkpoints, with one agent's or tenant's configuration.

    `scan_*` runs the rules alone. `check*` adds the classifier and the intent gate, where the
    instance has them, and writes an audit record for a block. An instance never changes, may be
    shared by threads, and can be pickled if its `id_resolver` can.
    """

    # In slots, so that `__dict__` holds only what a subclass or a caller adds.
    __slots__ = ("__dict__", "__weakref__", "_auditor", "_enforcing", "_layers", "_settings")

    def __init__(
        self,
        api_key: str | None = None,
        *,
        agent: str | None = None,
        agent_intents: Iterable[Intent | str] | IntentGate | None = None,
        max_input_length: int = 8000,
        allowed_tools: Iterable[str] | None = None,
        id_resolver: IdResolver | None = None,
        allow_data_urls: bool = False,
        entity_pattern: re.Pattern[str] | str | None = None,
        leakage_label: str = "Cross-Entity Data Leakage",
        input_scan: bool | None = True,
        data_field_scan: bool | None = True,
        tool_auth: bool | None = True,
        output_guard: bool | None = True,
        audit_log: bool | None = True,
        semantic: bool | Mapping[str, Any] = False,
        fail_closed: bool = False,
        mode: Literal["enforce", "monitor"] = "enforce",
        rules: Iterable[FilePath] = (),
        disabled_rules: Iterable[str] = (),
        allowed_phrases: Iterable[str] = (),
        allowed_hosts: Iterable[str] | None = None,
    ) -> None:
        _warn_of_api_key(api_key)
        require_optional_text("agent", agent)
        require_text("leakage_label", leakage_label)
        audit_log = switch("audit_log", audit_log, default=True)
        settings = Settings(
            agent=agent,
            agent_intents=_settings.checked_intents(agent_intents),
            max_input_length=_settings.checked_length(max_input_length),
            allowed_tools=_settings.checked_allowlist("allowed_tools", allowed_tools),
            id_resolver=_settings.checked_resolver(id_resolver),
            allow_data_urls=switch("allow_data_urls", allow_data_urls, default=False),
            entity_pattern=None if entity_pattern is None else checked_pattern(entity_pattern),
            leakage_label=leakage_label,
            input_scan=switch("input_scan", input_scan, default=True),
            data_field_scan=switch("data_field_scan", data_field_scan, default=True),
            tool_auth=switch("tool_auth", tool_auth, default=True),
            output_guard=switch("output_guard", output_guard, default=True),
            audit_log=audit_log,
            semantic=_settings.checked_semantic(semantic),
            fail_closed=switch("fail_closed", fail_closed, default=False),
            monitor=_settings.is_monitor(mode, audit_log=audit_log),
            rule_files=_settings.read_rule_files(rules),
            disabled_rules=_settings.checked_disabled_rules(disabled_rules),
            allowed_phrases=texts("allowed_phrases", allowed_phrases),
            allowed_hosts=_settings.checked_allowlist("allowed_hosts", allowed_hosts),
        )
        self._start(settings)

    @classmethod
    def from_config(cls, path: FilePath, **overrides: Any) -> Self:
        """Read the arguments from a TOML file, whose paths are relative to its own folder.

        Keywords take precedence over the file. They are also the way to give an `id_resolver`.
        """
        from firewall_sdk._config.toml_file import build_from_config

        keys = list(inspect.signature(Firewall).parameters)
        return build_from_config(cls, keys, path, overrides)

    guard_tool_output = _native.Scanner.scan_data

    def check(
        self, message: str, *, user_id: str | None = None, session_id: str = ""
    ) -> CheckResult:
        """CP-1 with every layer: the rules, the classifier, then the intent gate."""
        require_text("message", message)
        settle = self._settler("CP-1", user_id, session_id)
        result = self._rules.scan_input(message) and self._layers.scan_input(message)
        return _check_result(settle(result))

    async def acheck(
        self, message: str, *, user_id: str | None = None, session_id: str = ""
    ) -> CheckResult:
        """`check` without blocking the event loop."""
        require_text("message", message)
        settle = self._settler("CP-1", user_id, session_id)
        result = await _run_rules(self._rules.scan_input, message)
        return _check_result(settle(result and await self._layers.ascan_input(message)))

    def check_data(
        self,
        value: object,
        *,
        allow_urls: bool | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """CP-2 with every layer: `scan_data`, then the classifier."""
        settle = self._settler("CP-2", user_id, session_id)
        result = self._rules.scan_data(value, allow_urls=allow_urls)
        if result and self._layers.reads_data:
            result = self._layers.scan_data(self._data_texts(value))
        return settle(result)

    async def acheck_data(
        self,
        value: object,
        *,
        allow_urls: bool | None = None,
        user_id: str | None = None,
        session_id: str = "",
    ) -> ScanResult:
        """`check_data` without blocking the event loop."""
        settle = self._settler("CP-2", user_id, session_id)
        result = await _run_rules(self._rules.scan_data, value, allow_urls=allow_urls)
        if result and self._layers.reads_data:
            result = await self._layers.ascan_data(self._data_texts(value))
        return settle(result)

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
        settle = self._settler("CP-4", user_id, session_id)
        result = self._rules.scan_output(
            text,
            system_prompt=system_prompt,
            requester_email=requester_email,
            allowed_ids=allowed_ids,
            all_user_emails=all_user_emails,
            entity_pattern=entity_pattern,
            leakage_label=leakage_label,
        )
        return settle(result and self._layers.scan_output(text, requester_email))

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
        settle = self._settler("CP-4", user_id, session_id)
        result = await _run_rules(
            self._rules.scan_output,
            text,
            system_prompt=system_prompt,
            requester_email=requester_email,
            allowed_ids=allowed_ids,
            all_user_emails=all_user_emails,
            entity_pattern=entity_pattern,
            leakage_label=leakage_label,
        )
        return settle(result and await self._layers.ascan_output(text, requester_email))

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
        _require_identity(user_id, session_id)
        milliseconds = optional_number("latency_ms", latency_ms)
        if self._settings.audit_log:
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

    def preflight(self, *, raise_on_error: bool = False) -> dict[str, Any]:
        """Try the engine and each layer on a known text, and report `ok`, `status` and `detail`.

        With `raise_on_error`, a failure is a `RuntimeError`.
        """
        from firewall_sdk._preflight import run_preflight

        report = run_preflight(self._settings, self._layers)
        if raise_on_error and not report["ok"]:
            raise RuntimeError(f"preflight failed: {report['detail']}")
        return report

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._settings), vars(self) or None

    def _start(self, settings: Settings) -> None:
        auditor = Auditor(settings.agent, settings.audit_log, settings.monitor)
        settings.configure(self, auditor.monitor_scan if settings.monitor else None)
        self._settings, self._auditor = settings, auditor
        # In monitor mode `check*` needs the true verdict, to log it once and with its user.
        self._enforcing = None
        if settings.monitor:
            self._enforcing = _native.Scanner()
            settings.configure(self._enforcing, None)
        self._layers = Layers(settings)

    @property
    def _rules(self) -> _native.Scanner:
        return self._enforcing or self

    def _settler(
        self, checkpoint: str, user_id: str | None, session_id: str | None
    ) -> Callable[[ScanResult], ScanResult]:
        # Checked before the scan, or a wrong type would first show when an attack arrives.
        _require_identity(user_id, session_id)
        return partial(self._auditor.settle, checkpoint, user_id=user_id, session_id=session_id)

    def _check_many(
        self, batch: Iterable[str], checkpoint: Literal["input", "data", "output"] = "input"
    ) -> list[ScanResult]:
        """`scan_many` with every layer. Like `scan_many`, it logs only in monitor mode."""
        batch = texts("texts", batch)
        results = self._rules.scan_many(batch, checkpoint)
        passed = [index for index, result in enumerate(results) if result.clean]
        later = self._layers.scan_many([batch[index] for index in passed], checkpoint)
        for index, result in zip(passed, later, strict=True):
            results[index] = result
        if self._settings.monitor:
            return [self._auditor.settle(_CHECKPOINT_LABELS[checkpoint], r) for r in results]
        return results


def _rebuild(cls: type[Firewall], settings: Settings) -> Firewall:
    firewall = cls.__new__(cls)
    firewall._start(settings)
    return firewall


def _warn_of_api_key(api_key: str | None) -> None:
    require_optional_text("api_key", api_key)
    if api_key or os.environ.get(_API_KEY_VARIABLE):
        warnings.warn(
            f"{'api_key' if api_key else _API_KEY_VARIABLE} is ignored: everything runs locally. "
            "The hosted tier (cloud judges, risk scores, reports, event stores) is not offered.",
            stacklevel=3,
        )


def _require_identity(user_id: object, session_id: object) -> None:
    require_optional_text("user_id", user_id)
    require_optional_text("session_id", session_id)


async def _run_rules(scan: Callable[..., ScanResult], value: object, **options: Any) -> ScanResult:
    if isinstance(value, str | bytes) and len(value) > _LONGEST_SCAN_ON_THE_LOOP:
        import asyncio

        return await asyncio.to_thread(scan, value, **options)
    return scan(value, **options)


def _check_result(result: ScanResult) -> CheckResult:
    if result.clean:
        return _ALLOWED
    confidence = 1.0
    if result.rule_id == "LG_INPUT" and (score := re.fullmatch(_SCORE, result.matched_text or "")):
        confidence = float(score[1])
    return CheckResult(blocked=True, allowed=False, reason=result.rule_id, confidence=confidence)
