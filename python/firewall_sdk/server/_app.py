"""The routes, and their OpenAPI document."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter
from starlette.types import ASGIApp

from firewall_sdk import Decision, Firewall, __version__
from firewall_sdk.server import _limits, _shapes
from firewall_sdk.server._bodies import answer
from firewall_sdk.server._checks import Checks
from firewall_sdk.server._door import Door, Route, refuse
from firewall_sdk.server._litellm import Guardrail
from firewall_sdk.server._metrics import Metrics
from firewall_sdk.server._refusal import Refusal

_QUICK_BYTES = 16 << 10
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": _shapes.Problem, "description": description}
    for status, description in {
        400: "The body is not JSON, or is nested too deeply.",
        401: "The token is missing or wrong.",
        408: "The body came too slowly.",
        409: "The shape is right, but a message, the state or an approval cannot be used.",
        413: "The body is too large.",
        422: "The body has a wrong shape.",
        500: "The service failed. Treat it as a deny.",
        503: "The service is full.",
    }.items()
}


def create_app(
    firewall: Firewall,
    token: str | None = None,
    max_body_bytes: int = _limits.BODY_BYTES,
    max_requests: int = _limits.REQUESTS,
) -> ASGIApp:
    # FastAPI's pages for people load their scripts from another host.
    app = FastAPI(title="firewall-sdk", version=__version__, docs_url=None, redoc_url=None)
    config, metrics = firewall.describe_config(), Metrics()
    has_models = bool(config["semantic"] or config["agent_intents"])
    if has_models and not config["fail_closed"]:
        config["fail_closed"] = True
        firewall = Firewall(**config)
    door, checks = Door(token, metrics, max_body_bytes, max_requests), Checks(firewall, metrics)
    bearer = [Depends(HTTPBearer(auto_error=False))] if token else []

    def post(
        path: str,
        summary: str,
        takes: Any,
        answers: Any,
        judge: Callable[[Any], object],
        quick: int,
    ) -> None:
        door.routes[path] = Route(TypeAdapter(takes), judge, quick)

        async def described(body: Annotated[takes, Body()]) -> None:
            raise RuntimeError("FastAPI only describes this route: the door answers it")

        app.add_api_route(
            path,
            described,
            methods=["POST"],
            operation_id=judge.__name__,
            summary=summary,
            response_model=answers,
            responses=_PROBLEMS,
            dependencies=bearer,
        )

    post(
        "/v1/check",
        "Check one text, value or call",
        _shapes.CheckRequest,
        Decision,
        checks.check,
        quick=0 if has_models else _QUICK_BYTES,
    )
    post(
        "/v1/conversation",
        "Check the new messages of a conversation",
        _shapes.ConversationRequest,
        _shapes.ConversationAnswer,
        checks.conversation,
        quick=0 if has_models else _QUICK_BYTES,
    )
    post(
        "/beta/litellm_basic_guardrail_api",
        "LiteLLM's generic guardrail API",
        _shapes.GuardrailRequest,
        _shapes.GuardrailAnswer,
        Guardrail(firewall, metrics).litellm,
        # A short response may have a long history.
        quick=0,
    )

    @app.get("/healthz", operation_id="health", response_model=_shapes.Health)
    async def health() -> Response:
        return answer({"status": "ok"})

    @app.get(
        "/metrics",
        operation_id="metrics",
        response_class=PlainTextResponse,
        responses={401: {"description": _PROBLEMS[401]["description"]}},
        dependencies=bearer,
    )
    async def prometheus_metrics(request: Request) -> Response:
        try:
            door.require_token(request.scope)
        except Refusal as refusal:
            return refuse(refusal)
        return Response(metrics.text(), media_type="text/plain; version=0.0.4")

    if not config["otel"]:
        return door.before(app)
    # Inside FastAPI's span for the request, which then gets the decisions' events.
    app.add_middleware(door.before)
    return app
