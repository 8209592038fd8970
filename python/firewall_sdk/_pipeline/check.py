"""What is checked, where, and for whom."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Literal, TypeAlias

from firewall_sdk._config.arguments import require_optional_text

TextCheckpoint: TypeAlias = Literal["input", "data", "description", "output"]
Checkpoint: TypeAlias = TextCheckpoint | Literal["tool_call"]


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Whom a request is for: what they may touch and see, and their name in the audit log."""

    user_id: str | None = None
    session_id: str = ""
    allowed_ids: Collection[Any] | None = None
    requester_email: str = ""
    all_user_emails: Collection[str] | None = None

    def __post_init__(self) -> None:
        # Checked now, or a wrong type would first show when an attack arrives.
        require_optional_text("user_id", self.user_id)
        require_optional_text("session_id", self.session_id)


ANYONE = Caller()


@dataclass(slots=True)
class Check:
    checkpoint: Checkpoint
    value: Any
    caller: Caller = ANYONE
    tool: str | None = None
    allow_urls: bool | None = None
    # Cleaning needs every finding of every stage, where a verdict needs only the first.
    wants_every_finding: bool = False
    system_prompt: str = ""
    entity_pattern: re.Pattern[str] | str | None = None
    leakage_label: str | None = None
    # Whether a piece of personal data in a reply came from the conversation itself.
    is_supplied: Callable[[str], bool] | None = None
    started: float = field(default_factory=perf_counter)
