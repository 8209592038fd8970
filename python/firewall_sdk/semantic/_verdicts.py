"""The blocking verdicts of the model-backed layers."""

from firewall_sdk import _native
from firewall_sdk.schemas import ScanResult

_SCANNERS = {
    "LG_INPUT": "PromptInjection",
    "LG_INPUT_INVISIBLE": "InvisibleText",
    "LG_INPUT_TOKEN": "TokenLimit",
    "LG_DATA": "PromptInjection",
    "LG_DATA_SECRETS": "Secrets",
    "LG_OUTPUT": "Sensitive",
}
# The ids that a `Firewall` may disable.
RULE_IDS = frozenset(_SCANNERS)

FAILED = ScanResult(False, "LG_ERROR", "LLM Guard Error", "the text could not be scanned")


def found(rule_id: str, matched_text: str) -> ScanResult:
    return ScanResult(False, rule_id, f"LLM Guard {_SCANNERS[rule_id]}", matched_text)


def too_long(length: int, limit: int) -> ScanResult:
    return ScanResult(False, "R-09", "Context Window Overflow", over(length, limit, "characters"))


def over(count: int, limit: int, unit: str) -> str:
    return f"{count} {unit}, over the limit of {limit}"


def out_of_scope(part: str) -> ScanResult:
    # Masked before it is cut, or the cut could leave a secret that no longer looks like one.
    return ScanResult(False, "R-16", "Out-of-Scope Intent", _native.redact(part)[:100])
