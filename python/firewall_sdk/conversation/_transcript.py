"""Takes whole messages into a conversation, and keeps them as the model should get them."""

from collections.abc import Sequence
from threading import RLock
from typing import Any

from firewall_sdk._messages.parts import Part, read_history, with_parts
from firewall_sdk._pipeline.decision import Decision
from firewall_sdk.conversation import _calls, _inputs, _replies
from firewall_sdk.conversation._memory import Memory
from firewall_sdk.conversation._step import Step


class Transcript:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._calls: dict[str | None, tuple[str, Any]] = {}
        self._lock = RLock()
        self.messages: list[Any] = []

    def add(self, messages: Sequence[Any], name: str, *, is_live: bool) -> list[Decision]:
        """A message in an unknown format raises before any is taken in."""
        history = read_history(messages, name)
        answered = {part.call_id for parts in history for part in parts if part.kind == "result"}
        decisions = []
        with self._lock:
            for message, parts in zip(messages, history, strict=True):
                values = {}
                for index, part in enumerate(parts):
                    step = Step(is_live, len(self.messages), part.call_id)
                    decision = self._judge(part, step, is_answered=part.call_id in answered)
                    if decision is not None:
                        decisions.append(decision)
                    if (value := self._for_model(part, decision)) is not part.value:
                        values[index] = value
                self.messages.append(with_parts(message, values))
        return decisions

    def _judge(self, part: Part, step: Step, *, is_answered: bool) -> Decision | None:
        memory, name = self._memory, part.name or ""
        match part.kind:
            case "system":
                _inputs.system_prompt(memory, part.value)
            case "user":
                return _inputs.user_message(memory, part.value, step, part.unbroken)
            case "reply" if not part.is_reasoning:
                return _replies.reply(memory, part.value, step)
            case "call":
                self._calls[part.call_id or name] = name, part.value
                return _calls.tool_call(memory, name, part.value, step, is_answered=is_answered)
            case "result" if call := self._calls.get(part.call_id or name):
                return _inputs.tool_result(memory, *call, part.value, step)
            case "result" | "context":
                # Without its call, nothing says that a result was not asked for by a stranger.
                return _inputs.context(memory, part.value, name, step)
            case "description":
                return _inputs.tool_description(memory, name, part.value, step=step)
        return None

    def _for_model(self, part: Part, decision: Decision | None) -> Any:
        # A provider signs the model's thinking, and refuses it if it was changed.
        if part.is_reasoning:
            return part.value
        is_models_own = part.kind == "call" or (part.kind == "reply" and bool(decision))
        if decision is None or is_models_own:
            masked = self._memory.for_model(part.value)
            return part.value if masked == part.value else masked
        return decision.value
