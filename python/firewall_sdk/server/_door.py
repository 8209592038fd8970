"""What every request for a verdict goes through: the token, the limits, and errors."""

import asyncio
import hmac
import logging
import traceback
from collections.abc import Callable
from hashlib import sha256
from time import perf_counter
from typing import Any, NamedTuple

from fastapi import Response
from pydantic import TypeAdapter
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from firewall_sdk.server._bodies import answer, parse, read_body
from firewall_sdk.server._metrics import Metrics
from firewall_sdk.server._refusal import Refusal

_log = logging.getLogger("firewall_sdk.server")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Route(NamedTuple):
    shape: TypeAdapter[Any]
    judge: Callable[[Any], object]
    # A shorter body is judged on the event loop, as a thread would only add to its time.
    quick_bytes: int

    def respond(self, body: bytes) -> Response:
        return answer(self.judge(parse(body, self.shape)))


class Door:
    def __init__(
        self, token: str | None, metrics: Metrics, max_body_bytes: int, max_requests: int
    ) -> None:
        self.routes: dict[str, Route] = {}
        # Digests have one length, so that not even the token's length shows in the timing.
        self._digest = None if token is None else sha256(token.encode()).digest()
        self._metrics = metrics
        self._max_body_bytes, self._max_requests = max_body_bytes, max_requests
        self._in_flight = 0
        metrics.in_flight.set_function(lambda: self._in_flight)

    def before(self, app: ASGIApp) -> ASGIApp:
        """A middleware that answers `routes` itself: FastAPI's routing costs more than a check."""

        async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
            if scope.get("method") == "POST" and scope["path"] in self.routes:
                response = await self._admit(scope, receive)
                await response(scope, receive, send)
            else:
                await app(scope, receive, send)

        return middleware

    def require_token(self, scope: Scope) -> None:
        if self._digest is None:
            return
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            # LiteLLM sends its `api_key` so.
            token = headers.get("x-api-key", "")
        if not hmac.compare_digest(sha256(token.strip().encode("latin-1")).digest(), self._digest):
            raise Refusal(401, "the token is missing or wrong: send 'Authorization: Bearer TOKEN'")

    async def _admit(self, scope: Scope, receive: Receive) -> Response:
        started, path = perf_counter(), scope["path"]
        route = self.routes[path]
        self._in_flight += 1
        try:
            self.require_token(scope)
            if self._in_flight > self._max_requests:
                raise Refusal(503, f"{self._max_requests} requests are waiting already; try again")
            body = await read_body(scope, receive, self._max_body_bytes)
            if len(body) < route.quick_bytes:
                response = route.respond(body)
            else:
                response = await asyncio.to_thread(route.respond, body)
        except Refusal as refusal:
            response = refuse(refusal)
        except Exception as error:
            # Without its message, which may quote the request.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("%s raised %s:\n%s", path, type(error).__name__, frames)
            response = refuse(Refusal(500, "the service failed, so there is no verdict"))
        finally:
            self._in_flight -= 1
        self._metrics.time(path, response.status_code, perf_counter() - started)
        return response


def refuse(refusal: Refusal) -> Response:
    return answer({"detail": refusal.detail}, refusal.status, _HEADERS.get(refusal.status))
