"""The blocking verdicts of the model-backed layers."""

from firewall_sdk import _native
from firewall_sdk._values.report import Report
from firewall_sdk.schemas import Finding, ScanResult


def found(rule_id: str, matched_text: str) -> ScanResult:
    return ScanResult(False, rule_id, _native.RULE_NAMES[rule_id], matched_text)


def spanning(
    verdict: ScanResult,
    start: int,
    end: int,
    path: tuple[object, ...] = (),
    score: float | None = None,
) -> Report:
    """A block with the one finding that says where it is."""
    rule = (str(verdict.rule_id), str(verdict.rule_name))
    return Report(verdict, [Finding(*rule, start, end, path, score)])


def failure(*, fail_closed: bool) -> Report:
    if fail_closed:
        return spanning(found("LG_ERROR", "the text could not be scanned"), 0, 0)
    return Report(degraded=True)


def too_long(length: int, limit: int) -> ScanResult:
    return found("R-09", over(length, limit, "characters"))


def over(count: int, limit: int, unit: str) -> str:
    return f"{count} {unit}, over the limit of {limit}"


def out_of_scope(part: str) -> ScanResult:
    # Masked before it is cut, or the cut could leave a secret that no longer looks like one.
    return found("R-16", _native.redact(part)[:100])
