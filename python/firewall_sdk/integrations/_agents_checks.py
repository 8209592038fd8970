"""What the firewall does at each of the Agents SDK's guardrails and hooks."""

import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import agents
from agents.tool_context import ToolContext

from firewall_sdk.integrations import _agents_items as items
from firewall_sdk.integrations._agents_run import Run, find_run, start_run
from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._guard import Guard
from firewall_sdk.integrations._replies import Denials
from firewall_sdk.integrations._setup import Setup
from firewall_sdk.integrations._structures import as_json_data, parsed, text_in
from firewall_sdk.integrations._verdict import Verdict

Context = agents.RunContextWrapper[Any]

_ALLOWED = Verdict("allow", None)
_NOT_JSON = Verdict("deny", "The arguments are not valid JSON. The tool did not run.")
_CALLS = ("function_call", "custom_tool_call")
# The SDK runs these, and their outputs come as items of their own.
_OTHER_CALLS = ("shell_call", "local_shell_call", "apply_patch_call", "computer_call")


class Checks:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        # Without a conversation each check has a new guard, and those of one run share only this.
        self._denials: WeakKeyDictionary[Context, Denials] = WeakKeyDictionary()

    def guard(self, context: Context) -> Guard:
        if self.setup.keeps_conversations:
            return self.run(context).guard
        guard = self.setup.guard(context.context)
        guard.denials = self._denials.setdefault(context, guard.denials)
        return guard

    def run(self, context: Context) -> Run:
        if (run := find_run(self.setup, context)) is None:
            # The run began with an agent that is not guarded, and what that one read is unknown.
            run = start_run(self.setup, context)
            self._read_input(run.guard, context, context.turn_input)
            run.guard.context("What an earlier agent read.")
        run.guard.update(self.setup.caller(context.context))
        return run

    def input(self, context: Context, given: Any, prompt: str, can_replace: bool) -> Verdict:
        """`can_replace` says whether a hook will hand the model a cleaned copy of the input."""
        if self.setup.keeps_conversations:
            # The guardrail runs again for input that is added to a run, and may at a handoff.
            run = find_run(self.setup, context)
            guard = (start_run(self.setup, context) if run is None or run.is_over else run).guard
            guard.update(guard.caller, prompt)
            verdicts = self._read_input(guard, context, given)
            if can_replace:
                return next((each for each in verdicts if each.action == "deny"), _ALLOWED)
            return next((each for each in verdicts if each.rule_id), _ALLOWED)
        # The client writes the history, so all of it is read. Monitor mode has logged the old part.
        scans = items.scan_input(
            self.guard(context), items.as_items(given), only_new=self.setup.monitors
        )
        return next((each for each in scans if each.rule_id), _ALLOWED)

    def _read_input(self, guard: ConversationGuard, context: Context, given: Any) -> list[Verdict]:
        # An agent that is used as a tool gets its message from a model, and not from the user.
        is_from_model = isinstance(context, ToolContext)
        return items.read_input(guard, items.as_items(given), is_from_model=is_from_model)

    def request(self, context: Context, prompt: str | None, given: list[Any]) -> None:
        if self.setup.keeps_conversations:
            run = self.run(context)
            run.guard.update(run.guard.caller, prompt or "")
            run.answer, run.is_over = None, False
            given[:] = [items.for_model(run.guard, item) for item in given]

    def response(
        self, context: Context, output: Sequence[Any], prompt: str | None, is_json: bool
    ) -> Verdict:
        """The verdict of a message that no output guardrail will see."""
        guard = self.guard(context)
        guard.update(guard.caller, prompt)
        is_final = not any(item.type in (*_CALLS, *_OTHER_CALLS) for item in output)
        messages = [item for item in output if item.type == "message"]
        final = messages.pop() if is_final and messages else None
        if isinstance(guard, ConversationGuard):
            self._take_in(self.run(context), output)
            if final:
                self.run(context).answer = _reply(guard, final, is_json=is_json)
        verdicts = (_reply(guard, message, is_json=False) for message in messages)
        return next((each for each in verdicts if each.action == "deny"), _ALLOWED)

    def _take_in(self, run: Run, output: Sequence[Any]) -> None:
        guard, calls = run.guard, []
        names = {name_of(tool) for tool in run.tools}
        for item in output:
            guard.show(
                items.key_of(data := item.model_dump(exclude_unset=True) | {"type": item.type})
            )
            if item.type not in (*_CALLS, *_OTHER_CALLS, "message", "reasoning"):
                guard.context(data)
            elif item.type in _CALLS:
                name = ".".join(filter(None, (data.get("namespace"), item.name)))
                name = name if name in names else item.name
                if name not in names:
                    guard.show(items.result_key(item.call_id))  # The SDK's note of a handoff.
                elif item.type == "custom_tool_call":
                    calls.append((item.call_id, name, item.input))
                elif (args := items.arguments(item.arguments)) is not None:
                    calls.append((item.call_id, name, args))
        guard.expect(calls)
        self.prepare_tools(run)

    def prepare_tools(self, run: Run) -> None:
        """Makes a tool wait for a person, or take restored arguments, only where a call needs it.

        Other tools stay as they are, since the SDK treats its own functions specially.
        """
        guard = run.guard
        asked = {name for name, verdict in guard.expected() if verdict.action == "ask"}
        called = {name for name, _ in guard.expected()} if guard.has_masked else asked
        for tool in run.tools:
            if name_of(tool) in called:
                _ask_first(tool, guard, asks=self.setup.asks)
                if isinstance(tool, agents.FunctionTool):
                    _restore_arguments(tool, guard)

    def call(self, context: ToolContext[Any], args: Any) -> Verdict:
        if args is None:
            # A tool may parse more leniently, and act on ids that no resolver saw.
            return _NOT_JSON
        guard, name, call_id = (
            self.guard(context),
            context.qualified_tool_name,
            context.tool_call_id,
        )
        verdict = guard.call(call_id, name, args)
        if verdict.action != "ask" or not isinstance(guard, ConversationGuard):
            return verdict
        if self.setup.asks and _is_approved(context):
            return guard.approve(call_id)
        return verdict.unanswered()

    def result(self, context: ToolContext[Any], output: object) -> Verdict:
        """Where the verdict names a rule, its value takes the place of the output."""
        guard, call_id = self.guard(context), context.tool_call_id
        sent = items.sent_as(context.tool_call, output)
        if not isinstance(guard, ConversationGuard):
            return guard.result(call_id, items.as_scanned(sent, output))
        verdict = guard.result(call_id, items.as_json(sent, output))
        guard.show(items.result_key(call_id), None if verdict.value is sent else verdict.value)
        # The history keeps real values, since a later run numbers its placeholders anew.
        kept = guard.restored(verdict.value) if verdict.rule_id else None
        return verdict._replace(value=items.as_output(kept))

    def handoff(self, context: Context, arguments: str) -> Verdict:
        """The next agent reads a handoff's arguments, and the application may show them."""
        guard, data = self.guard(context), parsed(arguments or "")
        if not data:
            return Verdict("allow", arguments)
        verdict = Verdict.of_scan(guard.data(data, allow_urls=True), None)
        if verdict.action == "allow":
            verdict = guard.reply(text_in(data))
        restored = guard.restored(data)
        return verdict._replace(value=arguments if restored == data else json.dumps(restored))

    def output(self, context: Context, answer: object, prompt: str | None) -> Verdict:
        if self.setup.keeps_conversations:
            run = self.run(context)
            run.is_over = True
            if run.answer:
                return run.answer
        guard = self.guard(context)
        guard.update(guard.caller, prompt or "")
        return guard.reply(text_in(answer))

    def description(self, context: Context, tool: Any, *, is_mcp: bool) -> Verdict:
        name, schema = name_of(tool), getattr(tool, "params_json_schema", None)
        if not (is_mcp and self.setup.keeps_conversations):
            return self.setup.description(name, tool.description, schema)
        hints = getattr(tool, "mcp_annotations", None)
        return self.run(context).guard.description(
            name, tool.description, schema, as_json_data(hints)
        )


def name_of(tool: Any) -> str:
    return str(getattr(tool, "qualified_name", tool.name))


def _reply(guard: Guard, message: Any, *, is_json: bool) -> Verdict:
    view = message.model_dump(exclude_unset=True)
    text = items.answer_text(items.said(view), is_json=is_json)
    verdict = guard.reply(text)
    if isinstance(guard, ConversationGuard) and verdict.action == "allow" and verdict.value != text:
        items.restore_message(guard, message, is_json=is_json)
        guard.show(items.key_of(message.model_dump(exclude_unset=True)), view)
    return verdict


def _is_approved(context: ToolContext[Any]) -> bool:
    """The SDK binds a yes to the agent and to the very call."""
    name, call_id, namespace = context.tool_name, context.tool_call_id, context.tool_namespace
    custom = {"type": "custom_tool_call", "name": name, "call_id": call_id}
    call: Any = context.tool_call or {**custom, "input": context.tool_arguments}
    lookup: Any = ("deferred_top_level", name) if namespace == name else None
    agent: Any = context.agent
    item = agents.ToolApprovalItem(agent, call, name, tool_lookup_key=lookup)
    status = context.get_approval_status(
        name,
        call_id,
        tool_namespace=namespace,
        tool_lookup_key=item.tool_lookup_key,
        current_invocation=item,
    )
    return status is True


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _ask_first(tool: Any, guard: ConversationGuard, *, asks: bool) -> None:
    own = tool.needs_approval

    async def needs_approval(context: Context, args: object, call_id: str) -> bool:
        if (verdict := guard.verdict(call_id)) and verdict.action == "ask":
            return asks
        if verdict and verdict.action == "deny":
            return False
        args = guard.restored(args)
        return bool(await awaited(own(context, args, call_id)) if callable(own) else own)

    tool.needs_approval = needs_approval


def _restore_arguments(tool: Any, guard: ConversationGuard) -> None:
    invoke: Callable[[ToolContext[Any], str], Awaitable[Any]] = tool.on_invoke_tool

    async def invoke_restored(context: ToolContext[Any], arguments: str) -> Any:
        verdict = guard.verdict(context.tool_call_id)
        if verdict and verdict.action == "allow" and verdict.value != items.arguments(arguments):
            arguments = json.dumps(verdict.value, ensure_ascii=False)
        return await invoke(context, arguments)

    tool.on_invoke_tool = invoke_restored
