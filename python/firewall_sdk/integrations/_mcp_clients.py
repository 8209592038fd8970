"""Tells the clients of a FastMCP server apart, and keeps a guard for each."""

import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any

from fastmcp import Context
from fastmcp.server.dependencies import get_access_token
from mcp.server.auth.provider import principal_components
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from firewall_sdk import Caller, Firewall
from firewall_sdk.mcp import Guard

_MOST_CLIENTS = 1000


class Clients:
    def __init__(self, firewall: Firewall, caller: Caller | Callable[[Any], Caller] | None) -> None:
        if not (caller is None or isinstance(caller, Caller) or callable(caller)):
            kind = type(caller).__name__
            raise TypeError(f"caller must be a Caller, or a function that returns one, not {kind}")
        config = firewall.describe_config()
        self._firewall, self._caller = firewall, caller or Caller()
        self._converses = config["tools"] is not None
        self._remembers = self._converses or config["mask_personal_data"]
        self._guards: OrderedDict[Hashable, Guard] = OrderedDict()
        self._lock = Lock()
        # For what is the same for everyone. It does not need the caller.
        self.anyone = Guard(firewall, Caller(), converses=False)

    def caller(self, context: Context | None) -> Caller:
        who = self._caller if isinstance(self._caller, Caller) else self._caller(context)
        if not isinstance(who, Caller):
            raise TypeError(f"the result of caller must be a Caller, not {type(who).__name__}")
        return who

    def listing_guard(self, context: Context | None) -> Guard:
        return self.guard(context) if self._converses else self.anyone

    def guard(self, context: Context | None) -> Guard:
        who = self.caller(context)
        if not self._remembers:
            return self.anyone.for_caller(who)
        key = _identity(context, who)
        with self._lock:
            if key not in self._guards:
                self._guards[key] = Guard(self._firewall, who, converses=self._converses)
            self._guards.move_to_end(key)
            if len(self._guards) > _MOST_CLIENTS:
                self._guards.popitem(last=False)
            return self._guards[key].for_caller(who)


def _identity(context: Context | None, who: Caller) -> Hashable:
    request = context.request_context if context else None
    if request is None or request.request is None:
        return who.user_id, who.session_id  # Standard input has one client.
    token, session = get_access_token(), who.session_id
    # The protocol has had no sessions since its revision of July 2026.
    if not session and request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        http = request.request
        session = http.headers.get("mcp-session-id") or http.query_params.get("session_id") or ""
    if not (token or session or who.user_id):
        warnings.warn(
            "Clients that have neither a session nor a login share one conversation, with its "
            "approvals and masked values. Have `caller` give each a user_id or a session_id.",
            stacklevel=1,
        )
    return who.user_id, session, tuple(principal_components(token)) if token else None
