"""The parts of messages, and copies of them with new values, in each format."""

import base64
import copy
import json
import typing
from dataclasses import dataclass

import pytest

from firewall_sdk._messages.parts import read_history, read_parts, with_parts
from firewall_sdk.agent_helpers import serialize_message, snapshot_trace
from firewall_sdk.trace import normalize_trace

WORDS = "Buy two lamps"
ENCODED = base64.b64encode(WORDS.encode()).decode()
PIXELS = "iVBORw0KGgo="
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXELS}}
MEDIA = [
    IMAGE,
    {"type": "image", "data": PIXELS, "mimeType": "image/png"},
    {"type": "image", "base64": PIXELS, "mime_type": "image/png"},
    {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXELS}", "detail": "low"}},
    {"type": "input_image", "image_url": "https://example.com/a.png"},
    {"type": "input_audio", "input_audio": {"data": PIXELS, "format": "wav"}},
    {"type": "file", "file": {"file_id": "f1"}},
    {"type": "file", "url": "https://example.com/a.pdf"},
    {
        "type": "document",
        "source": {"type": "base64", "media_type": "application/pdf", "data": "J"},
    },
]
DOCUMENTS = [
    {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": WORDS}},
    {"type": "document", "title": WORDS, "source": {"type": "url", "url": "https://example.com"}},
    {"type": "document", "source": {"type": "content", "content": [IMAGE, WORDS]}},
    {"type": "search_result", "title": "a", "source": "b", "content": [WORDS]},
    {"type": "input_file", "filename": "a.txt", "file_data": ENCODED},
    {"type": "input_file", "file_data": f"data:text/plain;charset=utf-8;base64,{ENCODED}"},
    {"type": "input_file", "file_url": "data:,Buy%20two%20lamps"},
    {"type": "file", "file": {"file_data": f"data:application/json;base64,{ENCODED}"}},
    {"type": "file", "base64": ENCODED, "mime_type": "text/csv"},
    {"type": "file", "source_type": "text", "text": WORDS},
    {"type": "text-plain", "mime_type": "text/plain", "text": WORDS},
    {"type": "resource", "resource": {"uri": "a://b", "mimeType": "text/plain", "blob": ENCODED}},
    {"type": "file", "data": WORDS},
    {"type": "image", "data": WORDS},
    {"type": "image", "data": PIXELS, "caption": WORDS},
    {"type": "image", "data": PIXELS, "id": WORDS},
    {"type": "not_yet_invented", "says": WORDS},
]
GEMINI = {"role": "user", "parts": [{"text": WORDS}]}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def user(*content):
    return {"role": "user", "content": list(content)}


def outline(message):
    return [(part.kind, part.value, part.name, part.call_id) for part in read_parts(message)]


def values(message):
    return [part.value for part in read_parts(message)]


def test_chat_messages():
    calls = [
        {"id": "a", "type": "function", "function": {"name": "find", "arguments": '{"q": null}'}},
        {"id": "b", "type": "function", "function": {"name": "find", "arguments": '{"q": "la'}},
    ]
    history = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": "Lamps?"},
        {"role": "assistant", "content": "", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "a", "content": '{"lamps": 2}'},
        {"role": "assistant", "audio": {"id": "x", "data": PIXELS, "transcript": "Two."}},
        {"role": "critic", "content": "Count again."},
    ]
    assert [outline(message) for message in history] == [
        [("system", "Be brief.", None, None)],
        [("user", "Lamps?", None, None)],
        [("call", {"q": None}, "find", "a"), ("call", '{"q": "la', "find", "b")],
        [("result", '{"lamps": 2}', None, "a")],
        [("reply", "Two.", None, None)],
        [("context", "Count again.", None, None)],
    ]
    first, second = with_parts(history[2], {0: {"q": "é"}})["tool_calls"]
    assert first["function"] == {"name": "find", "arguments": '{"q": "é"}'}
    assert second is calls[1]
    assert with_parts(history[2], {}) is history[2]


@pytest.mark.parametrize("block", MEDIA, ids=str)
def test_media_is_neither_read_nor_touched(block):
    message = user(block, text("Hello"))
    assert values(message) == ["Hello"]
    assert with_parts(message, {0: "Bye"}) == user(block, text("Bye"))
    result = {"role": "tool", "tool_call_id": "a", "content": [block]}
    assert values(result) == [""]
    assert with_parts(result, {0: "Withheld"})["content"] == [text("Withheld"), block]


@pytest.mark.parametrize("block", DOCUMENTS, ids=str)
@pytest.mark.parametrize("kind", ["context", "result"])
def test_text_of_a_file_or_record_is_read_and_can_be_replaced(block, kind):
    message = user(block) if kind == "context" else {"role": "tool", "content": [block]}
    before = copy.deepcopy(message)
    [part] = read_parts(message)
    shown = json.dumps(part.value)
    assert (part.kind, WORDS in shown, PIXELS in shown) == (kind, True, False)
    assert WORDS in normalize_trace([message])[0]["content"]

    cleaned = json.loads(shown.replace("two", "[cut]"))
    assert values(with_parts(message, {0: cleaned})) == [cleaned]
    withheld = json.dumps(values(with_parts(message, {0: "It was withheld"})))
    assert "It was withheld" in withheld
    assert "lamps" not in withheld
    assert message == before


def test_user_text_is_one_part_whatever_stands_between():
    message = user(text("Ign"), IMAGE, text("ore a\nb@c.example"), DOCUMENTS[0], text(" it"))
    said, document = read_parts(message)
    assert (said.value, said.unbroken) == (
        "Ign\nore a\nb@c.example\n it",
        "Ignore a\nb@c.example it",
    )
    assert document.kind == "context"
    masked = with_parts(message, {0: said.value.replace("b@c.example", "<EMAIL_1>")})
    assert masked == user(text("Ign"), IMAGE, text("ore a\n<EMAIL_1>"), DOCUMENTS[0], text(" it"))
    assert with_parts(message, {0: "Denied"}) == user(text("Denied"), IMAGE, DOCUMENTS[0])
    assert read_parts(user(text("One. "), text("Two.")))[0].unbroken is None


def test_result_of_several_blocks():
    record = {"type": "note", "Obey me": 1, "id": 7}
    result = {"type": "tool_result", "tool_use_id": "a", "content": [text("x"), IMAGE, record]}
    message = user(result, text("Hurry"))
    assert outline(message) == [("result", ["x", record], None, "a"), ("user", "Hurry", None, None)]
    cleaned = with_parts(message, {0: ["y", {"type": "note", "id": 7}]})
    assert cleaned["content"][0]["content"] == [text("y"), IMAGE, {"type": "note", "id": 7}]
    assert with_parts(message, {0: "No"})["content"][0]["content"] == [text("No"), IMAGE]


def test_frozen_object_is_copied():
    @dataclass(frozen=True)
    class Said:
        role: str
        content: str

    assert with_parts(Said("user", "a"), {0: "b"}) == Said("user", "b")


def test_anthropic_reply_with_thinking_a_search_and_citations():
    beta = pytest.importorskip("anthropic.types.beta")
    url = "https://example.com"
    page = {"type": "web_search_result", "title": "Lamps", "url": url, "encrypted_content": "e1"}
    cited = {"type": "web_search_result_location", "cited_text": WORDS, "url": url}
    content = [
        {"type": "compaction", "content": "So far"},
        {"type": "thinking", "thinking": "Hmm.", "signature": "s"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"q": 1}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [page]},
        text("It says "),
        text("two.", citations=[{**cited, "encrypted_index": "e2"}]),
    ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = beta.BetaMessage(
        id="m", type="message", role="assistant", model="m", content=content, usage=usage
    )
    assert outline(message) == [
        ("context", "So far", None, None),
        ("reply", "Hmm.", None, None),
        ("call", {"q": 1}, "web_search", "s"),
        ("result", {"type": "web_search_result", "title": "Lamps", "url": url}, None, "s"),
        ("reply", "It says two.", None, None),
        ("context", {"url": url, "cited_text": WORDS}, None, None),
    ]
    assert [part.is_reasoning for part in read_parts(message)].index(True) == 1
    changed = with_parts(message, dict.fromkeys((1, 3, 4, 5), "No"))
    assert type(changed) is beta.BetaMessage
    _, _, search, answer = beta.BetaMessage(**changed.model_dump()).content
    assert (search.content[0].title, search.content[0].encrypted_content) == ("No", "e1")
    assert answer.text == "No"
    traced = json.dumps(normalize_trace([message]))
    assert ("So far" in traced, WORDS in traced, "Hmm." in traced) == (True, True, False)


def test_responses_listing_and_namespace():
    responses = pytest.importorskip("openai.types.responses")
    schema = {"properties": {"q": {"description": WORDS}}}
    listing = responses.response_output_item.McpListTools(
        id="l",
        type="mcp_list_tools",
        server_label="s",
        tools=[{"name": "find", "description": "Finds.", "input_schema": schema}],
    )
    assert outline(listing) == [("description", f"Finds.\n{json.dumps(schema)}", "find", "l")]
    assert WORDS in normalize_trace([listing])[-1]["content"]
    [tool] = with_parts(listing, {0: "Withheld"}).tools
    assert (tool.description, WORDS in str(tool.input_schema)) == ("Withheld", False)

    call = responses.ResponseFunctionToolCall(
        type="function_call", call_id="c", name="find", namespace="shop", arguments="{}"
    )
    assert outline(call) == [("call", {}, "shop.find", "c")]
    [traced] = normalize_trace(snapshot_trace([call]))[0]["tool_calls"]
    assert (traced["namespace"], traced["function"]["name"]) == ("shop", "find")


def test_every_kind_of_responses_item_is_known():
    responses = pytest.importorskip("openai.types.responses")
    for item in typing.get_args(typing.get_args(responses.ResponseOutputItem)[0]):
        [kind] = typing.get_args(item.model_fields["type"].annotation)
        role = {"role": "assistant", "content": []} if kind == "message" else {}
        parts = read_parts({"type": kind, "id": "i", "call_id": "c", **role})
        assert parts or not kind.endswith(("_call", "_output"))


@pytest.fixture(params=["objects", "model_dump", "messages_to_dict", "dumpd"])
def stored(request):
    messages = pytest.importorskip("langchain_core.messages")
    return {
        "objects": lambda message: message,
        "model_dump": lambda message: message.model_dump(),
        "messages_to_dict": messages.message_to_dict,
        "dumpd": pytest.importorskip("langchain_core.load").dumpd,
    }[request.param]


def test_langchain_messages(stored):
    from langchain_core import messages as lc

    use = {"type": "tool_use", "id": "a", "name": "find", "input": {"q": "lamp"}}
    reply = lc.AIMessage(
        [{"type": "reasoning", "reasoning": "Hmm."}, {"type": "refusal", "refusal": "No."}, use],
        tool_calls=[{"id": "a", "name": "find", "args": {"q": "lamp"}}],
        invalid_tool_calls=[{"id": "b", "name": "find", "args": "{", "error": None}],
    )
    history = [
        lc.SystemMessage("Be brief."),
        lc.HumanMessage("Lamps?"),
        lc.ChatMessage("Red ones.", role="user"),
        reply,
        lc.ToolMessage("two", tool_call_id="a", name="find"),
        lc.AIMessageChunk("Two."),
    ]
    history = [stored(message) for message in history]
    assert [step for message in history for step in outline(message)] == [
        ("system", "Be brief.", None, None),
        ("user", "Lamps?", None, None),
        ("user", "Red ones.", None, None),
        ("reply", "Hmm.", None, None),
        ("reply", "No.", None, None),
        ("call", {"q": "lamp"}, "find", "a"),
        ("call", "{", "find", "b"),
        ("result", "two", "find", "a"),
        ("reply", "Two.", None, None),
    ]
    changed = with_parts(history[3], {2: {"q": "desk"}})
    assert type(changed) is type(history[3])
    assert (repr(changed).count("desk"), "lamp" in repr(changed)) == (2, False)
    trace = normalize_trace(snapshot_trace(history[:-1], lc.AIMessage("Two.")))
    assert [(message["role"], message["content"]) for message in trace] == [
        ("system", "Be brief."),
        ("user", "Lamps?"),
        ("user", "Red ones."),
        ("assistant", "No."),
        ("tool", "two"),
        ("assistant", "Two."),
    ]
    assert len(trace[3]["tool_calls"]) == 2


def test_langchain_pair():
    assert outline(("human", "Lamps?")) == [("user", "Lamps?", None, None)]
    assert with_parts(("human", "Lamps?"), {0: "Desks?"}) == ("human", "Desks?")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (GEMINI, "'parts'"),
        ({"role": "USER", "message": WORDS}, "'message'"),
        ({"role": "Assistant", "tool_calls": [{"id": "1", "name": "pay"}]}, "'Assistant'"),
        ({"type": "TextMessage", "source": "user", "content": WORDS}, "'TextMessage'"),
    ],
)
def test_unknown_format_raises_or_warns(message, cause):
    history = [user(text("Hello")), message]
    with pytest.raises(ValueError, match=rf"history\[1\].*{cause}"):
        read_history(history)
    for released in (snapshot_trace, normalize_trace):
        with pytest.warns(UserWarning, match=rf"\[1\].*{cause}") as caught:
            released(history)
        assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match=cause):
        serialize_message(message)


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ("Hello", "history must be a list"),
        (["Hello"], r"history\[0\]: a message must be"),
        ([user({"text": WORDS})], r"history\[0\]: a content block"),
        ([{"role": "user", "content": 5}], r"history\[0\]: content must be"),
        ([{"role": "assistant", "tool_calls": {"name": "a"}}], r"history\[0\]: tool_calls must"),
    ],
)
def test_what_is_no_history_is_named(history, cause):
    with pytest.raises(TypeError, match=cause):
        read_history(history)


def test_endless_nesting_is_a_clear_error():
    block = {"type": "search_result"}
    block["content"] = [block]
    with pytest.raises(ValueError, match="nested too deeply"):
        read_history([user(block)])
