"""All that one conversation keeps, and how a `state` carries it over."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Mapping
from threading import RLock
from typing import Any

from firewall_sdk import _native
from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._pipeline.check import Caller
from firewall_sdk._pipeline.decision import Decision
from firewall_sdk._pipeline.runner import Runner
from firewall_sdk.conversation._approvals import Approvals
from firewall_sdk.conversation._vault import Vault

_STATE_VERSION = 1
_SECRET = re.compile(r"secret\\?_\d", re.IGNORECASE)
# An attack is looked for across a message and this many before it.
_RECENT_MESSAGES = 3


class Memory:
    def __init__(
        self, runner: Runner, ledger: _native.Ledger, caller: Caller, vault: Vault, *, masks: bool
    ) -> None:
        self.runner, self.ledger, self.caller = runner, ledger, caller
        # Without `masks`, the vault holds only the secrets of results.
        self.vault, self.masks = vault, masks
        self.has_placeholders = masks
        self.approvals = Approvals(ledger)
        self.lock = RLock()
        self.system_prompt = ""
        self.recent_messages: deque[str] = deque(maxlen=_RECENT_MESSAGES)
        self.decisions: list[Decision] = []
        self.descriptions: set[int] = set()

    def incoming(self, value: Any) -> Any:
        """A value in which nothing that its author wrote could be restored as a placeholder."""
        texts = _texts_with_placeholders(value)
        # Without masking only secrets have placeholders, so other look-alikes can stay.
        if not (texts if self.masks else any(map(_SECRET.search, texts))):
            return value
        self.has_placeholders = True
        return self.vault._escape(value)

    def for_model(self, value: Any) -> Any:
        return self.vault._mask_escaped(value) if self.masks else value

    def mask_secret(self, secret: str) -> str:
        self.has_placeholders = True
        self.ledger.add_secret(secret)
        return self.vault._placeholder(secret, "SECRET")

    def restored(self, value: Any, *, secrets: bool) -> Any:
        if not self.has_placeholders or not _texts_with_placeholders(value):
            return value
        value, originals = self.vault._restore(value, secrets=secrets)
        self.note_restored(originals)
        return value

    def note_restored(self, originals: list[tuple[str, str]]) -> None:
        for kind, original in originals:
            if kind == "SECRET":
                self.ledger.add_secret(original)
            elif kind != "LITERAL":
                self.ledger.add_restored(original)

    def state(self) -> dict[str, Any]:
        with self.lock:
            return {
                "version": _STATE_VERSION,
                "has_read_untrusted": self.ledger.has_read_untrusted(),
                "masks": self.masks,
                "approvals": self.approvals.state(),
                "vault": self.vault.state(),
            }

    def resume(self, state: Mapping[str, Any]) -> None:
        try:
            self.approvals.resume(state["approvals"])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"they have no {error}" if isinstance(error, KeyError) else "they do not parse"
            raise ValueError(f"state is damaged in its approvals: {cause}") from None
        self.has_placeholders |= bool(state["vault"]["entries"])


def _texts_with_placeholders(value: object) -> list[str]:
    """All texts of a value that may hold one. What is past the limits is for the scan to refuse."""
    if not _native.may_hold_placeholders(value):
        return []
    try:
        return [text for _, _, text in _native.texts_of(value)]
    except ValueError:
        return []


def check_state(state: object) -> None:
    if not isinstance(state, Mapping):
        raise wrong_type("state", "what Conversation.state() returned", state)
    version = state.get("version")
    if type(version) is int and version > _STATE_VERSION:
        raise ValueError(
            f"state is of version {version}, from a newer release; this one reads {_STATE_VERSION}"
        )
    if type(version) is not int or version < 1:
        raise ValueError("state is damaged: it has no valid 'version'")
    kinds = {"has_read_untrusted": bool, "masks": bool, "approvals": Mapping, "vault": Mapping}
    for key, kind in kinds.items():
        if not isinstance(state.get(key), kind):
            raise ValueError(f"state is damaged: it has no valid {key!r}")
