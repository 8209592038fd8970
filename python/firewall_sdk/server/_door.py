"""What every request for a verdict goes through: the token, the limits, and errors."""

import asyncio
import hmac
import logging
import traceback
from collections.abc import Callable
from hashlib import sha256
from time import perf_counter
from typing import Any

from fastapi import Request, Response
from pydantic import TypeAdapter

from firewall_sdk.server._bodies import answer, parse, read_body
from firewall_sdk.server._metrics import Metrics
from firewall_sdk.server._refusal import Refusal

_log = logging.getLogger("firewall_sdk.server")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Door:
    def __init__(
        self, token: str | None, metrics: Metrics, max_body_bytes: int, max_requests: int
    ) -> None:
        # Digests have one length, so that not even the token's length shows in the timing.
        self._digest = None if token is None else sha256(token.encode()).digest()
        self._metrics = metrics
        self._max_body_bytes, self._max_requests = max_body_bytes, max_requests
        self._in_flight = 0
        metrics.in_flight.set_function(lambda: self._in_flight)

    def require_token(self, request: Request) -> None:
        if self._digest is None:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            # LiteLLM sends its `api_key` so.
            token = request.headers.get("x-api-key", "")
        if not hmac.compare_digest(sha256(token.strip().encode("latin-1")).digest(), self._digest):
            raise Refusal(401, "the token is missing or wrong: send 'Authorization: Bearer TOKEN'")

    async def admit(
        self,
        route: str,
        shape: TypeAdapter[Any],
        judge: Callable[[Any], object],
        quick_bytes: int,
        request: Request,
    ) -> Response:
        """A body of under `quick_bytes` is judged in less time than a thread takes to wake."""

        def respond(body: bytes) -> Response:
            return answer(judge(parse(body, shape)))

        started = perf_counter()
        self._in_flight += 1
        try:
            self.require_token(request)
            if self._in_flight > self._max_requests:
                raise Refusal(503, f"{self._max_requests} requests are waiting already; try again")
            body = await read_body(request, self._max_body_bytes)
            is_quick = len(body) < quick_bytes
            response = respond(body) if is_quick else await asyncio.to_thread(respond, body)
        except Refusal as refusal:
            response = refuse(refusal)
        except Exception as error:
            # Without its message, which may quote the request.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("%s raised %s:\n%s", route, type(error).__name__, frames)
            response = refuse(Refusal(500, "the service failed, so there is no verdict"))
        finally:
            self._in_flight -= 1
        self._metrics.time(route, response.status_code, perf_counter() - started)
        return response


def refuse(refusal: Refusal) -> Response:
    return answer({"detail": refusal.detail}, refusal.status, _HEADERS.get(refusal.status))
