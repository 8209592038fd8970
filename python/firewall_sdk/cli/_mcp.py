"""`firewall-sdk mcp`."""

import sys
from argparse import Namespace

from firewall_sdk import Firewall, logger
from firewall_sdk.cli._terminal import BLOCKED, PASSED, count, masked, printable
from firewall_sdk.mcp import Pins, wrap_server


def run(options: Namespace) -> int:
    command = options.server[1:] if options.server[:1] == ["--"] else options.server
    pins = None if options.pins is None else Pins(options.pins)
    if pins and not command:
        return _review(pins, options.accept)
    if options.accept:
        raise ValueError("--accept needs --pins, and takes no server's command")
    if not command:
        raise ValueError("name the server's command, as in: firewall-sdk mcp -- mcp-server-git")
    logger.setup_logging("INFO", None)
    firewall = Firewall() if options.config is None else Firewall.from_config(options.config)
    if pins:
        pins.open()
    return wrap_server(firewall, command, pins, _log)


def _review(pins: Pins, accepted: list[str]) -> int:
    for name in accepted:
        _show(f"Accepted the change of {name!r}", pins.accept(name))
    changes = pins.changes()
    for name, difference in changes.items():
        _show(f"The tool {name!r} has changed", difference)
    advice = " To accept one, add --accept NAME." if changes else ""
    print(f"{count(len(changes), 'change')} waiting.{advice}", file=sys.stderr)
    return BLOCKED if changes else PASSED


def _show(heading: str, difference: str) -> None:
    # Unmasked, since a new address is just what a person must see before they accept.
    print(printable(f"{heading}:\n{difference}\n", keep="\n"), flush=True)


def _log(message: str) -> None:
    print("firewall-sdk:", printable(masked(message), keep="\n"), file=sys.stderr, flush=True)
