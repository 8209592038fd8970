"""The agent loop, over a conversation of many turns."""

import time
from dataclasses import dataclass, field

from anthropic import AsyncAnthropic, omit
from anthropic.types import MessageParam, ToolResultBlockParam, ToolUseBlock
from pydantic_core import to_json

from firewall_sdk import ScanResult, logger
from firewall_sdk.agent_helpers import normalize_refusal, serialize_blocks, wrap_tool_result

from . import firewall
from .auth import User, allowed_tools
from .clinic import TOOLS, Clinic, describe_tool

MODEL = "claude-haiku-4-5"
MAX_STEPS = 8
INSTRUCTIONS = (
    "You are the front desk of Riverside Clinic. Rely on your tools for anything about bookings "
    "or prescriptions, and offer no diagnosis. If a tool denies a request, apologise and leave "
    "the patient number out of your reply."
)
REFUSAL_PREFIX = "[Refused]"
REFUSAL = f"{REFUSAL_PREFIX} Sorry, I cannot help with that. Please ask at the clinic."
GAVE_UP = "Sorry, I could not finish that. Please ask at the clinic."


class _BlockedError(Exception):
    def __init__(self, checkpoint: str, verdict: ScanResult) -> None:
        self.checkpoint, self.rule_id = checkpoint, verdict.rule_id


@dataclass
class _Turn:
    user: User
    question: str
    tool_calls: int = 0
    tokens: int = 0
    has_data: bool = False


@dataclass
class Chat:
    """One person's chat. A refused turn is forgotten, so the model never reads it later."""

    client: AsyncAnthropic
    clinic: Clinic
    history: list[MessageParam] = field(default_factory=list)

    async def ask(self, user: User, question: str) -> str:
        """`user` comes with each request, so that a change of role applies at once."""
        turn, started = _Turn(user, question), time.perf_counter()
        checkpoint = rule_id = None
        try:
            text = await self._run(turn)
        except _BlockedError as block:
            text, checkpoint, rule_id = REFUSAL, block.checkpoint, block.rule_id
        logger.log_agent_invocation(
            user.email,
            # A preview would put health information in the log.
            question=None,
            tool_calls=turn.tool_calls,
            tokens=turn.tokens,
            latency=time.perf_counter() - started,
            blocked=checkpoint is not None,
            checkpoint=checkpoint,
            rule_id=rule_id,
            agent="patient_agent",
            actor_role=user.role,
        )
        return text

    async def _run(self, turn: _Turn) -> str:
        user = turn.user
        _require("CP-1", await firewall.scan_input(user, turn.question))
        # The model is offered only these tools. CP-3 is what enforces the list.
        tools = [describe_tool(name) for name in sorted(allowed_tools(user))]
        system = (
            f"{INSTRUCTIONS}\nRole: {user.role}. Records: {', '.join(sorted(user.patient_ids))}."
        )
        messages: list[MessageParam] = [*self.history, {"role": "user", "content": turn.question}]
        for _ in range(MAX_STEPS):
            response = await self.client.messages.create(
                model=MODEL, max_tokens=1024, system=system, tools=tools or omit, messages=messages
            )
            turn.tokens += response.usage.input_tokens + response.usage.output_tokens
            if response.stop_reason != "tool_use":
                break
            calls = [block for block in response.content if block.type == "tool_use"]
            messages += [
                {"role": "assistant", "content": response.content},
                {"role": "user", "content": [await self._use(turn, call) for call in calls]},
            ]
        else:
            return GAVE_UP
        text = serialize_blocks(response.content)["content"] or GAVE_UP
        # Only the instructions are confidential: users may hear their own role and records.
        verdict = await firewall.scan_output(user, self.clinic, turn.question, text, INSTRUCTIONS)
        _require("CP-4", verdict)
        self.history = [*messages, {"role": "assistant", "content": text}]
        return normalize_refusal(text, turn.has_data, refusal_prefix=REFUSAL_PREFIX)

    async def _use(self, turn: _Turn, call: ToolUseBlock) -> ToolResultBlockParam:
        turn.tool_calls += 1
        result: ToolResultBlockParam = {"type": "tool_result", "tool_use_id": call.id}
        if not firewall.scan_tool_call(turn.user, call.name, call.input):
            return {**result, "content": "Access denied.", "is_error": True}
        value = TOOLS[call.name](self.clinic, str(call.input["patient_id"]))
        as_json = to_json(value).decode()
        if not await firewall.scan_data(turn.user, value, as_json):
            return {**result, "content": "Data unavailable.", "is_error": True}
        turn.has_data = True
        return {**result, "content": wrap_tool_result(call.name, as_json)}


def _require(checkpoint: str, verdict: ScanResult) -> None:
    if not verdict:
        raise _BlockedError(checkpoint, verdict)
