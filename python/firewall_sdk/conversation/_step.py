"""Where a text, call or result stands: in the present, or at some place of a list of messages."""

from dataclasses import replace
from typing import NamedTuple

from firewall_sdk._pipeline.check import Check
from firewall_sdk._pipeline.decision import Decision
from firewall_sdk._values.report import Report
from firewall_sdk.conversation._memory import Memory


class Step(NamedTuple):
    # A history that is replayed is not heard of by the audit log or `on_decision`.
    is_live: bool = True
    message_index: int | None = None
    call_id: str | None = None

    def conclude(
        self, memory: Memory, check: Check, report: Report, decision: Decision
    ) -> Decision:
        if self.message_index is not None:
            decision = replace(decision, message_index=self.message_index, call_id=self.call_id)
        if decision.changed or decision.rule_id:
            # A conversation may last for days, and must not keep every page that it cleaned.
            is_listed = self.message_index is not None or decision.checkpoint == "tool_call"
            memory.decisions.append(decision if is_listed else replace(decision, value=None))
        return memory.runner.publish(check, report, decision) if self.is_live else decision


LIVE = Step()
