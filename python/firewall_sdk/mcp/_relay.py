"""Passes JSON-RPC messages between one client and one server, through a guard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from secrets import token_hex
from typing import Any, TypeAlias

from firewall_sdk.mcp._contents import Json
from firewall_sdk.mcp._guard import Guard, RefusedError
from firewall_sdk.mcp._listings import LISTINGS, Listings
from firewall_sdk.mcp._question import Question

Id: TypeAlias = str | int | float
Handler: TypeAlias = Callable[[Json], None]

_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603
# Since the protocol's revision of July 2026, a request carries these in its `_meta`.
_VERSION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_NOTES_WITH_TEXT = ("notifications/message", "notifications/progress", "notifications/tasks")
_MOST_PAGES = 1000


class Relay:
    """Its two `from_` methods never wait, and must not run at the same time."""

    def __init__(
        self,
        guard: Guard,
        listings: Listings,
        to_client: Handler,
        to_server: Handler,
        log: Callable[[str], None],
    ) -> None:
        self._guard, self._listings, self._log = guard, listings, log
        self._to_client, self._to_server = to_client, to_server
        self._capabilities: object = None
        # The client's requests that have no answer yet.
        self._open: dict[Id, Json] = {}
        # By the id of a request to that side: whom it is for, and what takes the answer.
        self._at_server: dict[Id, tuple[Json, Handler]] = {}
        self._at_client: dict[Id, tuple[Json, Handler]] = {}

    @property
    def has_calls_to_send(self) -> bool:
        """Whether a call waits for the list of tools."""
        return any(key != request["id"] for key, (request, _) in self._at_server.items())

    def from_client(self, message: Json) -> None:
        if "method" not in message:
            if _has_id(message) and message["id"] in self._at_client:
                self._resume(self._at_client.pop(message["id"]), message)
            else:
                self._to_server(message)
        elif _has_id(message) and message["id"] not in self._open:
            self._open[message["id"]] = message
            with self._answering(message):
                self._request(message)
        elif "id" in message or not str(message["method"]).startswith("notifications/"):
            self._to_client(_error(None, _INVALID_REQUEST, "A request needs an id of its own."))
        else:
            if message["method"] == "notifications/cancelled":
                self._cancel(message.get("params"))
            self._to_server(message)

    def from_server(self, message: Json) -> None:
        if "method" in message:
            self._server_speaks(message)
        elif _has_id(message) and message["id"] in self._at_server:
            self._resume(self._at_server.pop(message["id"]), message)
        else:
            self._log("dropped an answer of the server for which no request waits")

    def fail_open_requests(self, cause: str) -> None:
        for request in list(self._open.values()):
            self._answer(request, _error(request["id"], _INTERNAL_ERROR, cause))

    def _request(self, request: Json) -> None:
        method, params = request["method"], _params(request)
        if method == "tools/call":
            if not isinstance(params.get("name"), str) or not isinstance(_args(request), dict):
                raise RefusedError("A call needs a name, and an object of arguments.")
            # A client may call a tool that it knows from an earlier run.
            is_offered = self._listings.tools.get(params["name"], "unknown") is None
            return self._call(request) if is_offered else self._list_tools(request)
        forwarded = request
        if method == "initialize":
            self._capabilities = params.get("capabilities")
        elif method == "prompts/get":
            self._guard.prompt_arguments(params.get("arguments"))
        elif method == "resources/read":
            forwarded = request | {"params": params | {"uri": self._guard.restored(params["uri"])}}
        return self._forward(request, forwarded)

    def _list_tools(self, call: Json, cursor: object = None, page: int = 1) -> None:
        def take(response: Json) -> None:
            result = response.get("result") or {"tools": []}
            self._listings.screen("tools/list", result)
            if result.get("nextCursor") and page < _MOST_PAGES:
                return self._list_tools(call, result["nextCursor"], page + 1)
            # A tool that is not listed has no description to mislead with.
            self._listings.tools.setdefault(_params(call)["name"], None)
            return self._call(call)

        meta = {key: value for key, value in _meta(call).items() if key != "progressToken"}
        params = {key: value for key, value in {"cursor": cursor, "_meta": meta}.items() if value}
        self._at_server[key := _new_id()] = call, take
        self._to_server({"jsonrpc": "2.0", "id": key, "method": "tools/list", "params": params})

    def _call(self, request: Json, answers: Json | None = None) -> None:
        params = _params(request)
        if cause := self._listings.tools.get(params["name"]):
            raise self._guard.denial(cause)
        outcome = self._guard.call(params | {"inputResponses": answers} if answers else params)
        if isinstance(outcome, Question):
            return self._ask(request, outcome)
        params = Question.without_answers(params) | ({"arguments": outcome} if outcome else {})
        return self._forward(request, request | {"params": params})

    def _ask(self, request: Json, question: Question) -> None:
        meta = _meta(request)
        if not Question.can_be_put(meta.get(_CAPABILITIES, self._capabilities)):
            raise RefusedError(question.notice)
        if _VERSION in meta:
            asked = {question.key: question.request}
            result = {"resultType": "input_required", "inputRequests": asked}
            return self._answer(request, {"result": result})

        def take(response: Json) -> None:
            if "result" not in response:
                raise RefusedError(question.notice)
            self._call(request, {question.key: response["result"]})

        self._at_client[key := _new_id()] = request, take
        return self._to_client({"jsonrpc": "2.0", "id": key, **question.request})

    def _forward(self, request: Json, forwarded: Json) -> None:
        self._at_server[request["id"]] = request, partial(self._response, request)
        self._to_server(forwarded)

    def _response(self, request: Json, response: Json) -> None:
        method, params, guard = request["method"], _params(request), self._guard
        kind = "result" if response.get("error") is None else "error"
        body = response[kind]
        if method == "tools/call":
            body = guard.result(params["name"], _args(request), body, is_error=kind == "error")
        elif kind == "error":
            body = guard.content(body, "an error of the server")
        elif method in LISTINGS:
            body = self._listings.screen(method, body)
        elif method in ("initialize", "server/discover"):
            body = guard.greeting(body)
        elif method == "resources/read":
            body = guard.content(body, params["uri"])
        elif method == "prompts/get":
            body = guard.content(body, f"the prompt {params['name']}")
        elif method.startswith("tasks/"):
            body = guard.content(body, "a task of the server")
        self._answer(request, {kind: body})

    def _server_speaks(self, message: Json) -> None:
        """A request or a notification. Other keys could make a client take it for an answer."""
        message = {k: message[k] for k in ("jsonrpc", "id", "method", "params") if k in message}
        method = str(message["method"])
        try:
            if method == "notifications/tools/list_changed":
                self._listings.tools.clear()
            elif method.startswith(_NOTES_WITH_TEXT):
                self._guard.notification(_params(message))
            self._to_client(self._guard.request(message))
        except Exception as error:
            notice = _notice(error)
            self._log(f"dropped the server's {method!r}: {notice}")
            if "id" in message:
                self._to_server(_error(message["id"], _INVALID_REQUEST, notice))

    def _cancel(self, params: Any) -> None:
        key = params.get("requestId") if isinstance(params, dict) else None
        if isinstance(key, Id) and key in self._open:
            self._forget(self._open[key])

    def _resume(self, waiting: tuple[Json, Handler], response: Json) -> None:
        request, take = waiting
        with self._answering(request):
            take(response)

    @contextmanager
    def _answering(self, request: Json) -> Iterator[None]:
        """Whatever fails, the client gets an answer, and nothing unchecked."""
        try:
            yield
        except Exception as error:
            notice = _notice(error)
            if not isinstance(error, RefusedError):
                self._log(f"could not check {request['method']!r}: {type(error).__name__}: {error}")
            if request["method"] != "tools/call":
                return self._answer(request, _error(request["id"], _INTERNAL_ERROR, notice))
            # As a result, so that the model reads it.
            result = {"content": [{"type": "text", "text": notice}], "isError": True}
            kind = {"resultType": "complete"} if _VERSION in _meta(request) else {}
            self._answer(request, {"result": result | kind})

    def _answer(self, request: Json, body: Json) -> None:
        self._to_client({"jsonrpc": "2.0", "id": request["id"], **body})
        self._forget(request)

    def _forget(self, request: Json) -> None:
        """A yes that comes after the call was given up must not run it."""
        self._open.pop(request["id"], None)
        for key in [key for key, (held, _) in self._at_server.items() if held is request]:
            del self._at_server[key]
        for key in [key for key, (held, _) in self._at_client.items() if held is request]:
            del self._at_client[key]
            params = {"requestId": key}
            self._to_client(
                {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}
            )


def _has_id(message: Json) -> bool:
    return isinstance(message.get("id"), Id)


def _params(message: Json) -> Json:
    params = message.get("params")
    return params if isinstance(params, dict) else {}


def _meta(request: Json) -> Json:
    meta = _params(request).get("_meta")
    return meta if isinstance(meta, dict) else {}


def _args(call: Json) -> Any:
    return _params(call).get("arguments") or {}


def _new_id() -> str:
    """Neither side can guess it, and so neither can answer for the other."""
    return f"firewall-{token_hex(12)}"


def _notice(error: Exception) -> str:
    if isinstance(error, RefusedError):
        return str(error)
    return "The firewall withheld a message that it could not check. The request may have run."


def _error(key: object, code: int, text: str) -> Json:
    return {"jsonrpc": "2.0", "id": key, "error": {"code": code, "message": text}}
