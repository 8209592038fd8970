"""CP-3: the checkpoint for a tool call."""

from firewall_sdk._native import scan_tool_call

__all__ = ["scan_tool_call"]
