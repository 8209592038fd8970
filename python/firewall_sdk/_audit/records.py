"""The fields of audit records, with users' text masked."""

import re
from typing import TYPE_CHECKING

from firewall_sdk import _native

# Every `Firewall` loads this module, so logging is imported on first use.
if TYPE_CHECKING:
    import logging

INFO = 20

_PREVIEW_LENGTH = 100
_LONGEST_ADDRESS = 320
# Wider than `redact`, which must leave other text alone: it also takes an address on an intranet
# host, in any script, or cut short by `matched_text`.
_ADDRESS = r"""(?:"[^"@]{1,64}"|[\w.+'%-]{1,320})@(?:[^\W\d][\w.-]*|\[[\w.:]*\]?|[\w.-]*\Z)"""


def trigger_fields(
    checkpoint: str,
    rule_id: str | None,
    rule_name: str | None,
    excerpt: str | None,
    user_hash: str | None,
    ip: str | None = None,
) -> dict[str, object]:
    return {
        "event": "firewall_trigger",
        "checkpoint": checkpoint,
        "rule_id": rule_id,
        "rule_name": rule_name,
        "excerpt": preview(excerpt),
        "user_hash": user_hash,
        "ip": ip,
    }


def preview(text: str | None, length: int = _PREVIEW_LENGTH) -> str:
    if not text:
        return ""
    if len(text) > _native.MAX_TEXT_LENGTH:
        return f"[{len(text)} characters]"
    # Mask first: a secret that the cut runs through would no longer be recognised.
    start = _native.redact(text)[: length + _LONGEST_ADDRESS]
    if "@" in start:
        start = re.sub(_ADDRESS, "[REDACTED]", start)
    return start[:length]


def logger_named(name: str) -> "logging.Logger":
    import logging

    return logging.getLogger(name)
