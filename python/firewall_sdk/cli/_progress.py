"""A progress bar on standard error, for a person who watches a long run."""

import shutil
import sys
import time
from collections.abc import Callable

from firewall_sdk.cli._terminal import count

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_WIDTH = 24


class Progress:
    """`fraction` gives the part that is done, or None where the end is unknown."""

    def __init__(self, fraction: Callable[[], float | None]) -> None:
        self._fraction = fraction
        self._shown = sys.stderr.isatty()
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._drawn = 0

    def update(self, texts: int) -> None:
        if not self._shown or time.monotonic() < self._next_draw:
            return
        line = count(texts, "text")
        if (fraction := self._fraction()) is not None:
            fraction = min(fraction, 1.0)
            line = f"[{'#' * int(fraction * _WIDTH):.<{_WIDTH}}] {fraction:4.0%}  {line}"
        line = line[: shutil.get_terminal_size().columns - 1]
        print(f"\r{line}", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)
        self._next_draw = time.monotonic() + _REDRAW_SECONDS

    def clear(self) -> None:
        if self._drawn:
            print(f"\r{' ' * self._drawn}\r", end="", file=sys.stderr, flush=True)
            self._drawn = 0
