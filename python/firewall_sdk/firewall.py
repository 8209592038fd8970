"""`Firewall`: its arguments, and the conversations, vaults and reports that it gives."""

from __future__ import annotations

import inspect
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from firewall_sdk import _native
from firewall_sdk._config import settings as _settings
from firewall_sdk._config.arguments import (
    require_optional_text,
    require_text,
    switch,
    texts,
)
from firewall_sdk._config.settings import FilePath, IdResolver, Settings
from firewall_sdk._pipeline.check import Caller, TextCheckpoint
from firewall_sdk._pipeline.runner import Runner
from firewall_sdk._single_checks import CheckResult, SingleChecks
from firewall_sdk._values.entities import checked_pattern
from firewall_sdk._values.masking import Redactor
from firewall_sdk.conversation._tool import Tools, checked_tools, declarations_of
from firewall_sdk.conversation._vault import Recognizer, Vault

if TYPE_CHECKING:
    from firewall_sdk._pipeline.decision import Decision
    from firewall_sdk.conversation._conversation import Conversation
    from firewall_sdk.intent_gate import Intent, IntentGate

__all__ = ["CheckResult", "Firewall"]

_API_KEY_VARIABLE = "AGENTHACKER_API_KEY"


class Firewall(SingleChecks):
    """The checkpoints, with one agent's or tenant's configuration.

    `scan_*` runs the rules alone. `check*` adds the classifier and the intent gate, where the
    instance has them, and writes an audit record for a block. An instance never changes, may be
    shared by threads, and can be pickled if its functions can.
    """

    # In slots, so that `__dict__` holds only what a subclass or a caller adds.
    __slots__ = ("__dict__", "__weakref__", "_declarations")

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
