"""Guardrails for the OpenAI Agents SDK."""

import copy
import warnings
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from functools import cache
from typing import Any, Self, TypeVar

try:
    import agents
    from agents.tool_context import ToolContext
except ModuleNotFoundError as error:
    error.add_note("This adapter needs the OpenAI Agents SDK: pip install openai-agents")
    raise

from firewall_sdk import CLEAN, Firewall, OutputBlocked
from firewall_sdk.integrations._agents_checks import Checks, Context, awaited
from firewall_sdk.integrations._agents_items import arguments, custom_input
from firewall_sdk.integrations._agents_run import find_run
from firewall_sdk.integrations._setup import CallerSource, Setup, VaultSource
from firewall_sdk.integrations._verdict import Verdict

__all__ = ["FirewallGuardrails"]

T = TypeVar("T")


class FirewallGuardrails:
    """The checkpoints as the guardrails `input`, `tool_input`, `tool_output` and `output`.

    A blocked message or answer raises the SDK's tripwire exception, with the `ScanResult` as its
    `output_info`. For a denied call or a poisoned result, the model gets a notice and the run goes
    on. With the firewall's `tools`, a doubtful call is one of the result's `interruptions`; with
    `ask=False` it is denied. Asking and masking need `protect`.

    `caller` is a `Caller`, or a function from the run's `context` to one. `vault` is a function
    from that context to a new `Vault`. No reply or call may hold one of `protected`.
    """

    def __init__(
        self,
        firewall: Firewall,
        *,
        caller: CallerSource = None,
        ask: bool = True,
        protected: Iterable[str] = (),
        vault: VaultSource = None,
    ) -> None:
        self._setup = Setup(firewall, caller, ask, protected, vault)
        self._checks = Checks(self._setup)
        self._guarded_class: Callable[[Any], Any] = cache(self._subclass)
        # In parallel, the model would already be reading the message.
        self.input = agents.InputGuardrail[Any](self._on_input, "firewall", run_in_parallel=False)
        self.tool_input = agents.ToolInputGuardrail[Any](self._on_tool_input, "firewall")
        self.tool_output = agents.ToolOutputGuardrail[Any](self._on_tool_output, "firewall")
        self.output = agents.OutputGuardrail[Any](self._on_output, "firewall")

    def __deepcopy__(self, _: object) -> Self:
        # The guardrails and hooks of an agent's copy must still find the same run.
        return self

    def protect(self, agent: agents.Agent[T]) -> agents.Agent[T]:
        """A copy of the agent, and of the agents that it hands off to, with every guardrail.

        An MCP server holds a connection and cannot be copied, so it is guarded in place. A tool
        that the SDK gives no way to guard draws a warning.
        """
        copies: dict[int, agents.Agent[Any]] = {}
        guarded = self._protect(agent, copies)
        tools = (tool for each in copies.values() for tool in each.tools)
        if names := sorted({tool.name for tool in tools if not _can_be_guarded(tool)}):
            warnings.warn(
                f"The firewall cannot check the calls of {', '.join(names)}: the Agents SDK runs "
                "guardrails only for function tools, custom tools and local MCP servers.",
                stacklevel=2,
            )
        return guarded

    def reason(self, result: agents.RunResult | agents.RunResultStreaming, item: Any) -> str | None:
        """Why the firewall holds one of `result.interruptions`, as a sentence for a person."""
        run = self._setup.keeps_conversations and find_run(self._setup, result.context_wrapper)
        verdict = run.guard.verdict(item.call_id) if run else None
        return verdict.reason if verdict and verdict.action == "ask" else None

    async def aguard_stream(self, result: agents.RunResultStreaming) -> AsyncIterator[str]:
        """The safe text of `Runner.run_streamed`. A blocked answer raises `OutputBlocked`."""
        stream = None
        try:
            async for event in result.stream_events():
                data: Any = getattr(event, "data", None)
                kind = data.type if event.type == "raw_response_event" else None
                if kind in ("response.output_text.delta", "response.refusal.delta"):
                    if stream is None:
                        guard = self._checks.guard(result.context_wrapper)
                        if not self._setup.keeps_conversations:
                            prompt = result.current_agent.get_system_prompt(result.context_wrapper)
                            guard.update(guard.caller, await prompt)
                        stream = guard.stream()
                    text, verdict = stream.feed(data.delta), stream.result
                elif stream is not None and kind in ("response.completed", "response.incomplete"):
                    text, verdict, stream = stream.close(), stream.result, None
                else:
                    continue
                if text:
                    yield text
                if not verdict:
                    result.cancel()
                    raise OutputBlocked(verdict)
        except agents.OutputGuardrailTripwireTriggered as blocked:
            if blocked.guardrail_result.guardrail is not self.output:
                raise
            raise OutputBlocked(blocked.guardrail_result.output.output_info) from None

    def _protect(
        self, agent: agents.Agent[T], copies: dict[int, agents.Agent[Any]]
    ) -> agents.Agent[T]:
        # Agents often hand off to each other in a circle.
        if id(agent) in copies:
            return copies[id(agent)]
        guarded = copies[id(agent)] = agent.clone(
            input_guardrails=_including(self.input, agent.input_guardrails),
            output_guardrails=_including(self.output, agent.output_guardrails),
            tools=[
                self._protect_tool(tool) if isinstance(tool, agents.FunctionTool) else tool
                for tool in agent.tools
            ],
        )
        if not self._is_hooked(guarded):
            guarded.__class__ = self._guarded_class(type(guarded))
            guarded.hooks = guarded.hooks
        for server in guarded.mcp_servers:
            self._add_guardrails(server)
        guarded.handoffs = [
            self._protect(target, copies)
            if isinstance(target, agents.Agent)
            else self._protect_handoff(target, guarded, copies)
            for target in agent.handoffs
        ]
        return guarded

    def _is_hooked(self, agent: agents.Agent[Any]) -> bool:
        return self in getattr(agent, "_firewall_guardrails", ())

    def _subclass(self, base: Any) -> Any:
        """As a subclass, the hooks survive `clone`, and reach the tools that a server lists."""
        guardrails = self

        class Guarded(base):  # type: ignore[misc]
            _firewall_guardrails = (*getattr(base, "_firewall_guardrails", ()), guardrails)

            def __setattr__(self, name: str, value: Any) -> None:
                if name == "hooks" and not _Hooks.includes(value, guardrails):
                    value = _Hooks(guardrails, value)
                super().__setattr__(name, value)

            async def get_all_tools(self, run_context: Context) -> list[agents.Tool]:
                tools = await super().get_all_tools(run_context)
                return await guardrails._tools_of_turn(run_context, self, tools)

        Guarded.__name__ = Guarded.__qualname__ = base.__name__
        return Guarded

    async def _tools_of_turn(
        self, context: Context, agent: agents.Agent[Any], tools: list[agents.Tool]
    ) -> list[agents.Tool]:
        own = set(map(id, agent.tools))

        def offered() -> list[agents.Tool]:
            return [
                self._protect_tool(tool) if _can_be_guarded(tool) else tool
                for tool in tools
                if not _can_be_guarded(tool)
                or not self._checks.description(context, tool, is_mcp=id(tool) not in own).rule_id
            ]

        kept = await self._setup.run(offered)
        if self._setup.keeps_conversations:
            run = self._checks.run(context)
            run.tools = [tool for tool in kept if _can_be_guarded(tool)]
            self._checks.prepare_tools(run)  # For a run that goes on after a pause.
        return kept

    def _protect_tool(self, tool: Any) -> Any:
        guarded = copy.copy(tool)
        if isinstance(tool, agents.FunctionTool):
            self._add_guardrails(guarded)
            return guarded

        # A custom tool takes one text, and has no guardrails.
        async def invoke(context: ToolContext[Any], text: str) -> Any:
            verdict = await self._setup.run(self._checks.call, context, text)
            if verdict.action != "allow":
                return verdict.value
            text = custom_input(text, verdict.value)
            try:
                output = str(await awaited(tool.on_invoke_tool(context, text)))
            except Exception as error:  # The SDK would hand its text to the model.
                verdict = await self._setup.run(self._checks.result, context, str(error))
                if not verdict.rule_id:
                    raise
            else:
                verdict = await self._setup.run(self._checks.result, context, output)
            return verdict.value if verdict.rule_id else output

        guarded.on_invoke_tool = invoke
        return guarded

    def _add_guardrails(self, owner: Any) -> None:
        owner.tool_input_guardrails = _including(self.tool_input, owner.tool_input_guardrails)
        owner.tool_output_guardrails = _including(self.tool_output, owner.tool_output_guardrails)

    def _protect_handoff(
        self,
        handoff: agents.Handoff[Any, Any],
        source: agents.Agent[Any],
        copies: dict[int, agents.Agent[Any]],
    ) -> agents.Handoff[Any, Any]:
        async def invoke(context: Context, given: str) -> Any:
            verdict = await self._setup.run(self._checks.handoff, context, given)
            self._raise_if_denied(verdict, source)
            return self._protect(await handoff.on_invoke_handoff(context, verdict.value), copies)

        guarded = copy.copy(handoff)
        guarded.on_invoke_handoff = invoke
        return guarded

    def _raise_if_denied(self, verdict: Verdict, agent: agents.Agent[Any]) -> None:
        if verdict.action == "deny":
            result = agents.OutputGuardrailResult(self.output, None, agent, _tripwire(verdict))
            raise agents.OutputGuardrailTripwireTriggered(result)

    async def _on_input(
        self, run: Context, agent: agents.Agent[Any], given: str | Sequence[Any]
    ) -> agents.GuardrailFunctionOutput:
        prompt = await agent.get_system_prompt(run) if self._setup.keeps_conversations else None
        is_hooked = self._is_hooked(agent)
        if self._setup.masks and not is_hooked:
            raise agents.UserError("The firewall can mask only for an agent that protect() made.")
        return _tripwire(
            await self._setup.run(self._checks.input, run, given, prompt or "", is_hooked)
        )

    async def _on_tool_input(
        self, data: agents.ToolInputGuardrailData
    ) -> agents.ToolGuardrailFunctionOutput:
        args = arguments(data.context.tool_arguments)
        verdict = await self._setup.run(self._checks.call, data.context, args)
        return _outcome(verdict, is_replaced=verdict.action != "allow")

    async def _on_tool_output(
        self, data: agents.ToolOutputGuardrailData
    ) -> agents.ToolGuardrailFunctionOutput:
        verdict = await self._setup.run(self._checks.result, data.context, data.output)
        return _outcome(verdict, is_replaced=verdict.rule_id is not None)

    async def _on_output(
        self, run: Context, agent: agents.Agent[Any], answer: object
    ) -> agents.GuardrailFunctionOutput:
        prompt = await agent.get_system_prompt(run)
        return _tripwire(await self._setup.run(self._checks.output, run, answer, prompt))

    async def _on_request(self, run: Context, prompt: str | None, given: list[Any]) -> None:
        await self._setup.run(self._checks.request, run, prompt, given)

    async def _on_response(self, run: Context, agent: agents.Agent[Any], response: Any) -> None:
        output, prompt = response.output, None
        # A conversation already has the prompt, and a lone message is left to `output`.
        if not self._setup.keeps_conversations:
            if len(output) < 2 or not any(item.type == "message" for item in output):
                return
            prompt = await agent.get_system_prompt(run)
        is_json = agent.output_type not in (None, str)
        verdict = await self._setup.run(self._checks.response, run, output, prompt, is_json)
        self._raise_if_denied(verdict, agent)


class _Hooks(agents.AgentHooks[Any]):
    """The firewall at the model's input and output, and then the agent's own hooks."""

    def __init__(self, guardrails: FirewallGuardrails, own: Any) -> None:
        self._guardrails, self._own = guardrails, own or agents.AgentHooks()
        for name in dir(agents.AgentHooks()):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(self._own, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    @classmethod
    def includes(cls, hooks: object, guardrails: FirewallGuardrails) -> bool:
        return isinstance(hooks, cls) and (
            hooks._guardrails is guardrails or cls.includes(hooks._own, guardrails)
        )

    async def on_llm_start(
        self, context: Context, agent: Any, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        # The list is the one that the model gets, and not the run's history.
        await self._guardrails._on_request(context, system_prompt, input_items)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Context, agent: Any, response: Any) -> None:
        await self._guardrails._on_response(context, agent, response)
        await self._own.on_llm_end(context, agent, response)


def _can_be_guarded(tool: object) -> bool:
    return isinstance(tool, agents.FunctionTool | agents.CustomTool)


def _including(ours: T, others: Sequence[T] | None) -> list[T]:
    return [ours, *(other for other in others or () if other is not ours)]


def _tripwire(verdict: Verdict) -> agents.GuardrailFunctionOutput:
    result = verdict.result if verdict.rule_id else CLEAN
    return agents.GuardrailFunctionOutput(output_info=result, tripwire_triggered=not result.clean)


def _outcome(verdict: Verdict, *, is_replaced: bool) -> agents.ToolGuardrailFunctionOutput:
    if not is_replaced:
        return agents.ToolGuardrailFunctionOutput.allow(CLEAN)
    result = verdict.result if verdict.rule_id else None
    return agents.ToolGuardrailFunctionOutput.reject_content(verdict.value, result)
