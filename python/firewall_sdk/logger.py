"""The audit log: one JSON line a record, with hashed identities and masked text."""

import math
from collections.abc import Sized

from firewall_sdk._audit import hashing
from firewall_sdk._audit.hashing import derive_user_hash, hash_email
from firewall_sdk._audit.records import INFO, logger_named, preview, trigger_fields
from firewall_sdk._config.arguments import (
    optional_number,
    require_optional_text,
    wrong_type,
)
from firewall_sdk.schemas import ScanResult

__all__ = [
    "derive_user_hash",
    "hash_email",
    "log_agent_invocation",
    "log_firewall_event",
    "reset",
    "setup_logging",
]


def setup_logging(log_level: str | int, email_hash_salt: str | None) -> None:
    """Write the SDK's records to stderr as JSON lines, and hash identities with this salt.

    A later call replaces an earlier one. The root logger is left alone.
    """
    from firewall_sdk._audit import json_lines

    require_optional_text("email_hash_salt", email_hash_salt)
    json_lines.install(log_level)
    hashing.use_salt(email_hash_salt)


def reset() -> None:
    """Undo `setup_logging`."""
    from firewall_sdk._audit import json_lines

    json_lines.uninstall()
    hashing.forget_salt()


def log_firewall_event(
    checkpoint: str,
    scan_result: ScanResult,
    user_email: str | None = None,
    ip: str | None = None,
    agent: str | None = None,
    source: str = "runtime",
    actor_role: str | None = None,
    invocation_id: str | None = None,
    session_id: str | None = None,
) -> None:
    """Record a block on the logger `audit.firewall`.

    `agent`, `source`, `actor_role` and `invocation_id` are not part of this record.
    """
    if not hasattr(scan_result, "rule_id"):
        raise wrong_type("scan_result", "a ScanResult", scan_result)
    _require_identities(user_email, session_id, ip)
    log = logger_named("audit.firewall")
    if log.isEnabledFor(INFO):
        user_hash = derive_user_hash(user_email, session_id, ip)
        rule = (scan_result.rule_id, scan_result.rule_name)
        fields = trigger_fields(checkpoint, *rule, scan_result.matched_text, user_hash, ip)
        log.info("Firewall trigger", extra=fields)


def log_agent_invocation(
    user_email: str | None,
    question: str | None,
    tool_calls: int | Sized | None,
    tokens: int | None,
    latency: float | None,
    blocked: bool,
    checkpoint: str | None = None,
    rule_id: str | None = None,
    trace: object = None,
    agent: str | None = None,
    source: str = "runtime",
    actor_role: str | None = None,
    invocation_id: str | None = None,
    *,
    session_id: str | None = None,
    ip: str | None = None,
) -> None:
    """Record one request on the logger `audit.agent`.

    `tool_calls` is their count, or the calls themselves. `latency` is in seconds. The trace
    is not logged.
    """
    # Checked whatever the level, or a wrong type would first show where the log is on.
    require_optional_text("question", question)
    _require_identities(user_email, session_id, ip)
    if isinstance(tool_calls, Sized) and not isinstance(tool_calls, str):
        tool_calls = len(tool_calls)
    call_count, token_count = _finite("tool_calls", tool_calls), _finite("tokens", tokens)
    seconds = _finite("latency", latency)
    # A verdict is truthy when it is not a block.
    if isinstance(blocked, str) or hasattr(blocked, "clean") or hasattr(blocked, "blocked"):
        raise wrong_type("blocked", "True or False", blocked)
    log = logger_named("audit.agent")
    if not log.isEnabledFor(INFO):
        return
    fields = {
        "event": "agent_invocation",
        "user_hash": derive_user_hash(user_email, session_id, ip),
        "question_preview": preview(question),
        "tool_call_count": None if call_count is None else round(call_count),
        "total_tokens": None if token_count is None else round(token_count),
        "latency_ms": None if seconds is None else round(seconds * 1000, 1),
        "blocked": bool(blocked),
        "checkpoint": checkpoint,
        "rule_id": rule_id,
        "agent": agent,
        "source": source,
        "actor_role": actor_role,
        "invocation_id": invocation_id,
    }
    log.info("Agent invocation", extra=fields)


def _require_identities(user_email: object, session_id: object, ip: object) -> None:
    require_optional_text("user_email", user_email)
    require_optional_text("session_id", session_id)
    require_optional_text("ip", ip)


def _finite(name: str, value: object) -> float | None:
    """JSON has no NaN or infinity, and a strict reader would drop the whole record."""
    number = optional_number(name, value)
    return number if number is not None and math.isfinite(number) else None
