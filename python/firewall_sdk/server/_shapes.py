"""What each route takes and answers. The OpenAPI document is made of these."""

from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from firewall_sdk import Decision
from firewall_sdk.server import _limits

# A misspelt key must not switch a protection off in silence.
_exact = with_config(ConfigDict(extra="forbid", strict=True))
_open = with_config(ConfigDict(extra="ignore", strict=True))
_few = Field(max_length=_limits.MESSAGES)

Record: TypeAlias = dict[str, Any]


@_exact
class InputCheck(TypedDict):
    """A user's message."""

    checkpoint: Literal["input"]
    value: str


@_exact
class DataCheck(TypedDict):
    """A document or a tool's result: a text, or any JSON."""

    checkpoint: Literal["data"]
    value: Any


@_exact
class DescriptionCheck(TypedDict):
    """A tool's description, or its whole definition."""

    checkpoint: Literal["description"]
    value: Any


@_exact
class OutputCheck(TypedDict):
    """A model's reply."""

    checkpoint: Literal["output"]
    value: str


@_exact
class Call(TypedDict):
    name: str
    args: Record


@_exact
class CallCheck(TypedDict):
    """A tool call, judged without a history."""

    checkpoint: Literal["tool_call"]
    value: Call


# Each checkpoint has its own class: some OpenAPI tools keep one discriminator value for a class.
CheckRequest: TypeAlias = Annotated[
    InputCheck | DataCheck | DescriptionCheck | CallCheck | OutputCheck,
    Field(discriminator="checkpoint"),
]


def _require_kind(message: Record) -> Record:
    if "role" not in message and "type" not in message:
        raise ValueError("a message needs a 'role' or a 'type'")
    return message


def _whole(number: object) -> object:
    """To JSON, 2.0 is an integer."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


_Integer: TypeAlias = Annotated[int, BeforeValidator(_whole)]
Message: TypeAlias = Annotated[
    Record,
    AfterValidator(_require_kind),
    Field(
        description="An OpenAI, Anthropic or LangChain message.",
        examples=[{"role": "user", "content": "Where is my order?"}],
        json_schema_extra={"anyOf": [{"required": ["role"]}, {"required": ["type"]}]},
    ),
]


@_exact
class Caller(TypedDict, total=False):
    """Whom the request is for: what they may touch and see, and their name in the audit log."""

    user_id: str | None
    session_id: str
    allowed_ids: list[str | _Integer] | None
    requester_email: str
    all_user_emails: list[str] | None


@_exact
class ConversationRequest(TypedDict):
    """`messages` are as they were before any cleaning, and new from `start`, or the last alone."""

    messages: Annotated[list[Message], Field(min_length=1), _few]
    start: NotRequired[Annotated[int, Field(ge=0), BeforeValidator(_whole)] | None]
    caller: NotRequired[Caller | None]
    protected: NotRequired[list[str] | None]
    state: NotRequired[Record | None]
    approve: NotRequired[list[str] | None]


class ConversationAnswer(TypedDict):
    """Give the model `messages`, and send `state` with the next request."""

    decisions: list[Decision]
    messages: list[Record]
    state: Record


@_open
class LiteLLMKey(TypedDict, total=False):
    user_api_key_hash: str | None
    user_api_key_user_id: str | None
    user_api_key_user_email: str | None
    user_api_key_end_user_id: str | None


@_open
class GuardrailRequest(TypedDict):
    """What is read of LiteLLM's request."""

    input_type: Literal["request", "response"]
    litellm_call_id: NotRequired[str | None]
    litellm_trace_id: NotRequired[str | None]
    request_data: NotRequired[LiteLLMKey | None]
    texts: NotRequired[Annotated[list[str], _few] | None]
    structured_messages: NotRequired[Annotated[list[Message], _few] | None]
    tools: NotRequired[Annotated[list[Record], _few] | None]
    tool_calls: NotRequired[Annotated[list[Record], _few] | None]


class GuardrailAnswer(TypedDict):
    action: Literal["NONE", "BLOCKED", "GUARDRAIL_INTERVENED"]
    blocked_reason: NotRequired[str]
    texts: NotRequired[list[str]]
    structured_messages: NotRequired[list[Record]]
    tools: NotRequired[list[Record]]


class Problem(TypedDict):
    detail: str


class Health(TypedDict):
    status: Literal["ok"]
