"""What `firewall-sdk mcp` and the FastMCP adapter are built from. It needs no MCP package."""

from firewall_sdk.mcp._guard import Guard, RefusedError
from firewall_sdk.mcp._question import Question

__all__ = ["Guard", "Question", "RefusedError"]
