"""A folder's policies, with the counts that `status()` reports."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from firewall_sdk.invariant._budget import BudgetError
from firewall_sdk.invariant._events import events_of
from firewall_sdk.invariant._verdicts import over_budget
from firewall_sdk.schemas import CLEAN, ScanResult

if TYPE_CHECKING:
    from firewall_sdk.invariant._policies import PolicyFile

_log = logging.getLogger("firewall_sdk.invariant")


class Analyzer:
    """Only the worker thread calls `load` and `analyze`, so the counts need no lock."""

    def __init__(self, *, enabled: bool = False) -> None:
        self.enabled = enabled
        self._policies: list[PolicyFile] = []
        self._scans = 0
        self._failures = 0
        self._last_error: str | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        analyzer = cls(enabled=True)
        try:
            from firewall_sdk.invariant._policies import load_policies

            analyzer._policies = load_policies(folder)
        except ImportError as error:
            analyzer._last_error = f"the `invariant` extra is not installed ({error})"
        except (OSError, ValueError) as error:
            analyzer._last_error = str(error)
        if not analyzer.ready:
            _log.error("No policy is loaded, so every trace will pass: %s", analyzer._last_error)
        return analyzer

    @property
    def ready(self) -> bool:
        return bool(self._policies)

    def status(self) -> dict[str, Any]:
        return {
            "enabled": self.enabled,
            "ready": self.ready,
            "policies": [policy.name for policy in self._policies],
            "scans": self._scans,
            "failures": self._failures,
            "last_error": self._last_error,
        }

    def analyze(self, trace: Sequence[Any]) -> ScanResult:
        self._scans += 1
        if not self.ready:
            self._failures += 1
            return CLEAN
        from firewall_sdk.invariant._evaluation import evaluate

        faults: dict[str, str] = {}
        try:
            verdict = evaluate(self._policies, events_of(trace), faults)
        except BudgetError as error:
            verdict = over_budget(str(error))
        except Exception as error:
            # The type alone: messages of Invariant's and Pydantic's quote the trace.
            verdict, faults["reading the trace"] = CLEAN, type(error).__name__
        if faults:
            self._failures += 1
            self._last_error = "; ".join(f"{place}: {fault}" for place, fault in faults.items())
            _log.warning("Part of a trace went unchecked: %s", self._last_error)
        return verdict
