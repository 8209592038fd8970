"""The checks of one run of an agent on a `Conversation`, and how they outlive a pause."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from threading import RLock
from typing import Any

from firewall_sdk import Caller, Conversation, Decision, Firewall, Vault
from firewall_sdk.integrations._guard import Guard, warn_if_withheld
from firewall_sdk.integrations._structures import digest, text_in
from firewall_sdk.integrations._verdict import Verdict

_VERSION = 1


class ConversationGuard(Guard):
    """A framework's history is cleaned, trimmed and summarised, so this keeps one of its own.

    An adapter gives each of the framework's messages a key. By that key it learns whether the
    message was read, and what the model gets in its place.
    """

    def __init__(
        self,
        firewall: Firewall,
        caller: Caller,
        *,
        protected: Sequence[str],
        vault: Vault | None,
        judges_origins: bool,
    ) -> None:
        super().__init__(firewall, caller)
        self._protected, self._vault, self._judges_origins = protected, vault, judges_origins
        self._lock = RLock()
        self._originals: list[Any] = []
        # By key. `None` where the model gets the message as it is.
        self._views: dict[str, Any] = {}
        # By the call's id: its tool, a digest of its arguments, and its verdict.
        self._calls: dict[str, tuple[str, str, Verdict]] = {}
        self._descriptions: dict[str, Verdict] = {}
        self._state: Mapping[str, Any] | None = None
        self._live: Conversation | None = None
        # Whether it has had an approval, or cut a result, since the model's last response.
        self.is_ahead = False

    def __repr__(self) -> str:
        return f"<the firewall's memory of {len(self._originals)} messages>"

    @property
    def _conversation(self) -> Conversation:
        with self._lock:
            if self._live is None:
                self._live = self.firewall.conversation(
                    self.system_prompt,
                    self.caller,
                    self._protected,
                    history=self._originals,
                    state=self._state,
                    vault=self._vault,
                )
            return self._live

    @property
    def has_masked(self) -> bool:
        return bool(self._conversation.state()["vault"]["entries"])

    def _replay_later(self) -> None:
        if self._live is not None:
            self._state, self._live, self._descriptions = self._live.state(), None, {}

    def update(self, caller: Caller, system_prompt: str | None = None) -> None:
        with self._lock:
            if caller != self.caller or system_prompt not in (None, self.system_prompt):
                self._replay_later()
            super().update(caller, system_prompt)

    def has_read(self, key: str) -> bool:
        return key in self._views

    def view(self, key: str, message: Any) -> Any:
        view = self._views.get(key)
        return message if view is None else view

    def show(self, key: str, view: Any = None) -> None:
        """Counts a message as read. The model gets `view` in its place, if there is one."""
        with self._lock:
            self._views[key] = view

    def history(self, messages: Sequence[Any]) -> list[Verdict]:
        """Takes in messages of earlier runs, which write no audit records."""
        if not messages:
            return []
        with self._lock:
            start = len(self._originals)
            self._replay_later()
            self._originals += messages
            decisions: defaultdict[int | None, list[Decision]] = defaultdict(list)
            for decision in self._conversation.decisions:
                decisions[decision.message_index].append(decision)
            views = enumerate(self._conversation.messages[start:], start)
            return [Verdict.of_message(decisions[index], view) for index, view in views]

    def message(self, message: object) -> Verdict:
        with self._lock:
            decisions = self._add(message)
            return Verdict.of_message(decisions, self._conversation.messages[-1])

    def context(self, value: object) -> None:
        """Notes what the model has read without the firewall, such as a hosted tool's result."""
        self.message({"role": "context", "content": text_in(value)})

    def description(self, name: str, text: str | None, schema: Any, annotations: Any) -> Verdict:
        """For someone else's tool. Its description counts as untrusted text."""
        key = digest(name, text, schema, annotations)
        with self._lock:
            if key not in self._descriptions:
                decision = self._conversation.tool_description(name, text, schema, annotations)
                self._descriptions[key] = Verdict.of(decision)
                warn_if_withheld(name, self._descriptions[key])
            return self._descriptions[key]

    def expect(self, calls: Sequence[tuple[str, str, Any]]) -> None:
        """Judges a response's calls together, by what the model had read when it made them."""
        with self._lock:
            self._calls, self.is_ahead = {}, False
            for call in calls:
                self.call(*call)

    def expected(self) -> list[tuple[str, Verdict]]:
        return [(name, verdict) for name, _, verdict in self._calls.values()]

    def call(self, call_id: str, name: str, args: Any) -> Verdict:
        """A call that was changed after the model made it is judged again."""
        with self._lock:
            call = name, digest(self.restored(args))
            if self._calls.get(call_id, ())[:2] != call:
                self._calls[call_id] = *call, self._judge_call(call_id, name, args)
            return self._calls[call_id][2]

    def verdict(self, call_id: str) -> Verdict | None:
        return self._calls[call_id][2] if call_id in self._calls else None

    def approve(self, call_id: str) -> Verdict:
        with self._lock:
            name, args, ask = self._calls[call_id]
            verdict = Verdict.of(self._conversation.approve(ask.id or ""))
            # The caller may have lost a right while the run waited.
            ids = self.caller.allowed_ids
            if not self.firewall.scan_tool_call(name, verdict.value, allowed_ids=ids):
                verdict = super().call(call_id, name, verdict.value)
            self._calls[call_id], self.is_ahead = (name, args, verdict), True
            return verdict

    def result(self, call_id: str, content: Any, *, allow_urls: bool | None = None) -> Verdict:
        if not self._judges_origins:
            whole = super().result(call_id, content, allow_urls=allow_urls)
            if whole.action == "deny":
                return whole
        with self._lock:
            [decision] = self._add({"role": "tool", "tool_call_id": call_id, "content": content})
            verdict = Verdict.of(decision)
            self.is_ahead |= verdict.rule_id is not None
            if verdict.action == "deny":
                return verdict
            return verdict._replace(value=self._conversation.messages[-1]["content"])

    def restored(self, data: Any) -> Any:
        state = self._conversation.state()["vault"]
        entries = [entry for entry in state["entries"] if entry[0] != "SECRET"]
        return self.firewall.vault({**state, "entries": entries}).restore(data) if entries else data

    def save(self) -> dict[str, Any]:
        with self._lock:
            return {
                "version": _VERSION,
                "system_prompt": self.system_prompt,
                "originals": list(self._originals),
                "views": dict(self._views),
                "calls": {key: [*call[:2], *call[2]] for key, call in self._calls.items()},
                "state": self._state if self._live is None else self._live.state(),
            }

    def load(self, saved: Mapping[str, Any]) -> None:
        if not isinstance(saved, Mapping) or saved.get("version") != _VERSION:
            raise ValueError(f"the firewall's saved state is damaged, or not of version {_VERSION}")
        try:
            self.system_prompt, self._state = saved["system_prompt"], saved["state"]
            self._originals, self._views = list(saved["originals"]), dict(saved["views"])
            for key, (name, args, *verdict) in saved["calls"].items():
                self._calls[key] = name, args, Verdict(*verdict)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"the firewall's saved state is damaged: {error!r}") from None

    def _add(self, message: object) -> list[Decision]:
        decisions = self._conversation.add_messages([message])
        self._originals.append(message)
        return decisions

    def _judge_reply(self, text: str) -> Verdict:
        return Verdict.of(self._conversation.reply(text))

    def _unaudited_stream(self) -> Any:
        return self._conversation.stream_reply(audit=False)

    def _judge_call(self, call_id: str, name: str, args: Any) -> Verdict:
        if not self._judges_origins and (restored := self._restored_outside_links(args)):
            return super().call(call_id, name, restored[0])
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": args}
        verdict = Verdict.of(self._add(item)[0])
        if verdict.action == "ask" and not self._judges_origins:
            return verdict.unanswered()
        return verdict

    def _restored_outside_links(self, args: Any) -> tuple[Any] | None:
        """`None` if a link would carry a masked value, which only a conversation can judge."""
        vault = self.firewall.vault(self._conversation.state()["vault"])
        links = [word for word in json.dumps(args, default=str).split() if "://" in word]
        return (vault.restore(args),) if vault.restore(links) == links else None
