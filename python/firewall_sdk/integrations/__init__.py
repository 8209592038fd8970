"""Adapters for other frameworks. Each is a module of its own, which alone imports its framework.

`openai_agents`, `langchain` and `fastmcp` guard a running agent; `ray` screens a corpus.
"""

from firewall_sdk import Caller

__all__ = ["Caller"]
