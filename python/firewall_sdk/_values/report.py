"""What one stage of a check found."""

from collections.abc import Sequence
from typing import NamedTuple

from firewall_sdk.schemas import CLEAN, Finding, ScanResult


class Report(NamedTuple):
    verdict: ScanResult = CLEAN
    findings: Sequence[Finding] = ()
    # A layer failed, and the text passed unread by it.
    degraded: bool = False

    def then(self, later: "Report") -> "Report":
        """Both reports as one. The earlier block is the verdict."""
        if later is PASSED:
            return self
        return Report(
            self.verdict and later.verdict,
            (*self.findings, *later.findings),
            self.degraded or later.degraded,
        )


PASSED = Report()
