"""Middleware for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeAlias

from firewall_sdk.firewall import Firewall
from firewall_sdk.integrations._checkpoints import (
    CallerSource,
    Checkpoints,
    call_denied,
    content_withheld,
)
from firewall_sdk.integrations._content import answer_texts, message_text, readable
from firewall_sdk.schemas import ScanResult

try:
    from langchain.agents.middleware import (
        AgentMiddleware,
        AgentState,
        ModelRequest,
        ModelResponse,
        ToolCallRequest,
        hook_config,
    )
    from langchain_core.messages import (
        AIMessage,
        BaseMessage,
        HumanMessage,
        ToolMessage,
        convert_to_messages,
    )
    from langgraph.runtime import Runtime
    from langgraph.types import Command
except ModuleNotFoundError as error:
    error.add_note("This adapter needs LangChain: pip install langchain")
    raise

__all__ = ["FirewallMiddleware"]

_ToolOutcome: TypeAlias = ToolMessage | Command[Any]
_REMOVED = "(The firewall removed this message.)"


class FirewallMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """The four checkpoints around an agent.

    `caller` is a `Caller`, or a function from the run's `context` to one. A blocked message or
    answer ends the run with `refusal`. For a denied call or a poisoned result, the model gets a
    notice and the run goes on. Each such message has `response_metadata["firewall"]`.
    """

    def __init__(
        self,
        firewall: Firewall,
        *,
        caller: CallerSource = None,
        refusal: str = "I can't help with that request.",
    ) -> None:
        self._checks = Checkpoints(firewall, caller)
        self._refusal = refusal

    @hook_config(can_jump_to=["end"])  # type: ignore[untyped-decorator]
    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        blocked: list[tuple[BaseMessage, ScanResult]] = []
        answered = False
        for message in reversed(state["messages"]):
            answered = answered or isinstance(message, AIMessage)
            if isinstance(message, HumanMessage) and message.content != _REMOVED:
                text = message_text(message.content)
                if not (result := self._checks.message(runtime.context, text, answered=answered)):
                    blocked.append((message, result))
        if not blocked:
            return None
        # Replaced by id, or a checkpointer would hand the attack to the model on the next turn.
        removed = [HumanMessage(_REMOVED, id=message.id) for message, _ in blocked]
        update = {"messages": [*removed, self._refuse("CP-1", blocked[0][1])], "jump_to": "end"}
        # The last turn's structured answer must not pass for this one's.
        return update | ({"structured_response": None} if "structured_response" in state else {})

    @hook_config(can_jump_to=["end"])  # type: ignore[untyped-decorator]
    async def abefore_agent(
        self, state: AgentState[Any], runtime: Runtime[Any]
    ) -> dict[str, Any] | None:
        return await self._checks.run(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._screen_reply(request, handler(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await self._checks.run(self._screen_reply, request, await handler(request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolOutcome]
    ) -> _ToolOutcome:
        return self._denial(request) or self._screen_result(request, handler(request))

    async def awrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Awaitable[_ToolOutcome]],
    ) -> _ToolOutcome:
        if denial := self._denial(request):
            return denial
        return await self._checks.run(self._screen_result, request, await handler(request))

    def _screen_reply(
        self, request: ModelRequest[Any], response: ModelResponse[Any]
    ) -> ModelResponse[Any]:
        texts = [str(reply.text) for reply in response.result if isinstance(reply, AIMessage)]
        texts += answer_texts(response.structured_response)
        prompts = [m.text for m in request.messages if m.type == "system"]
        prompt = "\n".join(filter(None, [request.system_prompt, *prompts]))
        result = self._checks.reply(request.runtime.context, texts, prompt)
        return response if result.clean else ModelResponse([self._refuse("CP-4", result)])

    def _denial(self, request: ToolCallRequest) -> ToolMessage | None:
        call = request.tool_call
        result = self._checks.tool_call(request.runtime.context, call["name"], call["args"])
        return None if result.clean else _notice(request, call_denied(result), "CP-3", result)

    def _screen_result(self, request: ToolCallRequest, outcome: _ToolOutcome) -> _ToolOutcome:
        context = request.runtime.context
        contents = [message.content for message in _messages(outcome)]
        if not (result := self._checks.data(context, readable(contents))):
            return _notice(request, content_withheld(result), "CP-2", result)
        # Such a tool's result is the final answer, and no model call follows it.
        if request.tool is not None and request.tool.return_direct:
            texts = [message_text(content) for content in contents]
            if not (result := self._checks.reply(context, texts, None)):
                return _notice(request, self._refusal, "CP-4", result)
        return outcome

    def _refuse(self, checkpoint: str, result: ScanResult) -> AIMessage:
        return AIMessage(self._refusal, response_metadata=_metadata(checkpoint, result))


def _messages(outcome: object) -> Iterator[BaseMessage]:
    """The messages that a tool's return value adds to the conversation."""
    if isinstance(outcome, list):
        for item in outcome:
            yield from _messages(item)
    elif isinstance(outcome, Command):
        update = outcome.update
        if isinstance(update, list | tuple) and all(isinstance(item, tuple) for item in update):
            update = dict(update)
        if isinstance(update, Mapping):
            yield from _messages(update.get("messages"))
        else:
            yield from _messages(getattr(update, "messages", update))
    elif isinstance(outcome, BaseMessage | str | tuple | dict):
        yield from convert_to_messages([outcome])


def _notice(
    request: ToolCallRequest, text: str, checkpoint: str, result: ScanResult
) -> ToolMessage:
    return ToolMessage(
        text,
        tool_call_id=request.tool_call["id"],
        name=request.tool_call["name"],
        status="error",
        response_metadata=_metadata(checkpoint, result),
    )


def _metadata(checkpoint: str, result: ScanResult) -> dict[str, Any]:
    verdict = {"checkpoint": checkpoint, "rule_id": result.rule_id, "rule_name": result.rule_name}
    return {"firewall": verdict}
