"""How a LangChain run waits for a person, and keeps its conversation meanwhile."""

from dataclasses import replace
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentState, PrivateStateAttr
from langchain_core.messages import ToolMessage
from langgraph.channels import UntrackedValue
from langgraph.config import get_config
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.types import Command, interrupt

from firewall_sdk.integrations._conversation_guard import ConversationGuard
from firewall_sdk.integrations._guard import Guard

_REJECTED = "The user rejected this tool call. The tool did not run. Do not try it again."


def _latest(_: object, new: object) -> object:
    """Parallel tool calls each save the whole conversation."""
    return new


class State(AgentState[Any]):
    # The first lasts until the run ends or pauses. A checkpointer keeps the second.
    firewall_run: NotRequired[Annotated[Any, UntrackedValue, PrivateStateAttr]]
    firewall_saved: NotRequired[Annotated[Any, PrivateStateAttr, _latest]]


def has_checkpointer() -> bool:
    return get_config()["configurable"].get(CONFIG_KEY_CHECKPOINTER) not in (None, False)


def kept(guard: Guard) -> dict[str, Any]:
    if not isinstance(guard, ConversationGuard):
        return {}
    return {"firewall_run": guard} | (
        {"firewall_saved": guard.save()} if has_checkpointer() else {}
    )


def saving(guard: Guard, outcome: Any) -> Any:
    """A tool's outcome, with the conversation if the messages do not tell all that happened."""
    if not (isinstance(guard, ConversationGuard) and guard.is_ahead and has_checkpointer()):
        return outcome
    saved = {"firewall_saved": guard.save()}
    if isinstance(outcome, ToolMessage):
        return Command(update={"messages": [outcome], **saved})
    if isinstance(outcome, Command) and isinstance(outcome.update, dict) and not outcome.graph:
        return replace(outcome, update=outcome.update | saved)
    return [*(outcome if isinstance(outcome, list) else [outcome]), Command(update=saved)]


def ask(name: str, args: object, reason: str | None) -> str | None:
    """Pauses the run as `HumanInTheLoopMiddleware` does. For a no, returns the model's notice."""
    action = {"name": name, "args": args, "description": reason}
    review = {"action_name": name, "allowed_decisions": ["approve", "reject"]}
    return _rejection(interrupt({"action_requests": [action], "review_configs": [review]}))


def _rejection(answer: object) -> str | None:
    """An answer that is no plain yes is a no."""
    match answer:
        case {"decisions": [decision]}:
            return _rejection(decision)
        case True | {"type": "approve"}:
            return None
        case {"message": str(message)}:
            return f"{_REJECTED} The user said: {message}"
    return _REJECTED
