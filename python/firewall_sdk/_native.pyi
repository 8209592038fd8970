"""The Rust core. Private: import from `firewall_sdk` instead."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Literal, TypeAlias, final

from firewall_sdk.schemas import Finding, ScanResult

_Checkpoint: TypeAlias = Literal["input", "data", "description", "output"]
_Block: TypeAlias = tuple[ScanResult, list[Finding]]
_IdResolver: TypeAlias = Callable[[str, Any], Collection[Any]]

MAX_TEXT_LENGTH: int
AUTHORISATION: str
RULE_NAMES: dict[str, str]
CHECKPOINT_LABELS: dict[str, str]

def scan_input(text: str, *, max_input_length: int) -> ScanResult:
    """CP-1: scan a user's message before it enters the agent loop."""

def scan_data_field(text: str, *, allow_urls: bool = False) -> ScanResult:
    """CP-2: scan one field of a tool result before the model reads it."""

def scan_tool_call(
    name: str,
    args: Any,
    allowed_ids: Collection[Any] | None = None,
    *,
    allowed_tools: Collection[str] | None,
    id_resolver: _IdResolver | None = None,
) -> ScanResult:
    """CP-3: authorise a tool call before it runs."""

def scan_output(
    text: str,
    system_prompt: str = "",
    requester_email: str = "",
    allowed_ids: Collection[Any] | None = None,
    all_user_emails: Collection[str] | None = None,
    *,
    entity_pattern: re.Pattern[str] | str | None = None,
    leakage_label: str = "Cross-Entity Data Leakage",
) -> ScanResult:
    """CP-4: scan the model's reply before the user sees it."""

def engine_info() -> dict[str, Any]:
    """The `engine` in use, its `version`, the count of `rules`, and a `fallback_reason`."""

def fold(text: str) -> str:
    """The text without Unicode disguises. ASCII is returned as it is."""

def passages(text: str) -> list[tuple[int, int, str]]:
    """Each block, comment, hidden element or JSON string: its start, end, and what it says."""

def edits(
    text: str, flaws: Sequence[tuple[int, int, bool]], is_field: bool
) -> list[tuple[int, int, str, str, str, str]]:
    """How to clean a text of flaws, each a start, an end and whether it is a secret.

    An edit is a start, an end, what that span says, its filling ("notice", "mask" or "nothing"),
    and the syntax that must stand before and after the filling.
    """

def redact(text: str) -> str:
    """The text with every secret and piece of personal data masked."""

def without_secrets(text: str) -> str:
    """A whole text, with its secrets masked."""

def texts_of(value: object) -> list[tuple[tuple[object, ...], bool, str]]:
    """Each text that `scan_data` reads in a value, after its path and whether it is a key."""

def is_quick_to_scan(value: object) -> bool:
    """Whether the rules read a value so quickly that an event loop need not hand it to a thread."""

def hand_over(
    *, clean: object, result: object, finding: object, reader_for: object, foreign_ids: object
) -> None:
    """Gives the module the Python objects that it needs."""

def bare_scan_seconds(texts: Sequence[str]) -> float:
    """The mean time of the engine's search alone: the floor of a scan's time."""

@final
class RuleSet:
    """Compiled rules. `files` holds (name, TOML text); a fault in one raises `ValueError`."""

    def __new__(
        cls,
        files: Sequence[tuple[str, str]] = (),
        disabled_rules: Sequence[str] = (),
        allowed_phrases: Sequence[str] = (),
        *,
        builtin: bool = True,
    ) -> RuleSet: ...
    def describe(self) -> list[tuple[str, str, list[str], int]]:
        """Each rule's id, name, checkpoints and count of patterns, in order of precedence."""

    def find_sensitive(
        self, text: str, kind: Literal["secret", "personal", "invisible"]
    ) -> list[tuple[int, int, str]]:
        """The span of each thing of that kind in the text, with a masked excerpt of it."""

    def without_allowed_phrases(self, text: str) -> str:
        """The text with a space for each character of its allowed phrases."""

    def explain(self, text: str, checkpoint: _Checkpoint) -> list[tuple[str, str, int, int, int]]:
        """Every signal that fires, however weak: rule id, signal, weight, start, end."""

@final
class OutputStream:
    """A reply that is scanned as it arrives."""

    def feed(self, chunk: str) -> str:
        """Take the next chunk, and return the text that is now safe to send."""

    def close(self) -> str:
        """End the reply, and return what was held back, if it is safe."""

    @property
    def result(self) -> ScanResult:
        """The verdict so far."""

class Scanner:
    """The native half of `Firewall`, which inherits these methods so that they cost no frame."""

    def _configure(
        self,
        *,
        rules: RuleSet | None,
        max_input_length: int,
        allowed_tools: Collection[str] | None,
        id_resolver: _IdResolver | None,
        allow_data_urls: bool,
        entity_pattern: re.Pattern[str] | str | None,
        leakage_label: str,
        allowed_hosts: Collection[str] | None,
        input_scan: bool,
        data_field_scan: bool,
        tool_auth: bool,
        output_guard: bool,
        on_block: Callable[[Any, _Block], ScanResult] | None,
    ) -> None:
        """Call once. `on_block` gets a checkpoint and a block, and returns the verdict."""

    def scan_input(self, text: str, *, max_input_length: int | None = None) -> ScanResult:
        """CP-1: scan a user's message."""

    def scan_data(self, value: object, *, allow_urls: bool | None = None) -> ScanResult:
        """CP-2: scan a whole tool result, keys and values."""

    def scan_tool_call(
        self,
        name: str,
        args: Any,
        *,
        allowed_ids: Collection[Any] | None = None,
        allowed_tools: Collection[str] | None = None,
        id_resolver: _IdResolver | None = None,
    ) -> ScanResult:
        """CP-3: authorise a tool call. With `allowed_hosts`, also scan its arguments."""

    def scan_output(
        self,
        text: str,
        *,
        system_prompt: str = "",
        requester_email: str = "",
        allowed_ids: Collection[Any] | None = None,
        all_user_emails: Collection[str] | None = None,
        entity_pattern: re.Pattern[str] | str | None = None,
        leakage_label: str | None = None,
    ) -> ScanResult:
        """CP-4: scan the model's reply."""

    def stream_output(
        self,
        *,
        system_prompt: str = "",
        requester_email: str = "",
        allowed_ids: Collection[Any] | None = None,
        all_user_emails: Collection[str] | None = None,
        entity_pattern: re.Pattern[str] | str | None = None,
        leakage_label: str | None = None,
    ) -> OutputStream:
        """CP-4 for a reply that arrives in chunks."""

    def scan_many(
        self, texts: Iterable[str], checkpoint: _Checkpoint = "input"
    ) -> list[ScanResult]:
        """Scan texts on all cores."""

    def findings(
        self, text: str, checkpoint: _Checkpoint | Literal["personal"] = "input"
    ) -> list[Finding]:
        """Every match that blocks the text, in order of position, or its personal data."""

    def redact(self, text: str) -> str:
        """The text with every secret and piece of personal data masked."""

    def _inspect(
        self, value: object, checkpoint: str, allow_urls: bool | None = None, every: bool = False
    ) -> _Block | None:
        """The block of a message, result or description. With `every`, all of its findings."""

    def _inspect_call(
        self, name: str | None, args: object, allowed_ids: Collection[Any] | None
    ) -> _Block | None: ...
    def _inspect_reply(
        self,
        text: str,
        system_prompt: str,
        requester_email: str,
        allowed_ids: Collection[Any] | None,
        all_user_emails: Collection[str] | None,
        entity_pattern: re.Pattern[str] | str | None,
        leakage_label: str | None,
    ) -> _Block | None: ...
    def _inspect_many(self, texts: Iterable[str], checkpoint: str) -> dict[int, _Block]: ...

def may_hold_placeholders(value: object) -> bool:
    """Whether any text in a value could hold a placeholder. What cannot be walked could."""

_Whereabouts: TypeAlias = tuple[str | None, tuple[object, ...], tuple[str, ...]]

def is_caption_key(key: str) -> bool:
    """Whether this key's value names what its record holds."""

def redact_entry(scanner: Scanner, text: str, at: _Whereabouts | None) -> str:
    """`Scanner.redact` for the value of an entry, which its name may give away."""

@final
class Finds:
    """What is to be masked in one text."""

@final
class Vault:
    """Values and their placeholders."""

    def __new__(cls, rows: Sequence[tuple[Any, ...]], last_numbers: dict[str, int]) -> Vault: ...
    def contents(self) -> tuple[list[tuple[str, int, str, str | None, bool]], dict[str, int]]:
        """The arguments that make this vault again."""

    def add_value(self, value: str, kind: str) -> None:
        """Mask this value from now on."""

    def placeholder(self, value: str, kind: str) -> str:
        """The placeholder of a value that was found elsewhere."""

    def escape(self, text: str) -> str:
        """The text, with nothing in it that could be restored to a value."""

    def find(
        self,
        scanner: Scanner,
        text: str,
        at: _Whereabouts | None,
        recognised: Sequence[tuple[int, int, str]],
    ) -> Finds | None:
        """What the scanner's rules find in the value of `name`, and what was recognised in it."""

    def mask(self, text: str, finds: Finds | None) -> str:
        """The text with placeholders for its `finds` and for every known value."""

    def mask_number(self, digits: str, finds: Finds | None) -> str | None:
        """The placeholder of a number, if it is to have one."""

    def restore(self, text: str, secrets: bool) -> tuple[str, list[tuple[str, str]], bool]:
        """The restored text, each kind and original put back, and whether the text is a number."""

@final
class RestoringStream:
    """A text that is restored as it arrives."""

    def __new__(cls, vault: Vault, secrets: bool) -> RestoringStream: ...
    def feed(self, chunk: str) -> str:
        """Take the next chunk, and return all that cannot be the start of a placeholder."""

    def finish(self) -> str:
        """End the text, and return what was held back."""

    def restored(self, known: int) -> list[tuple[str, str]]:
        """Each kind and original put back so far, but for the first `known`."""

@final
class Declarations:
    """A firewall's declared tools."""

    def __new__(cls, json: str) -> Declarations: ...

@final
class Ledger:
    """What a conversation has been shown, and where it came from."""

    def __new__(
        cls, scanner: Scanner, declarations: Declarations, protected: Sequence[str], sees_user: bool
    ) -> Ledger: ...
    def add_trusted(self, text: str) -> None: ...
    def add_request(self, text: str) -> None: ...
    def add_secret(self, text: str) -> None: ...
    def add_restored(self, text: str) -> None: ...
    def add_untrusted(self, value: object, source: str) -> None: ...
    def add_removed(self, value: object, source: str) -> None: ...
    def add_result(self, name: str, args: object, value: object, was_held: bool) -> None: ...
    def tighten(self, name: str, destroys: bool) -> None: ...
    def approve(self, tool: str, argument: str, value: str) -> None: ...
    def assume_untrusted(self) -> None: ...
    def has_read_untrusted(self) -> bool: ...
    def has_shown(self, text: str) -> bool: ...
    @staticmethod
    def canonical(args: object) -> str:
        """Equal for equal arguments, whatever the order of their keys."""

    def judge(
        self, name: str, args: object, allowed_ids: Collection[Any] | None
    ) -> tuple[tuple[ScanResult, list[Finding]] | None, list[_Concern]]:
        """A call's block, or else the concerns about it, the gravest first."""

    def inspect_reply(
        self, text: str, system_prompt: str, caller: object
    ) -> tuple[ScanResult, list[Finding]] | None: ...
    def stream_reply(self, system_prompt: str, caller: object) -> OutputStream: ...

# A rule id, whether it denies, the path, the reason, and the argument and value of an approval.
_Concern: TypeAlias = tuple[str, bool, tuple[str | int, ...], str, tuple[str, str] | None]
