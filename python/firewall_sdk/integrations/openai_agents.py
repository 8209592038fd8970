"""Guardrails for the OpenAI Agents SDK."""

import copy
import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from firewall_sdk.firewall import Firewall
from firewall_sdk.integrations._checkpoints import (
    CallerSource,
    Checkpoints,
    call_denied,
    content_withheld,
)
from firewall_sdk.integrations._content import answer_texts, message_text, readable
from firewall_sdk.schemas import CLEAN, ScanResult

try:
    import agents
except ModuleNotFoundError as error:
    error.add_note("This adapter needs the OpenAI Agents SDK: pip install openai-agents")
    raise

__all__ = ["FirewallGuardrails"]

Context = TypeVar("Context")
Guardrail = TypeVar("Guardrail")


class FirewallGuardrails:
    """The four checkpoints as the guardrails `input`, `tool_input`, `tool_output` and `output`.

    `caller` is a `Caller`, or a function from the run's `context` to one. A blocked message or
    answer raises the SDK's tripwire exception, with the `ScanResult` as its `output_info`. For a
    denied call or a poisoned result, the model gets a notice and the run goes on.
    """

    def __init__(self, firewall: Firewall, *, caller: CallerSource = None) -> None:
        self._checks = Checkpoints(firewall, caller)
        # In parallel, the model would already be reading the message.
        self.input = agents.InputGuardrail[Any](self._on_input, "firewall", run_in_parallel=False)
        self.tool_input = agents.ToolInputGuardrail[Any](self._on_tool_input, "firewall")
        self.tool_output = agents.ToolOutputGuardrail[Any](self._on_tool_output, "firewall")
        self.output = agents.OutputGuardrail[Any](self._on_output, "firewall")

    def protect(self, agent: agents.Agent[Context]) -> agents.Agent[Context]:
        """A copy of the agent, and of the agents that it hands off to, with every guardrail.

        An MCP server holds a connection and cannot be copied, so it is guarded in place.
        """
        return self._protect(agent, {})

    def _protect(
        self, agent: agents.Agent[Context], copies: dict[int, agents.Agent[Any]]
    ) -> agents.Agent[Context]:
        # Agents often hand off to each other in a circle.
        if id(agent) in copies:
            return copies[id(agent)]
        guarded = copies[id(agent)] = agent.clone(
            input_guardrails=_including(self.input, agent.input_guardrails),
            output_guardrails=_including(self.output, agent.output_guardrails),
            tools=[copy.copy(t) if isinstance(t, agents.FunctionTool) else t for t in agent.tools],
        )
        functions = [tool for tool in guarded.tools if isinstance(tool, agents.FunctionTool)]
        owners: list[Any] = [*functions, *guarded.mcp_servers]
        for owner in owners:
            owner.tool_input_guardrails = _including(self.tool_input, owner.tool_input_guardrails)
            owner.tool_output_guardrails = _including(
                self.tool_output, owner.tool_output_guardrails
            )
        guarded.handoffs = [
            self._protect(target, copies)
            if isinstance(target, agents.Agent)
            else self._protect_handoff(target, copies)
            for target in agent.handoffs
        ]
        return guarded

    def _protect_handoff(
        self, handoff: agents.Handoff[Any, Any], copies: dict[int, agents.Agent[Any]]
    ) -> agents.Handoff[Any, Any]:
        async def invoke(context: agents.RunContextWrapper[Any], arguments: str) -> Any:
            return self._protect(await handoff.on_invoke_handoff(context, arguments), copies)

        guarded = copy.copy(handoff)
        guarded.on_invoke_handoff = invoke
        return guarded

    async def _on_input(
        self, run: agents.RunContextWrapper[Any], _: object, items: str | Sequence[Any]
    ) -> agents.GuardrailFunctionOutput:
        history = [{"role": "user", "content": items}] if isinstance(items, str) else items
        return _tripwire(await self._checks.run(self._scan_history, run.context, history))

    def _scan_history(self, context: object, history: Sequence[Mapping[str, Any]]) -> ScanResult:
        answered = False
        for item in reversed(history):
            answered = answered or item.get("role") == "assistant"
            if item.get("role") == "user":
                text = message_text(item.get("content"))
                if not (result := self._checks.message(context, text, answered=answered)):
                    return result
        return CLEAN

    async def _on_tool_input(
        self, data: agents.ToolInputGuardrailData
    ) -> agents.ToolGuardrailFunctionOutput:
        call = data.context
        try:
            args = json.loads(call.tool_arguments or "{}")
        except (ValueError, RecursionError):
            # A tool may parse more leniently, and act on ids that no resolver saw.
            return agents.ToolGuardrailFunctionOutput.reject_content(
                "The arguments are not valid JSON. The tool did not run."
            )
        result = self._checks.tool_call(call.context, call.qualified_tool_name, args)
        return _decision(result, call_denied(result))

    async def _on_tool_output(
        self, data: agents.ToolOutputGuardrailData
    ) -> agents.ToolGuardrailFunctionOutput:
        result = await self._checks.run(self._checks.data, data.context.context, _seen(data))
        return _decision(result, content_withheld(result))

    async def _on_output(
        self, run: agents.RunContextWrapper[Any], agent: agents.Agent[Any], answer: object
    ) -> agents.GuardrailFunctionOutput:
        prompt = await agent.get_system_prompt(run)
        texts = answer_texts(answer)
        return _tripwire(await self._checks.run(self._checks.reply, run.context, texts, prompt))


def _seen(data: agents.ToolOutputGuardrailData) -> object:
    """The SDK sends a tool's result as content blocks, or else as its `str` or its JSON."""
    call = data.context.tool_call
    if call is None or isinstance(data.output, str):
        return readable(data.output)
    sent = agents.ItemHelpers.tool_call_output_item(call, data.output)["output"]
    return [sent, *answer_texts(data.output)] if isinstance(sent, str) else readable(sent)


def _including(ours: Guardrail, others: Sequence[Guardrail] | None) -> list[Guardrail]:
    return [ours, *(other for other in others or () if other is not ours)]


def _tripwire(result: ScanResult) -> agents.GuardrailFunctionOutput:
    return agents.GuardrailFunctionOutput(output_info=result, tripwire_triggered=not result.clean)


def _decision(result: ScanResult, notice: str) -> agents.ToolGuardrailFunctionOutput:
    if result.clean:
        return agents.ToolGuardrailFunctionOutput.allow(result)
    return agents.ToolGuardrailFunctionOutput.reject_content(notice, result)
