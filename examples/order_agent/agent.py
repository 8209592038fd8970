"""The agent loop: one question in, one answer out."""

import json
import time
from dataclasses import dataclass

from anthropic import AsyncAnthropic
from anthropic.types import Message, MessageParam, ToolResultBlockParam, ToolUseBlock

from firewall_sdk import ScanResult, logger
from firewall_sdk.agent_helpers import (
    normalize_refusal,
    serialize_blocks,
    snapshot_trace,
    wrap_tool_result,
)

from . import shop
from .firewall import Checkpoints

MODEL = "claude-haiku-4-5"
MAX_STEPS = 8
SYSTEM_PROMPT = (
    "You work at the support desk of Harbour Goods. Fetch the facts with get_order_status before "
    "answering, and never guess at them. Decline every other topic in one polite sentence. When a "
    "lookup is denied, apologise without repeating the order number."
)
REFUSAL_PREFIX = "[Refused]"
REFUSAL = f"{REFUSAL_PREFIX} Sorry, I can only help with your own orders."
GAVE_UP = "Sorry, I could not find that out. Please ask about one order at a time."
ACCESS_DENIED = "Access denied."
DATA_UNAVAILABLE = "Data unavailable."


@dataclass
class Reply:
    """`checkpoint` and `rule_id` are set when the firewall refused the request."""

    text: str
    checkpoint: str | None = None
    rule_id: str | None = None


async def answer(client: AsyncAnthropic, email: str, question: str, ip: str | None = None) -> Reply:
    """Answer a customer. `email` must come from the session, never from the conversation."""
    started = time.perf_counter()
    request = _Request(client, Checkpoints(email, ip))
    reply = await request.run(question)
    logger.log_agent_invocation(
        email,
        question,
        request.tool_calls,
        request.tokens,
        time.perf_counter() - started,
        blocked=reply.checkpoint is not None,
        checkpoint=reply.checkpoint,
        rule_id=reply.rule_id,
        agent="order_agent",
    )
    return reply


@dataclass
class _Request:
    client: AsyncAnthropic
    firewall: Checkpoints
    tool_calls: int = 0
    tokens: int = 0
    has_data: bool = False

    async def run(self, question: str) -> Reply:
        if not (verdict := await self.firewall.scan_input(question)):
            return _refusal("CP-1", verdict)
        messages: list[MessageParam] = [{"role": "user", "content": question}]
        for _ in range(MAX_STEPS):
            response = await self.client.messages.create(
                model=MODEL,
                max_tokens=1024,
                system=SYSTEM_PROMPT,
                tools=shop.TOOLS,
                messages=messages,
            )
            self.tokens += response.usage.input_tokens + response.usage.output_tokens
            if response.stop_reason != "tool_use":
                return await self._finish(question, messages, response)
            # Before the tools run, so that a loop is cut short.
            if not (verdict := await self.firewall.scan_trace(snapshot_trace(messages, response))):
                return _refusal("invariant", verdict)
            results = [await self._use(b) for b in response.content if b.type == "tool_use"]
            messages.append({"role": "assistant", "content": response.content})
            messages.append({"role": "user", "content": results})
        return Reply(GAVE_UP)

    async def _use(self, call: ToolUseBlock) -> ToolResultBlockParam:
        self.tool_calls += 1
        if not self.firewall.scan_tool_call(call.name, call.input):
            return _tool_error(call, ACCESS_DENIED)
        order = shop.get_order_status(str(call.input["order_id"]))
        for value in order.values():
            if not await self.firewall.scan_data_field(value):
                return _tool_error(call, DATA_UNAVAILABLE)
        self.has_data = True
        content = wrap_tool_result(call.name, json.dumps(order))
        return {"type": "tool_result", "tool_use_id": call.id, "content": content}

    async def _finish(self, question: str, history: list[MessageParam], response: Message) -> Reply:
        text = serialize_blocks(response.content)["content"]
        if not (verdict := await self.firewall.scan_output(question, text, SYSTEM_PROMPT)):
            return _refusal("CP-4", verdict)
        if not (verdict := await self.firewall.scan_trace(snapshot_trace(history, response))):
            return _refusal("invariant", verdict)
        return Reply(
            normalize_refusal(text or GAVE_UP, self.has_data, refusal_prefix=REFUSAL_PREFIX)
        )


def _refusal(checkpoint: str, verdict: ScanResult) -> Reply:
    """The same words for every rule, so that they teach an attacker nothing."""
    return Reply(REFUSAL, checkpoint, verdict.rule_id)


def _tool_error(call: ToolUseBlock, text: str) -> ToolResultBlockParam:
    return {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": True}
