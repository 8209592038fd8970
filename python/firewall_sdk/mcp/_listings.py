"""Leaves poisoned and changed entries out of a server's listings, and remembers its tools."""

from collections.abc import Callable

from firewall_sdk.mcp._contents import Json
from firewall_sdk.mcp._guard import Guard
from firewall_sdk.mcp._pins import Pins

# Each method, with the key of its entries and what they are called.
LISTINGS = {
    "tools/list": ("tools", "tool"),
    "prompts/list": ("prompts", "prompt"),
    "resources/list": ("resources", "resource"),
    "resources/templates/list": ("resourceTemplates", "resource template"),
}
_CHANGED = "it has changed since it was pinned"


class Listings:
    def __init__(self, guard: Guard, pins: Pins | None, log: Callable[[str], None]) -> None:
        self._guard, self._pins, self._log = guard, pins, log
        self._logged: dict[tuple[str, str], str] = {}
        # For each tool, why it is hidden, or else `None`.
        self.tools: dict[str, str | None] = {}

    def screen(self, method: str, result: Json) -> Json:
        key, noun = LISTINGS[method]
        entries, is_tool = result[key], noun == "tool"
        hidden: dict[str, str] = {}
        for entry in entries:
            if fault := self._guard.fault_of(entry, is_tool=is_tool):
                hidden[entry["name"]] = fault
                self._note(noun, entry["name"], f"its description is stopped by {fault}")
        if is_tool and self._pins:
            clean = (entry for entry in entries if entry["name"] not in hidden)
            for name, difference in self._pins.compare(clean).items():
                hidden[name] = _CHANGED
                command = f"firewall-sdk mcp --pins {self._pins.path}"
                self._note(noun, name, f"{_CHANGED}. To review it: {command}\n{difference}")
        if is_tool:
            self.tools.update({entry["name"]: hidden.get(entry["name"]) for entry in entries})
        return result | {key: [entry for entry in entries if entry["name"] not in hidden]}

    def _note(self, noun: str, name: str, cause: str) -> None:
        if self._logged.get((noun, name)) != cause:
            self._logged[noun, name] = cause
            self._log(f"hid the {noun} {name!r}: {cause}")
