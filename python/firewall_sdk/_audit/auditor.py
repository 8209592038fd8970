"""What becomes of a block: its audit record, and in monitor mode its release."""

from typing import NamedTuple

from firewall_sdk import logger
from firewall_sdk.schemas import CLEAN, ScanResult

_AUTHORISATION_RULE_ID = "CP-3"


class Auditor(NamedTuple):
    agent: str | None
    enabled: bool
    monitor: bool

    def settle(
        self,
        checkpoint: str,
        result: ScanResult,
        user_id: str | None = None,
        session_id: str | None = None,
    ) -> ScanResult:
        """Record a block, and return the verdict that the caller gets."""
        if result.clean:
            return result
        if self.monitor and result.rule_id != _AUTHORISATION_RULE_ID:
            logger._log_monitored(checkpoint, result, user_id, session_id, self.agent)
            return CLEAN
        if self.enabled:
            logger.log_firewall_event(checkpoint, result, user_id, session_id=session_id)
        return result

    def monitor_scan(self, checkpoint: str, result: ScanResult) -> ScanResult:
        """The verdict of a `scan_*` block in monitor mode. What it enforces, the caller logs."""
        if result.rule_id == _AUTHORISATION_RULE_ID:
            return result
        return self.settle(checkpoint, result)
