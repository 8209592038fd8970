"""The firewall that a command's options describe."""

from argparse import Namespace
from typing import Any

from firewall_sdk.firewall import Firewall

# A command reports each block itself, and a model that fails must not pass for a clean verdict.
_ALWAYS: dict[str, Any] = {
    "mode": "enforce",
    "audit_log": False,
    "fail_closed": True,
    "otel": False,
}
_SWITCHES = {
    "input": "input_scan",
    "data": "data_field_scan",
    "description": "data_field_scan",
    "output": "output_guard",
}

MODEL_FAILED = "LG_ERROR"


def load_firewall(options: Namespace, **overrides: Any) -> Firewall:
    """With every layer that `--config` and `--semantic` ask for."""
    if options.semantic is False:
        overrides["semantic"] = False
    firewall = _build(options, overrides)
    # Only now, since `semantic=True` would replace the file's threshold, model and device.
    if options.semantic and not firewall.describe_config()["semantic"]:
        return _build(options, overrides | {"semantic": True})
    return firewall


def load_for_checkpoint(options: Namespace, **overrides: Any) -> Firewall:
    if options.allow_urls:
        overrides["allow_data_urls"] = True
    firewall = load_firewall(options, **overrides)
    require_checkpoint(firewall, options.checkpoint, options)
    return firewall


def load_rules_only(options: Namespace) -> Firewall:
    return _build(options, {"semantic": False, "agent_intents": None})


def require_checkpoint(firewall: Firewall, checkpoint: str, options: Namespace) -> None:
    switch = _SWITCHES[checkpoint]
    if not firewall.describe_config()[switch]:
        raise ValueError(f"{options.config}: {switch} is false, so every text would pass unscanned")


def _build(options: Namespace, overrides: dict[str, Any]) -> Firewall:
    arguments = _ALWAYS | overrides | ({"rules": options.rules} if options.rules else {})
    if options.config is None:
        return Firewall(**arguments)
    return Firewall.from_config(options.config, **arguments)
