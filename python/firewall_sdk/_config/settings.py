"""A `Firewall`'s arguments after checking: all that is needed to build it again elsewhere."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from firewall_sdk import _native
from firewall_sdk._config.arguments import integer, items, switch, texts, wrong_type

if TYPE_CHECKING:
    from firewall_sdk.intent_gate import Intent, IntentGate

IdResolver: TypeAlias = Callable[[str, Any], Collection[Any]]
FilePath: TypeAlias = str | os.PathLike[str]

INTENT_RULE_ID = "R-16"
SEMANTIC_OPTIONS = ("injection_threshold", "model_path", "device", "workers")
_MODES = ("enforce", "monitor")
_ALWAYS_ON = {"R-09": "it stands for text that was not scanned", "CP-3": "use tool_auth=False"}


class Settings(NamedTuple):
    agent: str | None
    agent_intents: IntentGate | tuple[Intent | str, ...] | None
    max_input_length: int
    allowed_tools: frozenset[str] | None
    id_resolver: IdResolver | None
    allow_data_urls: bool
    entity_pattern: re.Pattern[str] | None
    leakage_label: str
    input_scan: bool
    data_field_scan: bool
    tool_auth: bool
    output_guard: bool
    audit_log: bool
    semantic: dict[str, Any] | None
    fail_closed: bool
    monitor: bool
    rule_files: tuple[tuple[str, str], ...]
    """Each file's name and text, so that a pickle works where the files do not exist."""
    disabled_rules: tuple[str, ...]
    allowed_phrases: tuple[str, ...]
    allowed_hosts: frozenset[str] | None

    def configure(
        self, scanner: _native.Scanner, on_block: Callable[[str, Any], Any] | None
    ) -> None:
        disabled = tuple(rule_id for rule_id in self.disabled_rules if _is_native(rule_id))
        tuning = (self.rule_files, disabled, self.allowed_phrases)
        scanner._configure(
            rules=_compile_rules(*tuning) if any(tuning) else None,
            max_input_length=self.max_input_length,
            allowed_tools=self.allowed_tools,
            id_resolver=self.id_resolver,
            allow_data_urls=self.allow_data_urls,
            entity_pattern=self.entity_pattern,
            leakage_label=self.leakage_label,
            allowed_hosts=self.allowed_hosts,
            input_scan=self.input_scan,
            data_field_scan=self.data_field_scan,
            tool_auth=self.tool_auth,
            output_guard=self.output_guard,
            on_block=on_block,
        )

    @property
    def disabled_classifier_rules(self) -> tuple[str, ...]:
        return tuple(filter(_is_classifier_rule, self.disabled_rules))


# Compiled rules never change, so tenants, copies and unpickled workers can share them.
@lru_cache(maxsize=16)
def _compile_rules(
    files: tuple[tuple[str, str], ...], disabled: tuple[str, ...], phrases: tuple[str, ...]
) -> _native.RuleSet:
    return _native.RuleSet(files, disabled, phrases)


def _is_native(rule_id: str) -> bool:
    return rule_id != INTENT_RULE_ID and not _is_classifier_rule(rule_id)


def _is_classifier_rule(rule_id: str) -> bool:
    if not rule_id.startswith("LG_"):
        return False
    from firewall_sdk.semantic._guard import RULE_IDS

    return rule_id in RULE_IDS


def read_text(path: FilePath) -> str:
    from pathlib import Path

    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        cause = f"{error.reason} at byte {error.start}"
        raise ValueError(f"{os.fspath(path)}: not UTF-8 ({cause}); save it as UTF-8") from None


def read_rule_files(rules: object) -> tuple[tuple[str, str], ...]:
    paths = items("rules", rules, (str, os.PathLike), "file paths")
    return tuple((name, read_text(name)) for name in dict.fromkeys(map(os.fspath, paths)))


def checked_allowlist(name: str, allowed: object) -> frozenset[str] | None:
    return None if allowed is None else frozenset(texts(name, allowed))


def checked_disabled_rules(disabled_rules: object) -> tuple[str, ...]:
    rule_ids = texts("disabled_rules", disabled_rules)
    for rule_id, reason in _ALWAYS_ON.items():
        if rule_id in rule_ids:
            raise ValueError(f"disabled_rules cannot hold {rule_id}: {reason}")
    return rule_ids


def checked_resolver(resolver: IdResolver | None) -> IdResolver | None:
    if resolver is not None and not callable(resolver):
        raise wrong_type("id_resolver", "a function", resolver)
    # Either would deny every call.
    if inspect.iscoroutinefunction(resolver) or inspect.isgeneratorfunction(resolver):
        raise TypeError("id_resolver must return a collection of ids: it cannot be async, or yield")
    return resolver


def checked_length(value: object) -> int:
    length = integer("max_input_length", value)
    if length < 0:
        raise ValueError(f"max_input_length must not be negative, but is {length}")
    return length


def checked_intents(intents: object) -> IntentGate | tuple[Intent | str, ...] | None:
    if intents is None:
        return None
    from firewall_sdk.intent_gate import IntentGate, _declared

    if isinstance(intents, IntentGate):
        return intents
    declared = _declared("agent_intents", intents)
    if not declared:
        raise ValueError("agent_intents is empty: name an intent, or pass None for no intent gate")
    return declared


def checked_semantic(semantic: object) -> dict[str, Any] | None:
    if not isinstance(semantic, Mapping):
        return {} if switch("semantic", semantic, default=False) else None
    for option in semantic:
        if option not in SEMANTIC_OPTIONS:
            known = ", ".join(SEMANTIC_OPTIONS)
            raise ValueError(f"semantic has no option {option!r}; its options are {known}")
    return dict(semantic)


def is_monitor(mode: object, *, audit_log: bool) -> bool:
    if mode not in _MODES:
        raise ValueError(f'mode must be "enforce" or "monitor", not {mode!r}')
    if mode == "monitor" and not audit_log:
        raise ValueError('mode="monitor" with audit_log=False would neither block nor log')
    return mode == "monitor"
