"""A `Firewall`'s arguments after checking: all that is needed to build it again elsewhere."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from firewall_sdk import _native
from firewall_sdk._config.arguments import integer, items, texts, wrong_type

if TYPE_CHECKING:
    from firewall_sdk.semantic._gate import IntentGate
    from firewall_sdk.semantic._intents import Intent

IdResolver: TypeAlias = Callable[[str, Any], Collection[Any]]
FilePath: TypeAlias = str | os.PathLike[str]

_MODES = ("enforce", "monitor")
_SWITCHES = {
    "input": "input_scan",
    "data": "data_field_scan",
    "description": "data_field_scan",
    "tool_call": "tool_auth",
    "output": "output_guard",
}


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
    on_decision: Callable[[Any], object] | None
    tools: str | dict[str, Any] | None
    mask_personal_data: bool
    otel: bool

    def configure(
        self, scanner: _native.Scanner, on_block: Callable[[Any, Any], Any] | None
    ) -> None:
        scanner._configure(
            rules=self.rule_set(),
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

    def rule_set(self) -> _native.RuleSet | None:
        """`None` stands for the built-in rules as they are."""
        tuning = (self.rule_files, self.disabled_rules, self.allowed_phrases)
        return _compile_rules(*tuning) if any(tuning) else None

    def as_arguments(self) -> dict[str, Any]:
        arguments = self._asdict()
        arguments["mode"] = "monitor" if arguments.pop("monitor") else "enforce"
        arguments["rules"] = tuple(name for name, _ in arguments.pop("rule_files"))
        arguments["semantic"] = False if self.semantic is None else dict(self.semantic) or True
        if isinstance(self.tools, dict):
            arguments["tools"] = dict(self.tools)
        return arguments

    def is_on(self, checkpoint: str) -> bool:
        return bool(getattr(self, _SWITCHES[checkpoint]))


# Compiled rules never change, so tenants, copies and unpickled workers can share them.
@lru_cache(maxsize=16)
def _compile_rules(
    files: tuple[tuple[str, str], ...], disabled: tuple[str, ...], phrases: tuple[str, ...]
) -> _native.RuleSet:
    return _native.RuleSet(files, disabled, phrases)


def read_text(path: FilePath) -> str:
    from pathlib import Path

    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        cause = f"{error.reason} at byte {error.start}"
        raise ValueError(f"{os.fspath(path)}: not UTF-8 ({cause}); save it as UTF-8") from None
    if "\0" in text:
        raise ValueError(f"{os.fspath(path)}: holds NUL bytes, as UTF-16 does; save it as UTF-8")
    return text


def read_rule_files(rules: object) -> tuple[tuple[str, str], ...]:
    paths = items("rules", rules, (str, os.PathLike), "file paths")
    return tuple((name, read_text(name)) for name in dict.fromkeys(map(os.fspath, paths)))


def checked_allowlist(name: str, allowed: object) -> frozenset[str] | None:
    return None if allowed is None else frozenset(texts(name, allowed))


def checked_resolver(resolver: IdResolver | None) -> IdResolver | None:
    if resolver is not None and not callable(resolver):
        raise wrong_type("id_resolver", "a function", resolver)
    # Either would deny every call.
    if inspect.iscoroutinefunction(resolver) or inspect.isgeneratorfunction(resolver):
        raise TypeError("id_resolver must return a collection of ids: it cannot be async, or yield")
    return resolver


def checked_callback(callback: Callable[[Any], object] | None) -> Callable[[Any], object] | None:
    if callback is not None and not callable(callback):
        raise wrong_type("on_decision", "a function", callback)
    if any(map(inspect.iscoroutinefunction, (callback, type(callback).__call__))):
        raise TypeError("on_decision cannot be async: nothing would await it")
    return callback


def checked_length(value: object) -> int:
    length = integer("max_input_length", value)
    if length < 0:
        raise ValueError(f"max_input_length must not be negative, but is {length}")
    return length


def checked_intents(intents: object) -> IntentGate | tuple[Intent | str, ...] | None:
    if intents is None:
        return None
    from firewall_sdk.semantic._gate import IntentGate, declared_intents

    if isinstance(intents, IntentGate):
        return intents
    declared = declared_intents("agent_intents", intents)
    if not declared:
        raise ValueError("agent_intents is empty: name an intent, or pass None for no intent gate")
    return declared


def checked_semantic(semantic: object) -> dict[str, Any] | None:
    if semantic is None or isinstance(semantic, bool):
        return {} if semantic else None
    if not isinstance(semantic, Mapping):
        raise wrong_type("semantic", "True, False or a dict of options", semantic)
    from firewall_sdk.semantic._options import Options

    # `fail_closed` is the firewall's own argument, as it also binds the intent gate.
    options = [name for name in inspect.signature(Options).parameters if name != "fail_closed"]
    for option in semantic:
        if option not in options:
            known = ", ".join(options)
            raise ValueError(f"semantic has no option {option!r}; its options are {known}")
    return dict(semantic)


def is_monitor(mode: object, *, audit_log: bool) -> bool:
    if mode not in _MODES:
        raise ValueError(f'mode must be "enforce" or "monitor", not {mode!r}')
    if mode == "monitor" and not audit_log:
        raise ValueError('mode="monitor" with audit_log=False would neither block nor log')
    return mode == "monitor"
