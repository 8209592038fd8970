"""`Firewall`: the four checkpoints and the optional layers, configured once."""

from __future__ import annotations

import inspect
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from firewall_sdk import _native
from firewall_sdk._config import settings as _settings
from firewall_sdk._config.arguments import (
    optional_number,
    require_optional_text,
    require_text,
    switch,
    texts,
)
from firewall_sdk._config.settings import FilePath, IdResolver, Settings
from firewall_sdk._pipeline.check import ANYONE, Caller, Check, TextCheckpoint
from firewall_sdk._pipeline.runner import Runner
from firewall_sdk._values.entities import checked_pattern
from firewall_sdk._values.masking import Redactor
from firewall_sdk._values.report import Report
from firewall_sdk.conversation._tool import Tools, checked_tools, declarations_of
from firewall_sdk.conversation._vault import Recognizer, Vault
from firewall_sdk.schemas import ScanResult

if TYPE_CHECKING:
    from firewall_sdk._pipeline.decision import Decision
    from firewall_sdk.conversation._conversation import Conversation
    from firewall_sdk.intent_gate import Intent, IntentGate

__all__ = ["CheckResult", "Firewall"]

_API_KEY_VARIABLE = "AGENTHACKER_API_KEY"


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
    shared by threads, and can be pickled if its functions can.
    """

    # In slots, so that `__dict__` holds only what a subclass or a caller adds.
    __slots__ = ("__dict__", "__weakref__", "_declarations", "_runner", "_settings")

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
        on_decision: Callable[[Decision], object] | None = None,
        tools: Tools | None = None,
        mask_personal_data: bool = False,
        otel: bool = False,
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
            disabled_rules=texts("disabled_rules", disabled_rules),
            allowed_phrases=texts("allowed_phrases", allowed_phrases),
            allowed_hosts=_settings.checked_allowlist("allowed_hosts", allowed_hosts),
            on_decision=_settings.checked_callback(on_decision),
            tools=None if tools is None else checked_tools(tools),
            mask_personal_data=switch("mask_personal_data", mask_personal_data, default=False),
            otel=switch("otel", otel, default=False),
        )
        self._start(settings)

    @classmethod
    def from_config(cls, path: FilePath, **overrides: Any) -> Self:
        """Read the arguments from a TOML file, whose paths are relative to its own folder.

        Keywords take precedence over the file. They are also the way to give a function.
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

    @overload
    def redact(self, text: str) -> str: ...
    @overload
    def redact(self, text: object) -> Any: ...
    def redact(self, text: object) -> Any:
        """A text, or a structure of the same shape, with secrets and personal data masked."""
        return super().redact(text) if isinstance(text, str) else Redactor(self).rewrite(text)

    def conversation(
        self,
        system_prompt: str = "",
        caller: Caller | None = None,
        protected: Iterable[str] = (),
        history: Sequence[Any] | None = None,
        state: Mapping[str, Any] | None = None,
        sees_user: bool = True,
        vault: Vault | None = None,
    ) -> Conversation:
        """A new conversation, or one that goes on from a `history` of messages and a `state`.

        No reply or call may hold one of `protected`. With a `vault`, personal data is masked.
        `sees_user=False` is for a proxy that never sees the user's words.
        """
        from firewall_sdk.conversation._conversation import start_conversation

        return start_conversation(
            self._runner,
            self._declarations,
            masks=self._settings.mask_personal_data,
            system_prompt=system_prompt,
            caller=caller,
            protected=protected,
            history=history,
            state=state,
            sees_user=sees_user,
            vault=vault,
        )

    def vault(
        self,
        state: Mapping[str, Any] | None = None,
        values: Mapping[str, Iterable[str]] | None = None,
        recognizer: Recognizer | None = None,
    ) -> Vault:
        """A new vault, or one that goes on from a `state`.

        It also masks `values`, such as `{"NAME": ["Ann Lee"]}`, and each `(start, end, kind)`
        that `recognizer` returns for a text.
        """
        return Vault(self, state, values, recognizer)

    def explain(self, text: str, checkpoint: TextCheckpoint = "input") -> list[dict[str, Any]]:
        """Every signal that fires, however weak: its rule_id, signal, weight, start and end.

        Disabled rules are included, to show what disabling them gives up.
        """
        signals = _native.RuleSet(self._settings.rule_files).explain(text, checkpoint)
        keys = ("rule_id", "signal", "weight", "start", "end")
        return [dict(zip(keys, signal, strict=True)) for signal in dict.fromkeys(signals)]

    def describe_rules(self) -> list[dict[str, Any]]:
        """Each enabled rule's id, name, checkpoints and count of patterns, by precedence."""
        rules = (self._settings.rule_set() or _native.RuleSet()).describe()
        keys = ("id", "name", "checkpoints", "patterns")
        return [dict(zip(keys, rule, strict=True)) for rule in rules]

    def describe_config(self) -> dict[str, Any]:
        """The value in force of each of the constructor's keyword arguments."""
        return self._settings.as_arguments()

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

    def preflight(self, *, raise_on_error: bool = False) -> dict[str, Any]:
        """Try the engine and each layer on a known text, and report `ok`, `status` and `detail`.

        With `raise_on_error`, a failure is a `RuntimeError`.
        """
        from firewall_sdk._pipeline.preflight import run_preflight

        report = run_preflight(self._runner)
        if raise_on_error and not report["ok"]:
            raise RuntimeError(f"preflight failed: {report['detail']}")
        return report

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._settings), vars(self) or None

    def _start(self, settings: Settings) -> None:
        self._settings, self._runner = settings, Runner(settings)
        self._declarations = declarations_of(settings.tools)
        settings.configure(self, self._runner.monitor_scan if settings.monitor else None)

    def _check_result(self, check: Check, report: Report) -> CheckResult:
        if self._runner.conclude(check, report).clean:
            return _ALLOWED
        scores = [finding.score for finding in report.findings if finding.score is not None]
        return CheckResult(True, False, report.verdict.rule_id, round(max(scores, default=1.0), 2))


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
