"""Loads `*.inv` files. Only ever as `LocalPolicy`: `Policy` and `Monitor` call the vendor."""

import re
from pathlib import Path
from typing import NamedTuple

from invariant.analyzer.language import ast
from invariant.analyzer.language.parser import parse
from invariant.analyzer.policy import LocalPolicy

from firewall_sdk.invariant._detectors import require_local
from firewall_sdk.invariant._membership import with_literal_in

_STRING_OR_COMMENT = re.compile(r"""(("{3}|'{3}|"|')(?:\\.|[^\\])*?\2)|#[^\n]*""", re.DOTALL)


class PolicyFile(NamedTuple):
    name: str
    policy: LocalPolicy


def load_policies(folder: Path) -> list[PolicyFile]:
    """All of the folder's policies, or a `ValueError` that names each broken file."""
    # Editors and macOS leave hidden files with the same ending beside the real ones.
    paths = [p for p in sorted(folder.iterdir()) if p.suffix.lower() == ".inv" and p.name[0] != "."]
    if not paths:
        raise ValueError(f"{folder} holds no *.inv file")
    policies, faults = [], []
    for path in paths:
        try:
            policies.append(_load(path))
        # A policy can import any Python module, and so raise anything.
        except (Exception, SystemExit) as error:
            faults.append(f"{path}: {_describe(error)}")
    if faults:
        raise ValueError("; ".join(faults))
    return policies


def _load(path: Path) -> PolicyFile:
    source = path.read_text(encoding="utf-8-sig")
    # Invariant reads indentation from comments and blank lines too, and then fails to parse.
    source = _STRING_OR_COMMENT.sub(r"\1", source)
    source = "\n".join(line.rstrip() for line in source.split("\n"))
    root = parse(source, path=str(path), verbose=False, optimize_rules=False)
    if root.errors:
        raise root.errors[0]
    # `LocalPolicy` would print a note and skip it.
    if any(isinstance(statement, ast.FunctionDefinition) for statement in root.statements):
        raise ValueError("`def` is not supported: write `name(parameter: Type) := ...`")
    policy = LocalPolicy(with_literal_in(root))
    if not policy.rule_set.rules:
        raise ValueError("there is no `raise ... if:` rule")
    for imported in policy.rule_set.rules[0].globals.values():
        require_local(imported)
    return PolicyFile(path.name, policy)


def _describe(error: BaseException) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"save it as UTF-8 ({error})"
    # The parser's message goes on to list grammar terminals, and counts lines in its own way.
    reason = str(error).strip().partition("\n")[0].partition(" in the current parser context")[0]
    reason = reason.replace("No terminal matches", "unexpected")
    if not isinstance(error, ValueError):
        return f"{type(error).__name__}: {reason}"
    line = node.location.line if (node := getattr(error, "node", None)) else -1
    return f"line {line + 1}: {reason}" if line >= 0 else reason
