"""Middleware for a FastMCP server, or for a FastMCP proxy in front of someone else's."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

from firewall_sdk.firewall import Firewall
from firewall_sdk.integrations._checkpoints import (
    CallerSource,
    Checkpoints,
    call_denied,
    content_withheld,
)
from firewall_sdk.integrations._content import readable
from firewall_sdk.schemas import ScanResult

try:
    from fastmcp.exceptions import PromptError, ResourceError, ToolError
    from fastmcp.prompts import PromptResult
    from fastmcp.resources import ResourceResult
    from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
    from fastmcp.tools import ToolResult
    from fastmcp.utilities.components import FastMCPComponent
    from pydantic import BaseModel
except ModuleNotFoundError as error:
    error.add_note("This adapter needs FastMCP: pip install fastmcp")
    raise

__all__ = ["FirewallMiddleware"]

T = TypeVar("T")
Component = TypeVar("Component", bound=FastMCPComponent)

# The fields of a tool, resource or prompt that a client may show to its model.
_DESCRIBING_FIELDS = {
    *("name", "title", "description", "annotations"),
    *("parameters", "output_schema", "arguments"),
}
_REMEMBERED_DESCRIPTIONS = 1024


class FirewallMiddleware(Middleware):
    """Authorises tool calls, and scans descriptions, tool results, resources and prompts.

    `caller` is a `Caller`, or a function from the request's `fastmcp.Context` to one. A block
    reaches the client as an error. Whatever has a poisoned description is left out of listings,
    and such a tool cannot be called.
    """

    def __init__(self, firewall: Firewall, *, caller: CallerSource = None) -> None:
        self._checks = Checkpoints(firewall, caller)

        # Keyed by content, so a description that changes after it was approved is scanned again.
        @lru_cache(_REMEMBERED_DESCRIPTIONS)
        def scan_description(description: str) -> ScanResult:
            return firewall.check_data(json.loads(description), allow_urls=True)

        self._scan_description = scan_description

    async def on_call_tool(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, ToolResult]
    ) -> ToolResult:
        call, request = context.message, context.fastmcp_context
        verdict = self._checks.tool_call(request, call.name, call.arguments or {})
        if verdict and request and (tool := await request.fastmcp.get_tool(call.name)):
            verdict = await self._description_verdict(tool)
        if not verdict:
            raise ToolError(call_denied(verdict))
        result: ToolResult = await self._forward(context, call_next, ToolError)
        # A call that runs as a background task has only a receipt here.
        if isinstance(result, ToolResult):
            content = [*map(_block, result.content), result.structured_content]
            # Behind a proxy, an error comes as a result.
            await self._screen(context, content, ToolError, allow_urls=result.is_error or None)
        return result

    async def on_read_resource(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, ResourceResult]
    ) -> ResourceResult:
        result: ResourceResult = await self._forward(context, call_next, ResourceError)
        content = [
            readable(item.content)
            for item in result.contents
            if isinstance(item.content, str) or _is_text(item.mime_type)
        ]
        await self._screen(context, content, ResourceError)
        return result

    async def on_get_prompt(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, PromptResult]
    ) -> PromptResult:
        # A prompt's arguments are what the user typed.
        if arguments := context.message.arguments:
            text = "\n".join(map(str, arguments.values()))
            verdict = await self._checks.run(self._checks.message, context.fastmcp_context, text)
            if not verdict:
                raise PromptError(content_withheld(verdict))
        result: PromptResult = await self._forward(context, call_next, PromptError)
        content = [result.description, *(_block(message.content) for message in result.messages)]
        await self._screen(context, content, PromptError, allow_urls=True)
        return result

    async def _screen_listing(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, Sequence[Component]]
    ) -> Sequence[Component]:
        return [item for item in await call_next(context) if await self._description_verdict(item)]

    on_list_tools = _screen_listing
    on_list_resources = _screen_listing
    on_list_resource_templates = _screen_listing
    on_list_prompts = _screen_listing

    async def _description_verdict(self, component: FastMCPComponent) -> ScanResult:
        description = component.model_dump_json(include=_DESCRIBING_FIELDS, exclude_none=True)
        return await self._checks.run(self._scan_description, description)

    async def _forward(
        self, context: MiddlewareContext[Any], call_next: CallNext[Any, T], refusal: type[Exception]
    ) -> T:
        """Run the request. An error's text and a request for more input reach the client too."""
        try:
            result = await call_next(context)
        except Exception as error:
            # Errors often link to their documentation, as pydantic's do.
            await self._screen(context, str(error), refusal, allow_urls=True)
            raise
        if question := getattr(result, "input_required", None):
            asked = question.model_dump(mode="json", include={"input_requests"})
            await self._screen(context, asked, refusal, allow_urls=True)
        return result

    async def _screen(
        self,
        context: MiddlewareContext[Any],
        content: object,
        refusal: type[Exception],
        allow_urls: bool | None = None,
    ) -> None:
        request = context.fastmcp_context
        if not (verdict := await self._checks.run(self._checks.data, request, content, allow_urls)):
            raise refusal(content_withheld(verdict)) from None


def _block(block: BaseModel) -> object:
    fields = block.model_dump(mode="json", exclude={"meta", "icons"}, exclude_none=True)
    resource = fields.get("resource", {})
    # A blob of text stays, since the scan decodes base64.
    if not _is_text(resource.get("mime_type")):
        resource.pop("blob", None)
    return readable(fields)


def _is_text(mime_type: str | None) -> bool:
    kind = (mime_type or "").partition(";")[0].strip().lower()
    return kind.startswith("text/") or kind.endswith(("json", "xml", "yaml"))
