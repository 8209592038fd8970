"""An agent adapter's arguments, and the guards that it makes from them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from firewall_sdk import CLEAN, Caller, Firewall, Vault
from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._guard import Guard, warn_if_withheld
from firewall_sdk.integrations._structures import digest, text_in
from firewall_sdk.integrations._verdict import Verdict

T = TypeVar("T")

CallerSource: TypeAlias = Caller | Callable[[Any], Caller] | None
VaultSource: TypeAlias = Callable[[Any], Vault] | None

_REMEMBERED_DESCRIPTIONS = 1024
_TOOL_WITHHELD = "The firewall withheld this tool ({}). It did not run."


class Setup:
    """It is shared by all runs, and holds nothing of any. `context` is the framework's."""

    def __init__(
        self,
        firewall: Firewall,
        caller: CallerSource,
        ask: bool,
        protected: Iterable[str],
        vault: VaultSource,
    ) -> None:
        _require(isinstance(firewall, Firewall), "firewall", "a Firewall", firewall)
        is_caller = caller is None or isinstance(caller, Caller) or callable(caller)
        _require(is_caller, "caller", "a Caller, or a function that returns one", caller)
        _require(isinstance(ask, bool), "ask", "True or False", ask)
        is_list = isinstance(protected, Iterable) and not isinstance(protected, str)
        _require(is_list, "protected", "a list of strings", protected)
        # One vault for all runs would hand one user's values to the next.
        _require(vault is None or callable(vault), "vault", "a function that makes one", vault)
        config = firewall.describe_config()
        self._firewall, self._caller, self._vault = firewall, caller or Caller(), vault
        self._protected = tuple(protected)
        self._has_tools = config["tools"] is not None
        if self._protected:
            if not self._has_tools:
                raise ValueError('protected needs a firewall with tools, such as tools="auto"')
            firewall.conversation(protected=self._protected)  # A bad value raises now.
        self._is_slow = bool(config["semantic"] or config["agent_intents"] or vault)
        self._descriptions: dict[str, Verdict] = {}
        self.name: str = config["agent"] or ""
        self.asks = ask and self._has_tools
        self.masks = bool(config["mask_personal_data"] or vault)
        self.monitors = config["mode"] == "monitor"
        self.keeps_conversations = self._has_tools or self.masks

    def guard(self, context: object) -> Guard:
        return Guard(self._firewall, self.caller(context))

    def conversation(
        self, context: object, saved: Mapping[str, Any] | None = None
    ) -> ConversationGuard:
        guard = ConversationGuard(
            self._firewall,
            self.caller(context),
            protected=self._protected,
            vault=self._vault(context) if self._vault else None,
            judges_origins=self._has_tools,
        )
        if saved is not None:
            guard.load(saved)
        return guard

    def caller(self, context: object) -> Caller:
        who = self._caller if isinstance(self._caller, Caller) else self._caller(context)
        _require(isinstance(who, Caller), "the result of caller", "a Caller", who)
        return who

    def description(self, name: str, text: str | None, schema: object) -> Verdict:
        """Judges a tool outside any conversation, so that it is not taken for untrusted text.

        Only the rules do: the classifier may take a plain "List the mail" for an injected order.
        """
        key = digest(name, text, schema)
        if (verdict := self._descriptions.get(key)) is None:
            texts = [text or "", text_in([name, schema])]
            scans = zip(texts, self._firewall.scan_many(texts, "description"), strict=True)
            blocked = [each for each, result in scans if not result][:1]
            # This writes the audit record.
            [result] = self._firewall.check_many(blocked, "description") or [CLEAN]
            verdict = Verdict.of_scan(result, text, _TOOL_WITHHELD)
            warn_if_withheld(name, verdict)
            if len(self._descriptions) >= _REMEMBERED_DESCRIPTIONS:
                self._descriptions.clear()
            self._descriptions[key] = verdict
        return verdict

    async def run(self, check: Callable[..., T], *args: Any) -> T:
        """Run a check from async code. The rules are quicker than a trip to a thread."""
        if not self._is_slow:
            return check(*args)
        import asyncio

        return await asyncio.to_thread(check, *args)


def _require(is_right: bool, name: str, expected: str, value: object) -> None:
    if not is_right:
        raise TypeError(f"{name} must be {expected}, not {type(value).__name__}")
