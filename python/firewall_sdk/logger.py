"""The audit log: one JSON line a record, with hashed identities and masked text."""

import math
import os
import re
from collections.abc import Sized
from typing import TYPE_CHECKING

from firewall_sdk import _native
from firewall_sdk._config.arguments import (
    optional_number,
    require_optional_text,
    require_text,
    wrong_type,
)
from firewall_sdk.schemas import ScanResult

# Every `Firewall` loads this module, so logging and hmac are imported on first use.
if TYPE_CHECKING:
    import logging

__all__ = [
    "derive_user_hash",
    "hash_email",
    "log_agent_invocation",
    "log_firewall_event",
    "reset",
    "setup_logging",
]

_DEFAULT_SALT = "change-me-in-prod"
_SALT_VARIABLE = "AGENTHACKER_HASH_SALT"
_HASH_LENGTH = 16
_PREVIEW_LENGTH = 100
_LONGEST_ADDRESS = 320
# Wider than `redact`, which must leave other text alone: it also takes an address on an intranet
# host, in any script, or cut short by `matched_text`.
_ADDRESS = r"""(?:"[^"@]{1,64}"|[\w.+'%-]{1,320})@(?:[^\W\d][\w.-]*|\[[\w.:]*\]?|[\w.-]*\Z)"""
_INFO = 20

_salt: str | None = None
_warned_of_salt = False


def setup_logging(log_level: str | int, email_hash_salt: str | None) -> None:
    """Write the SDK's records to stderr as JSON lines, and hash identities with this salt.

    A later call replaces an earlier one. The root logger is left alone.
    """
    from firewall_sdk._audit import json_lines

    global _salt
    require_optional_text("email_hash_salt", email_hash_salt)
    json_lines.install(log_level)
    _salt = email_hash_salt


def reset() -> None:
    """Undo `setup_logging`."""
    from firewall_sdk._audit import json_lines

    global _salt, _warned_of_salt
    json_lines.uninstall()
    _salt, _warned_of_salt = None, False


def hash_email(email: str) -> str:
    """A stable pseudonym for an address, whatever its letter case."""
    require_text("email", email)
    return _keyed_hash(email.lower())


def derive_user_hash(
    email: str | None = None, session_id: str | None = None, ip: str | None = None
) -> str | None:
    """The pseudonym of the first identity given, or `None` if there is none."""
    require_optional_text("email", email)
    require_optional_text("session_id", session_id)
    require_optional_text("ip", ip)
    if email:
        return hash_email(email)
    if session_id:
        return _keyed_hash(f"sess:{session_id}")
    if ip:
        return _keyed_hash(f"ip:{ip}")
    return None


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
    log = _logger("audit.firewall")
    if log.isEnabledFor(_INFO):
        fields = _trigger_fields(checkpoint, scan_result, user_email, session_id, ip)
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
    log = _logger("audit.agent")
    if not log.isEnabledFor(_INFO):
        return
    fields = {
        "event": "agent_invocation",
        "user_hash": derive_user_hash(user_email, session_id, ip),
        "question_preview": _preview(question),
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


def _log_monitored(
    checkpoint: str,
    result: ScanResult,
    user_id: str | None,
    session_id: str | None,
    agent: str | None,
) -> None:
    """Record a block that monitor mode let through."""
    # With no handler set up, Python shows the message alone, so it names the rule.
    _logger("audit.firewall").warning(
        "Firewall would block at %s: %s %s",
        checkpoint,
        result.rule_id,
        result.rule_name,
        extra=_trigger_fields(checkpoint, result, user_id, session_id, None)
        | {"mode": "monitor", "agent": agent},
    )


def _require_identities(user_email: object, session_id: object, ip: object) -> None:
    require_optional_text("user_email", user_email)
    require_optional_text("session_id", session_id)
    require_optional_text("ip", ip)


def _finite(name: str, value: object) -> float | None:
    """JSON has no NaN or infinity, and a strict reader would drop the whole record."""
    number = optional_number(name, value)
    return number if number is not None and math.isfinite(number) else None


def _trigger_fields(
    checkpoint: str, result: ScanResult, email: str | None, session_id: str | None, ip: str | None
) -> dict[str, object]:
    return {
        "event": "firewall_trigger",
        "checkpoint": checkpoint,
        "rule_id": result.rule_id,
        "rule_name": result.rule_name,
        "excerpt": _preview(result.matched_text),
        "user_hash": derive_user_hash(email, session_id, ip),
        "ip": ip,
    }


def _preview(text: str | None) -> str:
    if not text:
        return ""
    if len(text) > _native.MAX_TEXT_LENGTH:
        return f"[{len(text)} characters]"
    # Mask first: a secret that the cut runs through would no longer be recognised.
    start = _native.redact(text)[: _PREVIEW_LENGTH + _LONGEST_ADDRESS]
    if "@" in start:
        start = re.sub(_ADDRESS, "[REDACTED]", start)
    return start[:_PREVIEW_LENGTH]


def _keyed_hash(identity: str) -> str:
    import hmac

    key, message = (text.encode("utf-8", "surrogatepass") for text in (_current_salt(), identity))
    return hmac.digest(key, message, "sha256").hex()[:_HASH_LENGTH]


def _current_salt() -> str:
    global _warned_of_salt
    salt = _salt if _salt is not None else os.environ.get(_SALT_VARIABLE) or _DEFAULT_SALT
    if salt in (_DEFAULT_SALT, "") and not _warned_of_salt:
        _warned_of_salt = True
        _logger(__name__).warning(
            "Identities are hashed with the insecure salt %r, so anyone can test a guess against "
            "the log. Pass a secret salt to setup_logging, or set %s.",
            salt,
            _SALT_VARIABLE,
        )
    return salt


def _logger(name: str) -> "logging.Logger":
    import logging

    return logging.getLogger(name)
