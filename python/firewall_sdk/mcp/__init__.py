"""What `firewall-sdk mcp` and the FastMCP adapter are built from. It needs no MCP package."""

from firewall_sdk.mcp._guard import Guard, RefusedError
from firewall_sdk.mcp._pins import Pins
from firewall_sdk.mcp._question import Question
from firewall_sdk.mcp._stdio import wrap_server

__all__ = ["Guard", "Pins", "Question", "RefusedError", "wrap_server"]
