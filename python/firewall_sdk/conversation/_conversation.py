"""`Conversation`: the four checkpoints, with a memory of where everything came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from firewall_sdk import _native
from firewall_sdk._config.arguments import require_text, switch, texts, wrong_type
from firewall_sdk._pipeline.check import ANYONE, Caller
from firewall_sdk._pipeline.decision import Decision
from firewall_sdk._pipeline.runner import Runner
from firewall_sdk.conversation import _calls, _inputs, _replies
from firewall_sdk.conversation._memory import Memory, check_state
from firewall_sdk.conversation._replies import ReplyStream
from firewall_sdk.conversation._transcript import Transcript
from firewall_sdk.conversation._vault import Vault

_T = TypeVar("_T")


class Conversation:
    """One user's exchange with an agent. Get one from `Firewall.conversation`.

    Each check returns a `Decision`, whose `value` is what to pass on. Threads and tasks may share
    a conversation.
    """

    __slots__ = ("__weakref__", "_memory", "_transcript")

    def __init__(self) -> None:
        raise TypeError("get a Conversation from Firewall.conversation()")

    _memory: Memory
    _transcript: Transcript

    @property
    def messages(self) -> list[Any]:
        """The history, and what `add_messages` got, as the model should get them."""
        return list(self._transcript.messages)

    @property
    def decisions(self) -> list[Decision]:
        """Every decision so far that changed or stopped something.

        Only those about calls or `messages` keep their `value`.
        """
        return list(self._memory.decisions)

    def user_message(self, text: str) -> Decision:
        """CP-1. The values in an allowed message are trusted from then on."""
        require_text("text", text)
        return _inputs.user_message(self._memory, text)

    def tool_call(self, name: str, args: Any) -> Decision:
        """CP-3. Run the tool only on an allow, and with the decision's `value` as its arguments."""
        return _calls.tool_call(self._memory, name, args)

    def tool_result(self, name: str, args: Any, value: Any) -> Decision:
        """CP-2. The decision's `value` is the result with attacks cut out and secrets masked."""
        require_text("name", name)
        return _inputs.tool_result(self._memory, name, args, value)

    def context(self, value: Any, source: str = "") -> Decision:
        """CP-2 for retrieved text that no tool call brought. It vouches for nothing."""
        require_text("source", source)
        return _inputs.context(self._memory, value, source)

    def tool_description(
        self, name: str, description: str | None, schema: Any = None, annotations: Any = None
    ) -> Decision:
        """Checks a tool that someone else wrote. Do not offer a denied one to the model."""
        require_text("name", name)
        return _inputs.tool_description(self._memory, name, description, schema, annotations)

    def reply(self, text: str) -> Decision:
        """CP-4. The decision's `value` is the reply with masked values put back."""
        require_text("text", text)
        return _replies.reply(self._memory, text)

    def stream_reply(self, *, audit: bool = True) -> ReplyStream:
        """`reply` for a text that arrives in chunks. `guard_stream` takes the result.

        With `audit=False` its decision is not reported, for a text that also goes to `reply`.
        """
        return ReplyStream(self._memory, audit=switch("audit", audit, default=True))

    def add_messages(self, messages: Sequence[Any]) -> list[Decision]:
        """Checks each text, call and result of new OpenAI, Anthropic or LangChain messages."""
        return self._transcript.add(messages, "messages", is_live=True)

    def approve(self, decision_or_id: Decision | str) -> Decision:
        """A person said yes to an ask. Returns the allow, whose `value` holds the arguments."""
        if isinstance(decision_or_id, Decision):
            return _calls.approve(self._memory, decision_or_id.id)
        if not isinstance(decision_or_id, str):
            raise wrong_type("decision_or_id", "a Decision or its id", decision_or_id)
        return _calls.approve(self._memory, decision_or_id)

    def state(self) -> dict[str, Any]:
        """Pending asks, approvals and the vault, as JSON data. Keep it on the server."""
        return self._memory.state()

    async def auser_message(self, text: str) -> Decision:
        """`user_message` without blocking the event loop."""
        return await self._soon(self.user_message, text)

    async def atool_call(self, name: str, args: Any) -> Decision:
        """`tool_call` without blocking the event loop."""
        if _native.is_quick_to_scan(args):
            return self.tool_call(name, args)
        return await self._soon(self.tool_call, name, args)

    async def atool_result(self, name: str, args: Any, value: Any) -> Decision:
        """`tool_result` without blocking the event loop."""
        return await self._soon(self.tool_result, name, args, value)

    async def acontext(self, value: Any, source: str = "") -> Decision:
        """`context` without blocking the event loop."""
        return await self._soon(self.context, value, source)

    async def atool_description(
        self, name: str, description: str | None, schema: Any = None, annotations: Any = None
    ) -> Decision:
        """`tool_description` without blocking the event loop."""
        return await self._soon(self.tool_description, name, description, schema, annotations)

    async def areply(self, text: str) -> Decision:
        """`reply` without blocking the event loop."""
        return await self._soon(self.reply, text)

    async def aadd_messages(self, messages: Sequence[Any]) -> list[Decision]:
        """`add_messages` without blocking the event loop."""
        return await self._soon(self.add_messages, messages)

    async def _soon(self, check: Callable[..., _T], *arguments: Any) -> _T:
        memory = self._memory
        if not (memory.runner.has_models or memory.masks) and _native.is_quick_to_scan(arguments):
            return check(*arguments)
        import asyncio

        return await asyncio.to_thread(check, *arguments)


def start_conversation(
    runner: Runner,
    declarations: _native.Declarations,
    *,
    masks: bool,
    system_prompt: str,
    caller: Caller | None,
    protected: Iterable[str],
    history: Sequence[Any] | None,
    state: Mapping[str, Any] | None,
    sees_user: bool,
    vault: Vault | None,
) -> Conversation:
    require_text("system_prompt", system_prompt)
    if caller is not None and not isinstance(caller, Caller):
        raise wrong_type("caller", "a Caller", caller)
    if vault is not None and not isinstance(vault, Vault):
        raise wrong_type("vault", "what Firewall.vault() returned", vault)
    if state is not None:
        check_state(state)
    ledger = _native.Ledger(
        runner.scanner,
        declarations,
        texts("protected", protected),
        switch("sees_user", sees_user, default=True),
    )
    masks = masks or vault is not None or bool(state and state["masks"])
    if vault is None:
        vault = Vault(runner.scanner, state and state["vault"])
    elif state is not None:
        vault._take_over(state["vault"])
    memory = Memory(runner, ledger, caller or ANYONE, vault, masks=masks)
    _inputs.system_prompt(memory, system_prompt)
    ledger.add_trusted(memory.caller.requester_email or "")

    conversation = object.__new__(Conversation)
    conversation._memory, conversation._transcript = memory, Transcript(memory)
    if state is not None:
        memory.resume(state)
    if history is not None:
        conversation._transcript.add(history, "history", is_live=False)
    # Only now, so that the history is judged as it was then. It may since have been cut short.
    if state is not None and state["has_read_untrusted"]:
        ledger.assume_untrusted()
    return conversation
