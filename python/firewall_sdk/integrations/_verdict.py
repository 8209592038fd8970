"""A `Decision` or a `ScanResult`, in the one form that the agent adapters use."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from firewall_sdk import Decision, ScanResult

_NOBODY_TO_ASK = (
    "The firewall denied this tool call ({}): it needs a person's approval, and there is nobody "
    "to ask. The tool did not run."
)


class Verdict(NamedTuple):
    """`value` is what to pass on. An allow names a rule where a part was cut out."""

    action: str
    value: Any
    rule_id: str | None = None
    rule_name: str | None = None
    matched_text: str | None = None
    reason: str | None = None
    id: str | None = None

    @classmethod
    def of(cls, decision: Decision) -> Self:
        if decision and decision.would:
            return cls("allow", decision.value)
        rule = decision.rule_id, decision.rule_name
        return cls(decision.action, decision.value, *rule, "", decision.reason, decision.id)

    @classmethod
    def of_scan(cls, result: ScanResult, value: Any, notice: str = "") -> Self:
        if result.clean:
            return cls("allow", value)
        notice = notice.format(result.rule_id)
        return cls("deny", notice, result.rule_id, result.rule_name, result.matched_text)

    @classmethod
    def of_message(cls, decisions: Sequence[Decision], message: object) -> Self:
        """Only its user's own words deny a message. Any other part is replaced within it."""
        for decision in decisions:
            if decision.checkpoint == "input" and not decision:
                return cls.of(decision)._replace(value=message)
        named = (cls.of(decision) for decision in decisions if decision.checkpoint != "tool_call")
        first = next((verdict for verdict in named if verdict.rule_id), cls("allow", None))
        return first._replace(action="allow", value=message)

    @property
    def result(self) -> ScanResult:
        return ScanResult(self.rule_id is None, self.rule_id, self.rule_name, self.matched_text)

    def unanswered(self) -> Self:
        """An ask as a deny."""
        return self._replace(action="deny", value=_NOBODY_TO_ASK.format(self.rule_id))
