"""A request that cannot be judged gets a 4xx that names the cause and repeats no secret."""

import json
import socket
from contextlib import closing

import pytest

from tests.server.service import SECRET, user

pytest.importorskip("firewall_sdk.server", exc_type=ImportError)

HELLO = [user("Hello")]


def data(value):
    return b'{"checkpoint": "data", "value": %s}' % value


def nested(depth):
    return data(b"[" * (depth - 1) + b"]" * (depth - 1))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (data(f'"{SECRET}'.encode()), 400, "not JSON: Unterminated string"),
        (data(b'"caf\xe9"'), 400, "not UTF-8"),
        (data(b"NaN"), 400, "number"),
        (data(b"1e999"), 400, "number"),
        (data(b"9" * 5000), 400, "number"),
        (nested(129), 400, "128 levels"),
        (nested(100_000), 400, "128 levels"),
        ([SECRET], 422, "dictionary"),
        ({"value": SECRET}, 422, "checkpoint: should be input,"),
        ({"checkpoint": SECRET, "value": ""}, 422, "checkpoint: should be input,"),
        ({"checkpoint": ["input"], "value": ""}, 422, "checkpoint: should be input,"),
        ({"checkpoint": "input"}, 422, "value: Field required"),
        ({"checkpoint": "input", "value": [SECRET]}, 422, "value: Input should be a valid string"),
        ({"checkpoint": "input", "value": "", "text": SECRET}, 422, "text: Extra"),
        ({"checkpoint": "input", "value": "", SECRET: 1}, 422, "Extra"),
        ({"checkpoint": "input", "value": "", "\ud83d": 1}, 422, "string"),
        ({"checkpoint": "tool_call", "value": {"name": SECRET}}, 422, "args: Field required"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_check(service, body, status, cause):
    detail = service.post("/v1/check", body, status)["detail"]
    assert cause in detail
    assert SECRET[:12] not in detail + service.log


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"messages": []}, 422, "messages: List should have at least 1"),
        ({"messages": HELLO * 10_001}, 422, "at most 10000"),
        ({"messages": [{"speaker": SECRET}]}, 422, "needs a 'role'"),
        ({"messages": HELLO, "protect": [SECRET]}, 422, "protect: Extra"),
        ({"messages": HELLO, "protected": SECRET}, 422, "protected: Input should be a valid list"),
        ({"messages": HELLO, "caller": {"allowed_ids": "A1"}}, 422, "caller.allowed_ids"),
        ({"messages": HELLO, "start": -1}, 422, "start"),
        ({"messages": HELLO, "start": True}, 422, "start"),
        ({"messages": HELLO, "start": 2}, 409, "start: is past the end"),
        ({"messages": [*HELLO, {"type": SECRET * 2}]}, 409, "messages[1]: not an OpenAI"),
        ({"messages": [{"role": "user", SECRET: 1}, *HELLO]}, 409, "messages[0]: not an OpenAI"),
        ({"messages": [user(7)]}, 409, "messages[0]: content"),
        ({"messages": HELLO, "state": {"version": 99}}, 409, "newer release"),
        ({"messages": HELLO, "state": {"version": 1, "vault": SECRET}}, 409, "state is damaged"),
        ({"messages": HELLO, "approve": [SECRET]}, 409, "approve[0]: no ask"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_conversation(service, body, status, cause):
    detail = service.post("/v1/conversation", body, status)["detail"]
    assert cause in detail
    assert SECRET[:12] not in detail + service.log


def damaged(value):
    """Each copy of a structure in which one part is missing, or of another kind."""
    yield from (None, 7, SECRET, [SECRET], {SECRET: [1]})
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: each} for each in damaged(inner))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from ([*value[:at], each, *value[at + 1 :]] for each in damaged(inner))


def test_no_damage_to_a_request_is_a_server_error(service):
    calling = {"type": "tool_use", "id": "t1", "name": "send_email", "input": {"to": "a@x.example"}}
    found = {"type": "tool_result", "tool_use_id": "t0", "content": f"a@x.example has {SECRET}"}
    function = {"name": "read", "arguments": "{}"}
    messages = [
        {"role": "assistant", "tool_calls": [{"id": "t0", "function": function}]},
        user([found, {"type": "text", "text": "Well?"}]),
        {"role": "assistant", "content": [calling]},
    ]
    asked = service.post("/v1/conversation", {"messages": messages})
    request = {"messages": messages, "state": asked["state"], "protected": ["Bluebird7"]}
    request |= {"approve": [asked["decisions"][0]["id"]], "caller": {"allowed_ids": ["A1"]}}
    statuses = set()
    for body in damaged(request):
        status, text = service.send("POST", "/v1/conversation", json.dumps(body))
        assert status == 200 or (status < 500 and SECRET[:12] not in text), (body, service.log)
        statuses.add(status)
    assert statuses == {200, 409, 422}


def test_the_deepest_body_that_is_allowed(service):
    assert service.post("/v1/check", nested(128))["action"] == "allow"


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_body_past_the_limit_is_refused_before_its_end(service, is_announced):
    with closing(service.connect()) as connection:
        connection.putrequest("POST", "/v1/check")
        if is_announced:
            connection.putheader("Content-Length", (8 << 20) + 1)
            connection.endheaders()
        else:
            connection.putheader("Transfer-Encoding", "chunked")
            connection.endheaders()
            connection.send(b"800001\r\n" + b" " * 0x800001 + b"\r\n")
        response = connection.getresponse()
        assert (response.status, b"8,388,608 bytes" in response.read()) == (413, True)


def test_a_client_that_sends_all_of_a_large_body_still_hears_why(service):
    assert "larger" in service.post("/v1/check", b" " * (20 << 20), 413)["detail"]


def test_headers_that_never_end_are_cut_off(service):
    with socket.create_connection(("127.0.0.1", service.port), timeout=60) as connection:
        connection.sendall(b"POST /v1/check HTTP/1.1\r\nNote: ".ljust((64 << 10) + 1, b"a"))
        assert b"headers are larger" in connection.makefile("rb").read()
