"""LangChain's messages on their way through a guard."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.types import Command

from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._guard import Guard
from firewall_sdk.integrations._structures import digest
from firewall_sdk.integrations._verdict import Verdict
from firewall_sdk.trace import normalize_trace

REMOVED = "(The firewall removed this message.)"
_REASONING_BLOCKS = ("reasoning", "thinking", "reasoning_content")
_REASONING_FIELDS = ("reasoning", "reasoning_content")


def key_of(message: BaseMessage) -> str:
    # A user may say the same twice. A result or a reply gets its id only later.
    own = getattr(message, "tool_call_id", None) or getattr(message, "tool_calls", None)
    is_ours = isinstance(message, AIMessage | ToolMessage)
    return digest(message.type, own if is_ours else message.id, message.content)


def is_incoming(message: BaseMessage) -> bool:
    """Whether it is from neither the model, a tool nor the developer."""
    if isinstance(message, ChatMessage):
        return message.role not in ("assistant", "ai", "system", "developer", "tool", "function")
    return isinstance(message, HumanMessage) and message.content != REMOVED


def first_new(messages: Sequence[BaseMessage]) -> int:
    """Where the messages begin that the model has not yet answered."""
    answers = (at for at, message in enumerate(messages) if isinstance(message, AIMessage))
    return max(answers, default=-1) + 1


def read(guard: Guard, messages: Sequence[BaseMessage], *, are_old: bool) -> list[Verdict]:
    """Each verdict's value is the message as the model should get it."""
    given = [_as_read(message) for message in messages]
    if isinstance(guard, ConversationGuard) and are_old:
        verdicts = guard.history(given)
    else:
        verdicts = [guard.message(message) for message in given]
    for at, message in enumerate(messages):
        view = verdicts[at].value
        if given[at] is not message:
            view = message if view is given[at] else with_content(message, view["content"])
            verdicts[at] = verdicts[at]._replace(value=view)
        if isinstance(guard, ConversationGuard):
            guard.show(key_of(message), None if view is message else view)
    return verdicts


def _as_read(message: BaseMessage) -> object:
    # A summary is given the user's role, but retells what strangers wrote too.
    if is_incoming(message) and message.additional_kwargs.get("lc_source"):
        return {"role": "context", "content": message.content}
    return message


def with_content(message: BaseMessage, content: object) -> Any:
    return (
        message if content == message.content else message.model_copy(update={"content": content})
    )


def said(message: BaseMessage) -> str:
    """What a reader gets of the model's message: its text, refusals and text files."""
    files = [block for block in message.content if _kind(block) in ("file", "text-plain")]
    spoken = [entry for entry in normalize_trace([message]) if entry["role"] == "assistant"]
    attached = normalize_trace([{"role": "user", "content": files}]) if files else []
    return "\n".join(entry["content"] for entry in [*spoken, *attached] if entry["content"])


def found_by_provider(message: BaseMessage) -> list[str]:
    """The citations and results of the tools that the model's provider ran."""
    return [entry["content"] for entry in normalize_trace([message]) if entry["role"] == "tool"]


def reasoning(message: AIMessage) -> str:
    blocks = (block for block in message.content_blocks if block["type"] == "reasoning")
    return "\n".join(filter(None, (block.get("reasoning") for block in blocks)))


def without_reasoning(message: AIMessage) -> AIMessage:
    content, extra = message.content, message.additional_kwargs
    if isinstance(content, list):
        content = [block for block in content if _kind(block) not in _REASONING_BLOCKS]
    extra = {name: value for name, value in extra.items() if name not in _REASONING_FIELDS}
    return message.model_copy(update={"content": content, "additional_kwargs": extra})


def restored(guard: Guard, message: BaseMessage) -> Any:
    """A message as the application gets it. Reasoning stays, since a provider signs it."""

    def block(given: Any) -> Any:
        if isinstance(given, str):
            return str(guard.restored(given))
        return {**given, "text": block(given["text"])} if _kind(given) == "text" else given

    content = message.content
    fields = {"content": block(content) if isinstance(content, str) else [*map(block, content)]}
    if isinstance(message, AIMessage):
        calls = message.tool_calls
        fields["tool_calls"] = [{**call, "args": guard.restored(call["args"])} for call in calls]
    is_same = all(getattr(message, name) == value for name, value in fields.items())
    return message if is_same else message.model_copy(update=fields)


def with_messages(outcome: Any, change: Callable[[BaseMessage], BaseMessage]) -> Any:
    """A tool's return value, with each message that it adds to the conversation changed."""
    if isinstance(outcome, list):
        return [with_messages(item, change) for item in outcome]
    if isinstance(outcome, Command):
        update = outcome.update
        if isinstance(update, list | tuple) and all(isinstance(item, tuple) for item in update):
            update = dict(update)
        if hasattr(update, "messages"):
            update = vars(update)
        if not isinstance(update, Mapping):
            return replace(outcome, update=with_messages(update, change))
        if "messages" not in update:
            return outcome
        return replace(
            outcome, update={**update, "messages": with_messages(update["messages"], change)}
        )
    if isinstance(outcome, BaseMessage | str | tuple | dict):
        return change(convert_to_messages([outcome])[0])
    return outcome


def _kind(block: object) -> object:
    return block.get("type") if isinstance(block, Mapping) else None
