"""Traces from the `anthropic` package's own types, and from their dicts."""

import json

import pytest

from firewall_sdk.agent_helpers import serialize_blocks, snapshot_trace
from firewall_sdk.trace import normalize_trace

types = pytest.importorskip("anthropic.types")
beta = pytest.importorskip("anthropic.types.beta")

IMAGE = types.ImageBlockParam(
    type="image", source={"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}
)


def text(words):
    return types.TextBlock(type="text", text=words)


def message(*content):
    usage = types.Usage(input_tokens=1, output_tokens=1)
    return types.Message(
        id="m", type="message", role="assistant", model="m", content=list(content), usage=usage
    )


def function(call_id, name, **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


@pytest.fixture(params=["objects", "dicts"])
def form(request):
    return (lambda value: value) if request.param == "objects" else (lambda v: v.model_dump())


def test_conversation_with_thinking_images_and_parallel_calls(form):
    reply = message(
        types.ThinkingBlock(type="thinking", thinking="Hmm.", signature="s"),
        types.RedactedThinkingBlock(type="redacted_thinking", data="xyz"),
        text("Checking."),
        types.ToolUseBlock(type="tool_use", id="a", name="find", input={"q": "lamp", "n": None}),
        types.ToolUseBlock(type="tool_use", id="b", name="clock", input={}),
    )
    listed = [{"type": "text", "text": "one"}, IMAGE, {"type": "text", "text": "two"}]
    results = [
        types.ToolResultBlockParam(type="tool_result", tool_use_id="a", content=listed),
        types.ToolResultBlockParam(type="tool_result", tool_use_id="b", is_error=True),
        form(text("And hurry.")),
    ]
    history = [
        {"role": "user", "content": [IMAGE, form(text("What is this?"))]},
        {"role": "assistant", "content": [form(block) for block in reply.content]},
        {"role": "user", "content": results},
    ]
    snapshot = snapshot_trace(history, form(message(text("A lamp."))))
    assert json.loads(json.dumps(snapshot)) == snapshot
    assert snapshot_trace([form(reply)]) == [snapshot[1]]
    assert normalize_trace(snapshot) == [
        {"role": "user", "content": "What is this?"},
        {
            "role": "assistant",
            "content": "Checking.",
            "tool_calls": [function("a", "find", q="lamp"), function("b", "clock")],
        },
        {"role": "tool", "tool_call_id": "a", "content": "one\ntwo"},
        {"role": "tool", "tool_call_id": "b", "content": ""},
        {"role": "user", "content": "And hurry."},
        {"role": "assistant", "content": "A lamp."},
    ]


def test_server_tool_comes_before_the_text_that_drew_on_it(form):
    page = types.WebSearchResultBlock(
        type="web_search_result", title="Lamps", url="https://example.com", encrypted_content="e"
    )
    reply = message(
        types.ServerToolUseBlock(type="server_tool_use", id="s", name="web_search", input={"q": 1}),
        types.WebSearchToolResultBlock(
            type="web_search_tool_result", tool_use_id="s", content=[page]
        ),
        text("Found one."),
    )
    call, result, answer = normalize_trace(snapshot_trace([], form(reply)))
    assert call["tool_calls"] == [function("s", "web_search", q=1)]
    assert (result["role"], result["tool_call_id"]) == ("tool", "s")
    assert "https://example.com" in result["content"]
    assert answer == {"role": "assistant", "content": "Found one."}


def test_mcp_call_and_its_result(form):
    blocks = [
        beta.BetaMCPToolUseBlock(type="mcp_tool_use", id="m", name="ls", server_name="s", input={}),
        beta.BetaMCPToolResultBlock(
            type="mcp_tool_result",
            tool_use_id="m",
            is_error=False,
            content=[beta.BetaTextBlock(type="text", text="a.txt")],
        ),
    ]
    assert normalize_trace([serialize_blocks([form(block) for block in blocks])]) == [
        {"role": "assistant", "content": "", "tool_calls": [function("m", "ls")]},
        {"role": "tool", "tool_call_id": "m", "content": "a.txt"},
    ]


def test_text_of_documents_and_search_results_is_read():
    content = [
        types.DocumentBlockParam(
            type="document",
            title="Notes",
            source={"type": "text", "media_type": "text/plain", "data": "Buy bulbs"},
        ),
        types.DocumentBlockParam(
            type="document", source={"type": "base64", "media_type": "application/pdf", "data": "J"}
        ),
        types.SearchResultBlockParam(
            type="search_result", title="Hit", source="kb", content=[{"type": "text", "text": "x"}]
        ),
    ]
    assert normalize_trace([{"role": "user", "content": content}]) == [
        {"role": "user", "content": "Notes\nBuy bulbs\nHit\nkb\nx"}
    ]
