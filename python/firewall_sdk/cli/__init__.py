"""The `firewall-sdk` command."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from firewall_sdk.cli._parser import build_parser
from firewall_sdk.cli._terminal import FAILED, complain, masked

__all__ = ["main"]

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0 clean, 1 blocked, 2 error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = build_parser().parse_args(argv)
    try:
        status: int = import_module(f"{__name__}._{options.command}").run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    # Any exception: Python's own status for one is 1, which here means "blocked".
    except Exception as error:
        complain(_describe(error))
        return FAILED
    return status


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    message = masked(str(error))
    if isinstance(error, OSError | ValueError | TypeError | ImportError | RuntimeError):
        return message
    return f"{type(error).__name__}: {message}"
