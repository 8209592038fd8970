"""What a policy's message, or a spent budget, becomes."""

from firewall_sdk.schemas import ScanResult

BLOCKING_RULES = frozenset(
    {"INV_BUDGET", "INV_DATAFLOW_POST_DENIAL", "INV_LOOP_DETECTION", "INV_SECRETS"}
)

_RULE_IDS = {
    "Unknown tool called": "INV_TOOL_ALLOWLIST",
    "Identical tool call repeated (possible retry loop)": "INV_LOOP_DETECTION",
    "Prompt injection detected in input": "INV_PROMPT_INJECTION",
    "Tool call after detected injection": "INV_TOOL_AFTER_INJECTION",
    "Data in response after denied tool call": "INV_DATAFLOW_POST_DENIAL",
    "Secret detected in trace": "INV_SECRETS",
}


def violation(message: str, file_name: str) -> ScanResult:
    return ScanResult(False, _RULE_IDS.get(message, f"INV_{message}"), message, file_name[:100])


def over_budget(limit: str) -> ScanResult:
    return ScanResult(False, "INV_BUDGET", "Trace too large to analyse", limit)
