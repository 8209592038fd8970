"""Where one run of the Agents SDK keeps its conversations, also while it waits for a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agents import RunContextWrapper, Tool

from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._setup import Setup
from firewall_sdk.integrations._structures import as_json_data
from firewall_sdk.integrations._verdict import Verdict

_KEY = "firewall_sdk"


@dataclass
class Run:
    guard: ConversationGuard
    # The tools of this turn. They are copies, which no other run has.
    tools: list[Tool] = field(default_factory=list)
    # The verdict of the model's last message, for the output guardrail.
    answer: Verdict | None = None
    is_over: bool = False


class _Runs(dict[str, Any]):
    """Stands in for the run context's `tool_input`, and holds the same items.

    Of all that a hook can reach, only that field belongs to one run and is saved in a `RunState`,
    through `model_dump`. The run's `context` is the user's, and is often shared.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__(given)
        self.saved: dict[str, Any] = dict(self.pop(_KEY, {}))
        self.runs: dict[Setup, Run] = {}

    def model_dump(self, **_: object) -> Any:
        saved = {setup.name: run.guard.save() for setup, run in self.runs.items()}
        return as_json_data({**self, _KEY: self.saved | saved})


def start_run(setup: Setup, context: RunContextWrapper[Any]) -> Run:
    run = _runs_of(context).runs[setup] = Run(setup.conversation(context.context))
    return run


def find_run(setup: Setup, context: RunContextWrapper[Any]) -> Run | None:
    runs = _runs_of(context)
    if setup not in runs.runs and setup.name in runs.saved:
        runs.runs[setup] = Run(setup.conversation(context.context, runs.saved[setup.name]))
    return runs.runs.get(setup)


def _runs_of(context: RunContextWrapper[Any]) -> _Runs:
    given = context.tool_input
    if isinstance(given, _Runs):
        return given
    data = as_json_data({} if given is None else given)
    runs = context.tool_input = _Runs(data if isinstance(data, Mapping) else {"input": data})
    return runs
