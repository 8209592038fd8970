"""What the firewall decided about one text, call or result."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from firewall_sdk._pipeline.check import Checkpoint
from firewall_sdk.schemas import Finding

Action: TypeAlias = Literal["allow", "ask", "deny"]


@dataclass(frozen=True, slots=True)
class Decision:
    """It is truthy only when `action` is "allow".

    Pass `value` on, and not the original: it is the text, result or arguments after cleaning,
    masking or restoring, and on a deny a notice for the model. `reason` is a sentence for a
    person. In monitor mode, `would` is the action that enforcing would take.
    """

    action: Action
    checkpoint: Checkpoint
    id: str
    value: Any = field(default=None, repr=False, compare=False)
    changed: bool = False
    tool: str | None = None
    rule_id: str | None = None
    rule_name: str | None = None
    reason: str | None = None
    findings: tuple[Finding, ...] = ()
    degraded: bool = False
    would: Action | None = None
    message_index: int | None = None
    call_id: str | None = None

    def __bool__(self) -> bool:
        return self.action == "allow"
