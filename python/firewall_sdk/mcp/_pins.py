"""A file of each tool as it was first seen, and of the changes that wait for a person."""

import difflib
import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from firewall_sdk.mcp._contents import Json

_VERSION = 1
_PINNED_FIELDS = ("title", "description", "inputSchema", "outputSchema", "annotations")


class Pins:
    """The file is read anew each time, since a person accepts a change from another process."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()

    def open(self) -> None:
        """Fails now if the file is damaged, or cannot be made."""
        if self.path.exists():
            self._read()
        else:
            self._write({"version": _VERSION, "pinned": {}, "changed": {}})

    def compare(self, tools: Iterable[Json]) -> dict[str, str]:
        """Pins the tools that are new, and returns the difference for each that has changed."""
        pins = self._read()
        before, pinned, changed = _text(pins), pins["pinned"], pins["changed"]
        differences = {}
        for tool in tools:
            name = tool["name"]
            seen = {key: tool[key] for key in _PINNED_FIELDS if tool.get(key) is not None}
            if pinned.setdefault(name, seen) != seen:
                changed[name], differences[name] = seen, _difference(pinned[name], seen)
            elif name not in differences:
                changed.pop(name, None)
        if _text(pins) != before:
            self._write(pins)
        return differences

    def changes(self) -> dict[str, str]:
        pins = self._read()
        return {
            name: _difference(pins["pinned"].get(name, {}), tool)
            for name, tool in pins["changed"].items()
        }

    def accept(self, name: str) -> str:
        """Returns the difference that was accepted."""
        pins = self._read()
        if name not in pins["changed"]:
            raise ValueError(f"{self.path}: no change of a tool {name!r} is waiting")
        difference = _difference(pins["pinned"].get(name, {}), pins["changed"][name])
        pins["pinned"][name] = pins["changed"].pop(name)
        self._write(pins)
        return difference

    def _read(self) -> Json:
        try:
            pins = json.loads(self.path.read_text("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise self._damaged(f"it is not JSON in UTF-8 ({error})") from None
        if not isinstance(pins, dict) or type(pins.get("version")) is not int:
            raise self._damaged("it has no version")
        if pins["version"] != _VERSION:
            raise ValueError(
                f"{self.path} is of version {pins['version']}, and this release reads {_VERSION}"
            )
        for key in ("pinned", "changed"):
            if not isinstance(pins.get(key), dict):
                raise self._damaged(f"it has no object {key!r}")
        return pins

    def _damaged(self, cause: str) -> ValueError:
        return ValueError(f"{self.path} is damaged: {cause}. Delete it to pin every tool anew")

    def _write(self, pins: Json) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self.path.parent, prefix=f".{self.path.name}.")
        try:
            with os.fdopen(descriptor, "w", encoding="ascii") as file:
                file.write(_text(pins) + "\n")
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(self.path)
        finally:
            Path(draft).unlink(missing_ok=True)


def _text(value: Any) -> str:
    return json.dumps(value, indent=2, sort_keys=True)


def _difference(old: object, new: object) -> str:
    sides = (json.dumps(tool, indent=2, sort_keys=True, ensure_ascii=False) for tool in (old, new))
    before, after = (side.split("\n") for side in sides)
    return "\n".join(difflib.unified_diff(before, after, "pinned", "now", lineterm=""))
