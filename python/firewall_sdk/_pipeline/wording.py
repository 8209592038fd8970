"""What a model and a person are told of a block. Neither hears the attacker's own words."""

from firewall_sdk._pipeline.check import Check
from firewall_sdk.schemas import ScanResult

_NOTICES = {
    "input": "The firewall withheld this message ({}).",
    "data": "The firewall withheld this content ({}).",
    "description": "The firewall withheld this description ({}).",
    "tool_call": "The firewall denied this tool call ({}). The tool did not run.",
    "output": "The firewall withheld this reply ({}).",
}
# A model that took this for a failure would call again, and pay or send twice.
_RESULT_NOTICE = (
    "The tool did run, but the firewall withheld its result ({}). Do not repeat the call."
)
_SUBJECTS = {
    "input": "The message",
    "data": "The content",
    "description": "The description",
    "tool_call": "The call",
    "output": "The reply",
}


def notice(check: Check, rule_id: str | None) -> str:
    is_result = check.checkpoint == "data" and check.tool is not None
    return (_RESULT_NOTICE if is_result else _NOTICES[check.checkpoint]).format(rule_id)


def reason(check: Check, verdict: ScanResult) -> str:
    return f"{_SUBJECTS[check.checkpoint]} was stopped by {verdict.rule_id} ({verdict.rule_name})."
