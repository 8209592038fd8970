"""Policies over a whole conversation, in Invariant's language. Needs the `invariant` extra.

A policy sees each message as a `Message` with `role` and `content`, each call as a `ToolCall` with
`function.name` and the dict `function.arguments`, and each result as a `ToolOutput` with `content`.
Every `content` is a string. Arguments that are no JSON object are in `function.arguments.input`.
It does not see reasoning, images, audio or files.

A verdict's `rule_name` is the policy's message, and its `matched_text` is the file's name. Its id
is `INV_` plus the message, except for the messages that `_verdicts.py` gives ids of their own.

Four habits of the language cause most surprises:

- A condition must be true or false, so wrap `secrets(...)` and `find(...)` in `any(...)`.
- On a string that holds JSON, `.name` looks up a key. Use `match(...)`, not `content.lower()`.
- A missing argument raises. Test the tool's name first, or use `.get("to")`.
- `secrets(...)` skips dicts. Reach a call's strings with `(text: str) in call.function.arguments`.

A trace past a limit of `_budget.py` is INV_BUDGET, so analyse only the recent turns of a long
conversation. Traces wait their turn on one thread, and a policy's regular expression cannot be
interrupted, so keep it linear.

No trace leaves the process. A file that imports a detector which calls out, such as `llm`, does not
load. `pii`, `prompt_injection` and `moderated` need their own packages, download their models on
first use, and are untested.

The layer fails open: when it is off, not started or failing, the verdict is `CLEAN`. One broken
file stops all from loading. A rule that raises on an event is logged, and the rest is still judged.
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
