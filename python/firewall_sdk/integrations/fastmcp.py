"""Middleware for a FastMCP server, or for a FastMCP proxy in front of someone else's."""

import base64
from asyncio import to_thread
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar, cast

from firewall_sdk import Caller, Firewall
from firewall_sdk.mcp import Guard, Question, RefusedError

try:
    from fastmcp import Context
    from fastmcp.exceptions import PromptError, ResourceError, ToolError
    from fastmcp.prompts import Message, PromptResult
    from fastmcp.resources import ResourceResult
    from fastmcp.server.dependencies import bind_request_context
    from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
    from fastmcp.server.providers.addressing import parse_hashed_backend_name
    from fastmcp.tools import ToolResult
    from fastmcp.tools.base import InputRequiredToolResult
    from fastmcp.utilities.components import FastMCPComponent
    from fastmcp.utilities.versions import VersionSpec
    from mcp import MCPError
    from mcp_types import CallToolResult, GetPromptResult, InputRequiredResult, TextContent
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS
    from pydantic import BaseModel
except ModuleNotFoundError as error:
    error.add_note("This adapter needs FastMCP: pip install fastmcp")
    raise

from firewall_sdk.integrations._mcp_clients import Clients
from firewall_sdk.integrations._mcp_resources import ResourceIds

__all__ = ["FirewallMiddleware"]

T = TypeVar("T")
Component = TypeVar("Component", bound=FastMCPComponent)

# The fields of a tool, resource or prompt that a client may show to its model.
_DESCRIBING_FIELDS = {
    *("name", "title", "description", "annotations"),
    *("parameters", "output_schema", "arguments"),
}


class FirewallMiddleware(Middleware):
    """Authorises tool calls, and checks descriptions, tool results, resources and prompts.

    `caller` is a `Caller`, or a function from the request's `fastmcp.Context` to one. A block
    reaches the client as an error. Whatever has a poisoned description is left out of listings,
    and such a tool cannot be called. If the firewall has `tools`, each client has a conversation:
    results are cleaned, and an ask is put to the user through elicitation.
    """

    def __init__(
        self, firewall: Firewall, *, caller: Caller | Callable[[Any], Caller] | None = None
    ) -> None:
        if not isinstance(firewall, Firewall):
            raise TypeError(f"firewall must be a Firewall, not {type(firewall).__name__}")
        self._clients = Clients(firewall, caller)
        self._resource_ids = ResourceIds(firewall)

    async def _check_greeting(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]
    ) -> Any:
        result = await call_next(context)
        if not isinstance(result, BaseModel):
            return result
        return result.model_validate(await to_thread(self._clients.anyone.greeting, _json(result)))

    on_initialize = _check_greeting
    on_discover = _check_greeting

    async def _check_listing(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, Sequence[Component]]
    ) -> Sequence[Component]:
        items = await call_next(context)
        guard = self._clients.listing_guard(context.fastmcp_context)
        is_tool = context.method == "tools/list"
        return await to_thread(lambda: [it for it in items if not _fault(guard, it, is_tool)])

    on_list_tools = _check_listing
    on_list_resources = _check_listing
    on_list_resource_templates = _check_listing
    on_list_prompts = _check_listing

    async def on_call_tool(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, ToolResult]
    ) -> ToolResult:
        request = context.fastmcp_context
        call = _json(context.message.model_copy(update={"arguments": None}))
        guard = self._clients.guard(request)
        name, args = call["name"], context.message.arguments or {}
        with _refusing(ToolError):
            if request and (tool := await _requested_tool(request, context.message)):
                describing = self._clients.listing_guard(request)
                if fault := await to_thread(_fault, describing, tool, True):
                    raise guard.denial(fault)
            allowed = await _authorised(guard, request, call | {"arguments": args})
        if isinstance(allowed, InputRequiredResult):
            return InputRequiredToolResult(allowed)

        def check(message: dict[str, Any], is_error: bool = False) -> dict[str, Any]:
            return guard.result(name, args, message, is_error=is_error)

        context = context.copy(message=context.message.model_copy(update={"arguments": allowed}))
        try:
            with _without_our_answers(request):
                result: ToolResult = await _forward(context, call_next, guard, check, ToolError)
            # A call that runs as a background task has only a receipt here.
            if not isinstance(result, ToolResult) or isinstance(result, InputRequiredToolResult):
                return result
            return await to_thread(_checked_tool_result, result, check)
        except RefusedError as refusal:
            if request is None or request.request_context is None:
                raise ToolError(refusal.args[0]) from None
            return ToolResult([TextContent(text=text) for text in refusal.args], is_error=True)

    async def on_read_resource(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, ResourceResult]
    ) -> ResourceResult:
        guard, shown = self._clients.guard(context.fastmcp_context), str(context.message.uri)
        update = {"uri": guard.restored(shown)}
        context = context.copy(message=context.message.model_copy(update=update))
        await self._authorise_resource(context)

        def check(message: dict[str, Any], is_error: bool = False) -> dict[str, Any]:
            return guard.content(message, shown, allow_urls=is_error)

        with _refusing(ResourceError):
            result: ResourceResult = await _forward(context, call_next, guard, check, ResourceError)
            given = {
                "contents": [_json(c.to_mcp_resource_contents(shown)) for c in result.contents]
            }
            checked = await to_thread(check, given)
        if checked is given:
            return result
        contents = [
            old.model_copy(
                update={"content": new["text"] if "text" in new else base64.b64decode(new["blob"])}
            )
            for old, new in zip(result.contents, checked["contents"], strict=True)
        ]
        return result.model_copy(update={"contents": contents})

    async def on_get_prompt(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, PromptResult]
    ) -> PromptResult:
        guard = self._clients.guard(context.fastmcp_context)

        def check(message: dict[str, Any], is_error: bool = False) -> dict[str, Any]:
            return guard.content(message, f"the prompt {context.message.name}", allow_urls=True)

        with _refusing(PromptError):
            await to_thread(guard.prompt_arguments, context.message.arguments)
            result: PromptResult = await _forward(context, call_next, guard, check, PromptError)
            given = _json(result.to_mcp_prompt_result())
            checked = await to_thread(check, given)
        if checked is given:
            return result
        prompt = GetPromptResult.model_validate(checked)
        messages = [Message(message.content, message.role) for message in prompt.messages]
        return result.model_copy(update={"messages": messages, "description": prompt.description})

    async def _authorise_resource(self, context: MiddlewareContext[Any]) -> None:
        request, uri = context.fastmcp_context, str(context.message.uri)
        if not (request and self._resource_ids.are_known):
            return
        who = self._clients.caller(request)
        template = await request.fastmcp.get_resource_template(uri, _version(context.message))
        name, params = (template.name, template.matches(uri) or {}) if template else (uri, {})
        if who.allowed_ids is not None and not self._resource_ids.check(uri, name, params, who):
            raise ResourceError("The firewall denied access to this resource (CP-3).")


async def _authorised(
    guard: Guard, request: Context | None, call: dict[str, Any]
) -> dict[str, Any] | InputRequiredResult:
    while isinstance(outcome := await to_thread(guard.call, call), Question):
        wire = request.request_context if request else None
        capabilities = wire.session.client_capabilities if wire else None
        if not (wire and capabilities and Question.can_be_put(_json(capabilities))):
            raise RefusedError(outcome.notice)
        if wire.protocol_version in MODERN_PROTOCOL_VERSIONS:
            return InputRequiredResult.model_validate(
                {"inputRequests": {outcome.key: outcome.request}}
            )
        form = outcome.request["params"]
        try:
            answer = await wire.session.elicit_form(
                form["message"], form["requestedSchema"], wire.request_id
            )
        except MCPError:
            raise RefusedError(outcome.notice) from None
        call = call | {"inputResponses": {outcome.key: _json(answer)}}
    return outcome


async def _forward(
    context: MiddlewareContext[Any],
    call_next: CallNext[Any, T],
    guard: Guard,
    check: Callable[[dict[str, Any], bool], dict[str, Any]],
    failure: type[Exception],
) -> T:
    """Runs the request. An error's text and a request for more input reach the client too."""
    try:
        with _checking_requests(context.fastmcp_context, guard):
            result: Any = await call_next(context)
    except Exception as error:
        given = {"message": str(error)}
        if (checked := await to_thread(check, given, True)) is not given:
            raise failure(checked["message"]) from None
        raise
    if question := getattr(result, "input_required", None):
        checked = await to_thread(check, _json(question), False)
        result.input_required = InputRequiredResult.model_validate(checked)
    return cast(T, result)


@contextmanager
def _checking_requests(request: Context | None, guard: Guard) -> Iterator[None]:
    """FastMCP has no hook for `ctx.elicit` and `ctx.sample`. Each request has a session object."""
    if request is None or request.request_context is None:
        yield
        return
    session: Any = request.session
    send = session.send_request

    async def check_and_send(message: BaseModel, *args: Any, **options: Any) -> Any:
        with _refusing(ToolError):
            checked = await to_thread(guard.request, _json(message))
        return await send(message.model_validate(checked), *args, **options)

    session.send_request = check_and_send
    try:
        yield
    finally:
        session.send_request = send


@contextmanager
def _without_our_answers(request: Context | None) -> Iterator[None]:
    """A tool reads `ctx.input_responses` from the request itself, and would take ours for its."""
    wire = request.request_context._srctx if request and request.request_context else None
    if wire is None or not wire.params or "inputResponses" not in wire.params:
        yield
        return
    with bind_request_context(replace(wire, params=Question.without_answers(wire.params))):
        yield


@contextmanager
def _refusing(failure: type[Exception]) -> Iterator[None]:
    try:
        yield
    except RefusedError as refusal:
        raise failure(str(refusal)) from None


def _checked_tool_result(
    result: ToolResult, check: Callable[[dict[str, Any]], dict[str, Any]]
) -> ToolResult:
    given = {"content": [*map(_json, result.content)], "isError": result.is_error}
    if result.structured_content is not None:
        given["structuredContent"] = result.structured_content
    if (checked := check(given)) is given:
        return result
    content = CallToolResult.model_validate({"content": checked["content"]}).content
    record = checked.get("structuredContent")
    return result.model_copy(update={"content": content, "structured_content": record})


async def _requested_tool(request: Context, call: Any) -> FastMCPComponent | None:
    """The very tool that the server will run."""
    server, version = request.fastmcp, _version(call)
    tool = await server.get_tool(call.name, version=version)
    if tool is None and (address := parse_hashed_backend_name(call.name)):
        return await server.get_tool_by_hash(*address, version=version)
    return tool


def _version(params: Any) -> VersionSpec | None:
    version = ((params.meta or {}).get("fastmcp") or {}).get("version")
    if isinstance(version, dict):
        return VersionSpec(**version)
    return VersionSpec(eq=version) if version else None


def _fault(guard: Guard, component: FastMCPComponent, is_tool: bool) -> str | None:
    fields = component.model_dump(mode="json", include=_DESCRIBING_FIELDS, exclude_none=True)
    return guard.fault_of(fields, is_tool=is_tool)


def _json(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
