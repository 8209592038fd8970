"""`Tool`: what the owner of a tool declares about it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from firewall_sdk import _native
from firewall_sdk._config.arguments import (
    reject_unknown_keys,
    require_text,
    switch,
    texts,
    wrong_type,
)

_LIMITS = ("sources", "allow", "min", "max")


@dataclass(frozen=True, kw_only=True)
class Tool:
    """What a tool does, and what its arguments may be. Whatever is left out stays automatic.

    `args` maps an argument's name to its `sources`, `allow`, `min` and `max`. `otherwise` is what
    happens to a call outside these. `trust` names the fields of its results that vouch for a
    value. With `secrets`, its calls may hold secrets.
    """

    effect: Literal["reads", "acts", "destroys"] | None = None
    otherwise: Literal["ask", "deny"] = "ask"
    args: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    trust: Literal["all", "none"] | Iterable[str] | None = None
    secrets: bool = False

    def __post_init__(self) -> None:
        _require_one_of("effect", self.effect, (None, "reads", "acts", "destroys"))
        _require_one_of("otherwise", self.otherwise, ("ask", "deny"))
        if isinstance(self.trust, str):
            _require_one_of("trust, unless it is a list,", self.trust, ("all", "none"))
        elif self.trust is not None:
            object.__setattr__(self, "trust", texts("trust", self.trust))
        object.__setattr__(self, "secrets", switch("secrets", self.secrets, default=False))
        object.__setattr__(self, "args", _checked_args(self.args))


Tools: TypeAlias = Literal["auto"] | Mapping[str, Tool | Mapping[str, Any]]


def checked_tools(tools: object) -> Literal["auto"] | dict[str, Tool]:
    if isinstance(tools, str):
        _require_one_of("tools, unless it is a mapping,", tools, ("auto",))
        return "auto"
    if not isinstance(tools, Mapping):
        raise wrong_type("tools", '"auto", or a mapping of names to Tool', tools)
    return {name: _checked_tool(name, tool) for name, tool in tools.items()}


def declarations_of(tools: str | Mapping[str, Tool] | None) -> _native.Declarations:
    if not isinstance(tools, Mapping):
        return _compiled("[]")
    import json  # Here, so that a firewall which only scans starts fast.

    # A tool's own name goes before any pattern.
    ranked = sorted(tools.items(), key=lambda entry: "*" in entry[0] or "?" in entry[0])
    return _compiled(json.dumps([_declaration(name, tool) for name, tool in ranked]))


_compiled = lru_cache(maxsize=16)(_native.Declarations)


def _declaration(name: str, tool: Tool) -> dict[str, Any]:
    trust = {"all": ["*"], "none": []}[tool.trust] if isinstance(tool.trust, str) else tool.trust
    return {
        "name": name,
        "effect": tool.effect,
        "denies": tool.otherwise == "deny",
        "takes_secrets": tool.secrets,
        "trust": trust,
        "args": [_limits(argument, limits) for argument, limits in tool.args.items()],
    }


def _limits(name: str, limits: Mapping[str, Any]) -> dict[str, Any]:
    sources = limits.get("sources", ())
    is_listed = "sources" in limits or "allow" in limits
    return {
        "name": name,
        "from_user": "user" in sources,
        "from_tools": [tool for tool in sources if tool != "user"] if is_listed else None,
        "allow": limits.get("allow", ()),
        "min": limits.get("min"),
        "max": limits.get("max"),
    }


def _checked_tool(name: str, tool: object) -> Tool:
    require_text("each key of tools", name)
    if isinstance(tool, Tool):
        return tool
    if not isinstance(tool, Mapping):
        raise wrong_type(f"tools.{name}", "a Tool", tool)
    try:
        reject_unknown_keys(tool, [each.name for each in fields(Tool)])
        return Tool(**tool)
    except (TypeError, ValueError) as error:
        raise type(error)(f"tools.{name}: {error}") from None


def _checked_args(args: object, outer: str = "") -> dict[str, dict[str, Any]]:
    if not isinstance(args, Mapping):
        raise wrong_type("args", "a mapping of names to limits", args)
    checked: dict[str, dict[str, Any]] = {}
    for key, limits in args.items():
        require_text("each key of args", key)
        name = outer + key
        if not isinstance(limits, Mapping):
            raise wrong_type(f"args.{name}", f"a mapping with {', '.join(_LIMITS)}", limits)
        # TOML reads `args.mail.to = {...}` as a table in a table.
        inner = {key: value for key, value in limits.items() if isinstance(value, Mapping)}
        own = {key: value for key, value in limits.items() if key not in inner}
        checked |= _checked_args(inner, f"{name}.")
        if own or not inner:
            checked[name] = _checked_limits(f"args.{name}", own)
    return checked


def _checked_limits(name: str, limits: Mapping[str, Any]) -> dict[str, Any]:
    reject_unknown_keys(limits, _LIMITS, f" in {name}")
    checked: dict[str, Any] = {
        key: (_bound if key in ("min", "max") else texts)(f"{name}.{key}", value)
        for key, value in limits.items()
    }
    if checked.get("min", -math.inf) > checked.get("max", math.inf):
        raise ValueError(f"{name}: min is greater than max")
    return checked


def _bound(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise wrong_type(name, "a number", value)
    if not abs(value) <= 1e308:
        raise ValueError(f"{name} must be a finite number")
    return value


def _require_one_of(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        spelled = " or ".join(f'"{choice}"' for choice in choices if choice)
        raise ValueError(f"{name} must be {spelled}, not {value!r}")
