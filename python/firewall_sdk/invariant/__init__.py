"""Policies over a whole conversation, in Invariant's language. Needs the `invariant` extra.

The layer fails open: when it is off, not started or failing, the verdict is `CLEAN`.
"""

import asyncio
import functools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from firewall_sdk.invariant._analyzer import Analyzer
from firewall_sdk.invariant._verdicts import BLOCKING_RULES
from firewall_sdk.schemas import CLEAN, ScanResult

__all__ = ["BLOCKING_RULES", "analyze_trace", "is_ready", "reset", "status", "warmup"]

_analyzer = Analyzer()


async def warmup(*, enabled: bool, policy_dir: str | os.PathLike[str] | None) -> None:
    """Load every `*.inv` file in the folder, in place of those loaded before.

    A missing extra, a missing folder or a broken file is logged, and leaves `is_ready()` false.
    """
    global _analyzer
    # The string "false" would otherwise count as on.
    if not isinstance(enabled, bool | None):
        raise TypeError(f"enabled must be True or False, not {type(enabled).__name__}")
    if not enabled:
        reset()
        return
    if not isinstance(policy_dir, str | os.PathLike):
        raise TypeError(f"policy_dir must be a path, not {type(policy_dir).__name__}")
    _analyzer = await asyncio.wrap_future(
        _worker(os.getpid()).submit(Analyzer.load, Path(policy_dir))
    )


async def analyze_trace(trace: Sequence[Any]) -> ScanResult:
    """Judge a `snapshot_trace` result. Of several violations, one in `BLOCKING_RULES` wins."""
    analyzer = _analyzer
    if not analyzer.enabled:
        return CLEAN
    return await asyncio.wrap_future(_worker(os.getpid()).submit(analyzer.analyze, trace))


def is_ready() -> bool:
    """Whether policies are loaded."""
    return _analyzer.ready


def status() -> dict[str, Any]:
    """For a health check: `enabled`, `ready`, `policies`, `scans`, `failures`, `last_error`."""
    return _analyzer.status()


def reset() -> None:
    """Forget the policies and the counts."""
    global _analyzer
    _analyzer = Analyzer()


@functools.cache
def _worker(pid: int) -> ThreadPoolExecutor:
    """One thread a process, since a forked child inherits none.

    Invariant's detectors hold unlocked global state, and more threads of pure Python would only
    take the GIL from the event loop more often.
    """
    return ThreadPoolExecutor(max_workers=1, thread_name_prefix="firewall-invariant")
