"""`Firewall.from_config`: the constructor's arguments, read from a TOML file."""

import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from firewall_sdk._config.arguments import reject_unknown_keys
from firewall_sdk._config.settings import FilePath, read_text

T = TypeVar("T")

_FUNCTIONS = {"id_resolver", "on_decision"}
_INTENT_KEYS = ("name", "description", "examples")


def build_from_config(
    build: Callable[..., T], keys: Collection[str], path: FilePath, overrides: dict[str, Any]
) -> T:
    config = _read_config(path, keys)
    try:
        return build(**config | overrides)
    except (TypeError, ValueError) as error:
        # A value of a wrong type is a fault of the file, unless a keyword may have brought it.
        kind = TypeError if overrides and isinstance(error, TypeError) else ValueError
        raise kind(f"{path}: {error}") from None


def _read_config(path: FilePath, keys: Collection[str]) -> dict[str, Any]:
    text = read_text(path)
    folder = Path(path).absolute().parent
    try:
        config = _parse(text)
        for key in config.keys() & _FUNCTIONS:
            raise ValueError(f"{key} is a function: pass it to from_config as a keyword")
        reject_unknown_keys(config, keys)
        _reject_tables(config)
        _resolve_paths(config, folder)
        if isinstance(config.get("agent_intents"), list):
            config["agent_intents"] = [_intent(entry) for entry in config["agent_intents"]]
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
    return config


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if re.search(r"^tools\s*=", text, re.MULTILINE) and "[tools." in text:
            hint = 'remove tools = "auto" when you declare a tool, as the others stay automatic'
            raise ValueError(f"{error}; {hint}") from None
        raise


def _reject_tables(config: Mapping[str, Any]) -> None:
    """A table would be read as its keys, and `put = false` would allow `put`."""
    for key, value in config.items():
        if isinstance(value, dict) and key not in ("semantic", "tools"):
            raise ValueError(f"{key} cannot be a table: write {key} = ...")


def _resolve_paths(config: dict[str, Any], folder: Path) -> None:
    """Values of a wrong type stay as they are, for `Firewall` to name."""
    if isinstance(rules := config.get("rules"), list):
        config["rules"] = [
            folder / Path(entry).expanduser() if isinstance(entry, str) else entry
            for entry in rules
        ]
    semantic = config.get("semantic")
    if isinstance(semantic, dict) and isinstance(model := semantic.get("model_path"), str):
        local = folder / Path(model).expanduser()
        # "owner/name" is a hub id, unless there is such a folder.
        if local.is_dir() or model.startswith((".", "~")):
            semantic["model_path"] = str(local)


def _intent(entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    from firewall_sdk.semantic._intents import Intent

    reject_unknown_keys(entry, _INTENT_KEYS, where=" in agent_intents")
    for key in ("name", "description"):
        if key not in entry:
            raise ValueError(f"an entry of agent_intents has no {key}")
    return Intent(**entry)
