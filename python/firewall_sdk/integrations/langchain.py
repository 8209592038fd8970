"""Middleware for LangChain's `create_agent`."""

import warnings
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from typing import Any, TypeAlias
from uuid import uuid4

try:
    from langchain.agents.middleware import (
        AgentMiddleware,
        AgentState,
        ExtendedModelResponse,
        ModelRequest,
        ModelResponse,
        ToolCallRequest,
        hook_config,
    )
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
    from langchain_core.tools import BaseTool
    from langchain_core.utils.function_calling import convert_to_openai_tool
    from langgraph.runtime import Runtime
    from langgraph.types import Command
    from pydantic import TypeAdapter
except ModuleNotFoundError as error:
    error.add_note("This adapter needs LangChain: pip install langchain")
    raise

from firewall_sdk import Firewall
from firewall_sdk.integrations import _langchain_messages as reading
from firewall_sdk.integrations import _langchain_pauses as pauses
from firewall_sdk.integrations import _langchain_stream as streaming
from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._guard import Guard
from firewall_sdk.integrations._setup import CallerSource, Setup, VaultSource
from firewall_sdk.integrations._structures import as_json_data, text_in
from firewall_sdk.integrations._verdict import Verdict

__all__ = ["FirewallMiddleware"]

_ToolOutcome: TypeAlias = ToolMessage | Command[Any]
_ModelOutcome: TypeAlias = ModelResponse[Any] | ExtendedModelResponse[Any]


class FirewallMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """The checkpoints around an agent.

    A blocked message or answer ends the run with `refusal`. For a denied call or a poisoned
    result, the model gets a notice and the run goes on. Each such message has
    `response_metadata["firewall"]`. With the firewall's `tools`, a doubtful call interrupts the
    run; without a checkpointer, or with `ask=False`, it is denied.

    `caller` is a `Caller`, or a function from the run's `context` to one. `vault` is a function
    from that context to a new `Vault`. No reply or call may hold one of `protected`.
    """

    def __init__(
        self,
        firewall: Firewall,
        *,
        caller: CallerSource = None,
        refusal: str = "I can't help with that request.",
        ask: bool = True,
        protected: Iterable[str] = (),
        vault: VaultSource = None,
    ) -> None:
        self._setup = Setup(firewall, caller, ask, protected, vault)
        self._refusal = refusal
        if self._setup.keeps_conversations:
            self.state_schema = pauses.State

    def guard_stream(self, events: Iterable[Any]) -> Iterator[str]:
        """The safe text of `agent.stream(..., stream_mode="messages")`, or `OutputBlocked`."""
        return streaming.guarded(events)

    def aguard_stream(self, events: AsyncIterable[Any]) -> AsyncIterator[str]:
        """`guard_stream` for `agent.astream`."""
        return streaming.aguarded(events)

    @hook_config(can_jump_to=["end"])  # type: ignore[untyped-decorator]
    def before_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        guard = self._guard({"firewall_saved": state.get("firewall_saved")}, runtime.context)
        changed: list[BaseMessage] = []
        block = None
        for message, verdict in self._read_input(guard, state["messages"]):
            # Replaced by id, or a checkpointer would hand the attack to the model on the next turn.
            if verdict.action == "deny":
                changed.append(HumanMessage(reading.REMOVED, id=message.id))
                block = verdict
            elif verdict.rule_id:
                changed.append(_cut(guard, verdict.value, verdict))
        update = pauses.kept(guard) | ({"messages": changed} if changed else {})
        if block:
            update |= {"messages": [*changed, self._refuse("CP-1", block)], "jump_to": "end"}
            # The last turn's structured answer must not pass for this one's.
            update |= {"structured_response": None} if "structured_response" in state else {}
        return update or None

    @hook_config(can_jump_to=["end"])  # type: ignore[untyped-decorator]
    async def abefore_agent(
        self, state: AgentState[Any], runtime: Runtime[Any]
    ) -> dict[str, Any] | None:
        return await self._setup.run(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> _ModelOutcome:
        guard, request, withheld = self._screen_request(request)
        return self._screen_response(guard, handler(request), withheld)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> _ModelOutcome:
        guard, request, withheld = await self._setup.run(self._screen_request, request)
        return await self._setup.run(self._screen_response, guard, await handler(request), withheld)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolOutcome]
    ) -> _ToolOutcome:
        guard, verdict = self._screen_call(request)
        if verdict.action != "allow":
            return _notice(guard, request, "CP-3", verdict)
        outcome = handler(_with_args(request, verdict.value))
        return self._screen_outcome(guard, request, outcome)

    async def awrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Awaitable[_ToolOutcome]],
    ) -> _ToolOutcome:
        guard, verdict = await self._setup.run(self._screen_call, request)
        if verdict.action != "allow":
            return _notice(guard, request, "CP-3", verdict)
        outcome = await handler(_with_args(request, verdict.value))
        return await self._setup.run(self._screen_outcome, guard, request, outcome)

    def _guard(self, state: Mapping[str, Any], context: object) -> Guard:
        if not self._setup.keeps_conversations:
            return self._setup.guard(context)
        if not isinstance(guard := state.get("firewall_run"), ConversationGuard):
            return self._setup.conversation(context, state.get("firewall_saved"))
        guard.update(self._setup.caller(context))
        return guard

    def _read_input(
        self, guard: Guard, messages: Sequence[BaseMessage]
    ) -> Iterator[tuple[BaseMessage, Verdict]]:
        start = reading.first_new(messages)
        if isinstance(guard, ConversationGuard):
            old = [m for m in messages[:start] if not guard.has_read(reading.key_of(m))]
            reading.read(guard, old, are_old=True)
            new = [m for m in messages[start:] if not guard.has_read(reading.key_of(m))]
            yield from zip(new, reading.read(guard, new, are_old=False), strict=True)
            return
        # The client writes the history, so all of it is read. Monitor mode has logged the old part.
        for message in messages[start if self._setup.monitors else 0 :]:
            if reading.is_incoming(message):
                yield message, reading.read(guard, [message], are_old=False)[0]
            elif isinstance(message, ToolMessage):
                verdict = guard.result(message.tool_call_id, message.content, allow_urls=True)
                view = reading.with_content(message, verdict.value)
                yield message, verdict._replace(action="allow", value=view)

    def _screen_request(
        self, request: ModelRequest[Any]
    ) -> tuple[Guard, ModelRequest[Any], list[BaseMessage]]:
        """Also returns the notices that are to replace messages in the state."""
        guard, messages = self._guard(request.state, request.runtime.context), []
        prompts = [m.text for m in request.messages if m.type == "system"]
        guard.update(guard.caller, "\n".join(filter(None, [request.system_prompt, *prompts])))
        withheld, start = [], reading.first_new(request.messages)
        # Other middleware adds messages, such as a summary or the text of a tool's exception.
        for at, message in enumerate(request.messages):
            view = message
            if isinstance(guard, ConversationGuard):
                if not guard.has_read(key := reading.key_of(message)):
                    reading.read(guard, [message], are_old=isinstance(message, AIMessage))
                view = guard.view(key, message)
            elif at >= start and isinstance(message, ToolMessage) and _is_unmarked_error(message):
                verdict = guard.result(message.tool_call_id, message.content, allow_urls=True)
                if verdict.rule_id:
                    view = reading.with_content(message, verdict.value)
                    withheld += [_marked(guard, view, "CP-2", verdict)] if message.id else []
            messages.append(view)
        tools = [tool for tool in request.tools if self._description(guard, tool).action == "allow"]
        streaming.announce(guard)
        return guard, request.override(messages=messages, tools=tools), withheld

    def _description(self, guard: Guard, tool: BaseTool | dict[str, Any]) -> Verdict:
        spec = convert_to_openai_tool(tool) if isinstance(tool, BaseTool) else tool
        spec = spec.get("function", spec)
        schema = spec.get("parameters", spec.get("input_schema"))
        if isinstance(tool, dict) and schema is None:
            warnings.warn(
                f"The firewall cannot check the calls or results of {tool.get('type', tool)!a}, "
                "which the model's provider runs.",
                stacklevel=1,
            )
            return Verdict("allow", None)
        name, text = spec.get("name", ""), spec.get("description")
        mcp = (getattr(tool, "metadata", None) or {}).get("mcp")
        if isinstance(guard, ConversationGuard) and isinstance(mcp, Mapping):
            return guard.description(name, text, schema, mcp.get("tool", {}).get("annotations"))
        return self._setup.description(name, text, schema)

    def _screen_response(
        self, guard: Guard, response: ModelResponse[Any], withheld: list[BaseMessage]
    ) -> _ModelOutcome:
        response = self._screen_answer(guard, response)
        update = pauses.kept(guard) | ({"messages": withheld} if withheld else {})
        return ExtendedModelResponse(response, Command(update=update)) if update else response

    def _screen_answer(self, guard: Guard, response: ModelResponse[Any]) -> ModelResponse[Any]:
        replies = [message for message in response.result if isinstance(message, AIMessage)]
        if isinstance(guard, ConversationGuard):
            for found in filter(None, map(reading.found_by_provider, replies)):
                guard.context(found)
        answer = response.structured_response
        text = "\n".join(filter(None, [*map(reading.said, replies), text_in(answer)]))
        verdict = guard.reply(text)
        if verdict.action == "deny":
            refusal = self._refuse("CP-4", verdict)
            return ModelResponse([_marked(guard, refusal, "CP-4", verdict)])

        result = []
        for given in response.result:
            view = kept = given
            if isinstance(given, AIMessage):
                # Models often think aloud about their prompt, which is no reason to end the run.
                if (thought := reading.reasoning(given)) and guard.reply(thought).rule_id:
                    view = reading.without_reasoning(given)
                kept = reading.restored(guard, view)
            if isinstance(guard, ConversationGuard):
                guard.show(reading.key_of(kept), None if kept is view else view)
            result.append(kept)
        if verdict.value != text and answer is not None:
            answer = TypeAdapter(type(answer)).validate_python(guard.restored(as_json_data(answer)))
        if isinstance(guard, ConversationGuard):
            # A structured answer is a call too, which LangChain has already answered.
            done = {getattr(message, "tool_call_id", "") for message in result}
            calls = [call for reply in replies for call in reply.tool_calls]
            guard.expect([_call(call) for call in calls if call["id"] not in done])
        return ModelResponse(result, answer)

    def _screen_call(self, request: ToolCallRequest) -> tuple[Guard, Verdict]:
        guard = self._guard(request.state, request.runtime.context)
        if request.tool and (described := self._description(guard, request.tool)).rule_id:
            return guard, described
        call_id, name, args = _call(request.tool_call)
        verdict = guard.call(call_id, name, args)
        if verdict.action != "ask" or not isinstance(guard, ConversationGuard):
            return guard, verdict
        if not (self._setup.asks and pauses.has_checkpointer()):
            return guard, verdict.unanswered()
        if notice := pauses.ask(name, guard.restored(args), verdict.reason):
            return guard, verdict._replace(action="deny", value=notice)
        return guard, guard.approve(call_id)

    def _screen_outcome(
        self, guard: Guard, request: ToolCallRequest, outcome: _ToolOutcome
    ) -> _ToolOutcome:
        blocks: list[tuple[str, Verdict]] = []
        is_changed = False

        def screened(message: BaseMessage) -> BaseMessage:
            nonlocal is_changed
            if message.type == "remove" or _is_in_state(message, request.state):
                return message
            verdict = guard.result(request.tool_call["id"] or "", message.content)
            view = reading.with_content(message, verdict.value)
            kept = _cut(guard, view, verdict) if verdict.rule_id else message
            if verdict.action == "deny":
                blocks.append(("CP-2", verdict))
            # Such a tool's result is the final answer, and no model call follows it.
            elif request.tool is not None and request.tool.return_direct:
                answer = guard.reply(str(view.text))
                if answer.action == "deny":
                    blocks.append(("CP-4", answer._replace(value=self._refusal)))
            if isinstance(guard, ConversationGuard):
                # Known by its id, a message in the user's role will not be taken for the user's.
                if reading.is_incoming(kept):
                    kept = kept.model_copy(update={"id": kept.id or str(uuid4())})
                    guard.is_ahead = True
                guard.show(reading.key_of(kept), None if kept.content == view.content else view)
            is_changed |= kept is not message
            return kept

        changed = reading.with_messages(outcome, screened)
        if blocks:
            return pauses.saving(guard, _notice(guard, request, *blocks[0]))
        return pauses.saving(guard, changed if is_changed else outcome)

    def _refuse(self, checkpoint: str, verdict: Verdict) -> AIMessage:
        return AIMessage(self._refusal, response_metadata=_metadata(checkpoint, verdict))


def _call(call: Mapping[str, Any]) -> tuple[str, str, Any]:
    return call["id"] or "", call["name"], call["args"]


def _with_args(request: ToolCallRequest, args: Any) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": args})


def _is_in_state(message: BaseMessage, state: Mapping[str, Any]) -> bool:
    """A tool that hands over to another agent returns the whole history."""
    return message.id is not None and message in state.get("messages", ())


def _is_unmarked_error(message: ToolMessage) -> bool:
    return message.status == "error" and "firewall" not in message.response_metadata


def _notice(guard: Guard, request: ToolCallRequest, checkpoint: str, verdict: Verdict) -> Any:
    call = request.tool_call
    notice = ToolMessage(verdict.value, tool_call_id=call["id"], name=call["name"], status="error")
    return _marked(guard, notice, checkpoint, verdict)


def _cut(guard: Guard, view: BaseMessage, verdict: Verdict) -> Any:
    """The state keeps real values, since a later conversation numbers its placeholders anew."""
    kept = _marked(guard, reading.restored(guard, view), "CP-2", verdict)
    if isinstance(guard, ConversationGuard) and kept.content != view.content:
        guard.show(reading.key_of(kept), view)
    return kept


def _marked(guard: Guard, message: BaseMessage, checkpoint: str, verdict: Verdict) -> Any:
    """The firewall's own version of a message, which it need not read again."""
    metadata = message.response_metadata | _metadata(checkpoint, verdict)
    if isinstance(guard, ConversationGuard):
        guard.show(reading.key_of(message))
    return message.model_copy(update={"response_metadata": metadata})


def _metadata(checkpoint: str, verdict: Verdict) -> dict[str, Any]:
    rule = {"rule_id": verdict.rule_id, "rule_name": verdict.rule_name}
    return {"firewall": {"checkpoint": checkpoint, **rule}}
