"""Authorises the ids in a resource's URI, as those in a tool's arguments are."""

from contextlib import suppress
from typing import Any

from firewall_sdk import Caller, Firewall, ScanResult

_SHARED_SETTINGS = ("agent", "audit_log", "mode", "on_decision", "otel", "tool_auth")


class ResourceIds:
    def __init__(self, firewall: Firewall) -> None:
        config = firewall.describe_config()
        self._resolver, self._pattern = config["id_resolver"], config["entity_pattern"]
        self.are_known = bool(self._resolver or self._pattern)
        # `allowed_tools` names no resources, so they need a firewall of their own.
        settings = {key: config[key] for key in _SHARED_SETTINGS}
        self._firewall = Firewall(id_resolver=self._ids, **settings)

    def check(self, uri: str, template: str, params: dict[str, Any], who: Caller) -> ScanResult:
        return self._firewall.check_tool_call(
            template,
            {"uri": uri, "params": params},
            allowed_ids=who.allowed_ids,
            user_id=who.user_id,
            session_id=who.session_id,
        )

    def _ids(self, template: str, args: dict[str, Any]) -> set[Any]:
        texts = [args["uri"], *map(str, args["params"].values())] if self._pattern else []
        ids = {match[0] for text in texts for match in self._pattern.finditer(text)}
        if self._resolver and args["params"]:
            # A resolver that was written for the tools knows nothing of some templates.
            with suppress(KeyError):
                ids.update(self._resolver(template, args["params"]) or ())
        return ids - {None, ""}
