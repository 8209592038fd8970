"""Traces from the `openai` package's own types, and from their dicts."""

import typing

import pytest

from firewall_sdk.agent_helpers import serialize_blocks, snapshot_trace
from firewall_sdk.trace import normalize_trace

chat = pytest.importorskip("openai.types.chat")
responses = pytest.importorskip("openai.types.responses")

ITEM_TYPES = {
    typing.get_args(item.model_fields["type"].annotation)[0]: item
    for item in typing.get_args(typing.get_args(responses.ResponseOutputItem)[0])
}
FIND = {"name": "find", "arguments": '{"q": "lamp", "page": null}'}


@pytest.fixture(params=["objects", "dicts"])
def form(request):
    return (lambda value: value) if request.param == "objects" else (lambda v: v.model_dump())


def outline(trace):
    """Each text, call and result of the normal form, in order."""
    steps = []
    for message in normalize_trace(trace):
        if message["content"]:
            steps.append((message.get("tool_call_id", message["role"]), message["content"]))
        for call in message.get("tool_calls", ()):
            steps.append((call["id"], call["function"]["name"], call["function"]["arguments"]))
    return steps


def test_chat_completions(form):
    calls = [
        {"id": "a", "type": "function", "function": FIND},
        {"id": "b", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}},
    ]
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    history = [
        chat.ChatCompletionDeveloperMessageParam(role="developer", content="Be brief."),
        chat.ChatCompletionUserMessageParam(
            role="user", content=[{"type": "text", "text": "Lamps?"}, picture]
        ),
        form(chat.ChatCompletionMessage(role="assistant", tool_calls=calls)),
        chat.ChatCompletionToolMessageParam(role="tool", tool_call_id="a", content="two"),
        chat.ChatCompletionToolMessageParam(
            role="tool", tool_call_id="b", content=[{"type": "text", "text": "1"}]
        ),
    ]
    last = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "refusal": "No."}}
    completion = chat.ChatCompletion(
        id="c", object="chat.completion", created=0, model="m", choices=[last]
    )
    assert outline(snapshot_trace(history, form(completion))) == [
        ("developer", "Be brief."),
        ("user", "Lamps?"),
        ("a", "find", {"q": "lamp"}),
        ("b", "sql", {"input": "SELECT 1"}),
        ("a", "two"),
        ("b", "1"),
        ("assistant", "No."),
    ]


def test_legacy_function_call(form):
    history = [
        form(chat.ChatCompletionMessage(role="assistant", function_call=FIND)),
        chat.ChatCompletionFunctionMessageParam(role="function", name="find", content="two"),
    ]
    assert outline(snapshot_trace(history)) == [("find", "find", {"q": "lamp"}), ("find", "two")]


def test_responses(form):
    answer = responses.ResponseOutputMessage(
        id="m",
        type="message",
        role="assistant",
        status="completed",
        content=[{"type": "output_text", "text": "Two.", "annotations": []}],
    )
    hosted = ITEM_TYPES["mcp_call"](
        id="h", type="mcp_call", server_label="s", name="ls", arguments="{}", output="a.txt"
    )
    response = responses.Response.model_construct(object="response", output=[hosted, answer])
    picture = {"type": "input_image", "file_id": "f", "detail": "auto"}
    history = [
        responses.EasyInputMessageParam(
            role="user", content=[{"type": "input_text", "text": "Lamps?"}, picture]
        ),
        form(responses.response_input_item.ItemReference(id="earlier")),
        form(responses.ResponseReasoningItem(id="r", type="reasoning", summary=[])),
        form(responses.ResponseFunctionToolCall(id="i", call_id="a", type="function_call", **FIND)),
        form(
            responses.response_input_item.FunctionCallOutput(
                type="function_call_output", call_id="a", output="two"
            )
        ),
    ]
    assert outline(snapshot_trace(history, form(response))) == [
        ("user", "Lamps?"),
        ("a", "find", {"q": "lamp"}),
        ("a", "two"),
        ("h", "ls", {}),
        ("h", "a.txt"),
        ("assistant", "Two."),
    ]
    assert serialize_blocks([form(answer)]) == {"role": "assistant", "content": "Two."}


def test_built_in_tool_is_named_by_its_type(form):
    action = {"type": "exec", "command": ["ls"], "env": {}}
    item = ITEM_TYPES["local_shell_call"](
        id="i", call_id="c", type="local_shell_call", status="completed", action=action
    )
    [(call_id, name, arguments)] = outline([form(item)])
    assert (call_id, name, arguments["action"]["command"]) == ("c", "local_shell", ["ls"])


@pytest.mark.parametrize("kind", [kind for kind in ITEM_TYPES if kind.endswith("_call")])
def test_no_kind_of_call_is_dropped(kind, form):
    item = ITEM_TYPES[kind].model_construct(type=kind, id="c")
    assert [step[0] for step in outline(snapshot_trace([], [form(item)]))] == ["c"]
