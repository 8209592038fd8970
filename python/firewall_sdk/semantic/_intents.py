"""What an agent is for, and how a message compares with that."""

from dataclasses import dataclass, field

from firewall_sdk._config.arguments import require_text, texts
from firewall_sdk.schemas import CLEAN, ScanResult


@dataclass
class Intent:
    """One thing that the agent is for. `examples` are messages that ask for it."""

    name: str
    description: str
    examples: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_text("name", self.name)
        require_text("description", self.description)
        self.examples = list(texts("examples", self.examples))


@dataclass(frozen=True)
class IntentGateResult:
    """`passed_intents` and `failed_intents` are the message's parts in and out of scope.

    It is `blocked` when no part is in scope, and `scan` is then R-16. `continuation` says that it
    passed as a follow-up to the active task.
    """

    blocked: bool
    passed_intents: list[str] = field(default_factory=list)
    failed_intents: list[str] = field(default_factory=list)
    intent_name: str | None = None
    continuation: bool = False
    scan: ScanResult = CLEAN
