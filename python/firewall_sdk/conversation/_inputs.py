"""What comes to the model in a conversation: messages, results, context and descriptions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from firewall_sdk import _native
from firewall_sdk._pipeline.check import Check
from firewall_sdk._pipeline.decision import Decision
from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.conversation._cleaning import Cleaned, clean
from firewall_sdk.conversation._memory import Memory
from firewall_sdk.conversation._step import LIVE, Step
from firewall_sdk.schemas import Finding, ScanResult

_UNREAD = "R-09"
# Several messages together may well be long, or say the same thing again.
_NO_SIGN_OF_A_SPLIT = (_UNREAD, "R-12")


def system_prompt(memory: Memory, text: str) -> None:
    memory.ledger.add_trusted(text)
    with memory.lock:
        if text not in memory.system_prompt:
            memory.system_prompt = f"{memory.system_prompt}\n\n{text}".lstrip("\n")


def user_message(
    memory: Memory, text: str, step: Step = LIVE, unbroken: str | None = None
) -> Decision:
    check, runner = Check("input", text, memory.caller), memory.runner
    report = runner.inspect(check)
    if report.verdict and unbroken is not None:
        report = report.then(runner.rules.inspect(replace(check, value=unbroken)))
    with memory.lock:
        if report.verdict and memory.recent_messages:
            report = report.then(_split_attack(memory, text))
        if report.verdict:
            memory.recent_messages.append(text)
    if report.verdict:
        memory.ledger.add_request(text)
    elif report.verdict.rule_id == _UNREAD:
        memory.ledger.assume_untrusted()
    else:
        memory.ledger.add_untrusted(text, "a message that was denied")
    passes = report.verdict or runner.monitors
    value = memory.for_model(memory.incoming(text)) if passes else None
    return step.conclude(memory, check, report, runner.decide(check, report, value))


def _split_attack(memory: Memory, text: str) -> Report:
    for separator in (" ", ""):
        whole = separator.join([*memory.recent_messages, text])
        verdict = memory.runner.scanner.scan_input(whole, max_input_length=len(whole))
        if not verdict and verdict.rule_id not in _NO_SIGN_OF_A_SPLIT:
            finding = Finding(verdict.rule_id or "", verdict.rule_name or "", 0, len(text))
            return Report(verdict, [finding])
    return PASSED


def tool_result(memory: Memory, name: str, args: Any, value: Any, step: Step = LIVE) -> Decision:
    check = Check("data", value, memory.caller, name, True, True)
    args = memory.restored(args, secrets=True)
    with memory.lock:
        was_held = memory.approvals.finish(name, args, is_live=step.is_live)
    report, cleaned = _cleaned(memory, check, f"a result of {name}")
    if cleaned.withheld_by is None:
        memory.ledger.add_result(name, args, cleaned.value, was_held)
    return _decide(memory, check, report, cleaned, step)


def context(memory: Memory, value: Any, source: str, step: Step = LIVE) -> Decision:
    check = Check("data", value, memory.caller, None, True, True)
    source = f"the context from {source}" if source else "the context"
    report, cleaned = _cleaned(memory, check, source)
    if cleaned.withheld_by is None:
        memory.ledger.add_untrusted(cleaned.value, source)
    return _decide(memory, check, report, cleaned, step)


def _cleaned(memory: Memory, check: Check, source: str) -> tuple[Report, Cleaned]:
    runner, value = memory.runner, memory.incoming(check.value)
    reports = [runner.inspect(check if value is check.value else replace(check, value=value))]
    if reports[0].verdict.clean:
        return reports[0], Cleaned(value)

    def inspect(rest: Any) -> Sequence[Finding]:
        if rest is not value:
            reports.append(runner.inspect(replace(check, value=rest)))
        return reports[-1].findings

    cleaned = clean(value, inspect, memory.mask_secret)
    for text in cleaned.removed:
        memory.ledger.add_removed(text, source)
    cause = cleaned.withheld_by or next(iter(cleaned.findings), None)
    if cleaned.withheld_by:
        _note_withheld(memory, value, cleaned.withheld_by.rule_id, source)
    degraded = any(report.degraded for report in reports)
    if cause is None:
        return Report(degraded=degraded), cleaned
    verdicts = (each.verdict for each in reports if each.verdict.rule_id == cause.rule_id)
    verdict = next(verdicts, ScanResult(False, cause.rule_id, cause.rule_name, ""))
    return Report(verdict, cleaned.findings, degraded), cleaned


def _note_withheld(memory: Memory, value: Any, rule_id: str | None, source: str) -> None:
    """What was too large to read is not kept, or it would fill the ledger."""
    if rule_id == _UNREAD:
        memory.ledger.assume_untrusted()
    else:
        memory.ledger.add_removed(value, source)


def _decide(memory: Memory, check: Check, report: Report, cleaned: Cleaned, step: Step) -> Decision:
    runner, verdict = memory.runner, report.verdict
    if runner.monitors:
        is_unread = verdict.rule_id == _UNREAD
        value = check.value if is_unread else memory.for_model(memory.incoming(check.value))
    else:
        value = None if cleaned.withheld_by else memory.for_model(cleaned.value)
    if cleaned.withheld_by or verdict.clean:
        decision = runner.decide(check, report, value)
    else:
        reason = f"A part was cut out or masked for {verdict.rule_id} ({verdict.rule_name})."
        decision = runner.decide(check, report, value, "allow", reason)
    return step.conclude(memory, check, report, decision)


def tool_description(
    memory: Memory,
    name: str,
    description: Any,
    schema: Any = None,
    annotations: Any = None,
    step: Step = LIVE,
) -> Decision:
    check, runner = Check("description", description, memory.caller, name, True), memory.runner
    report = runner.inspect(check)
    destroys = _hint(annotations, "destructiveHint", "destructive_hint") is True
    if destroys or _hint(annotations, "readOnlyHint", "read_only_hint") is False:
        memory.ledger.tighten(name, destroys)
    rest = {"name": name, "schema": schema, "annotations": annotations}
    if report.verdict:
        report = report.then(runner.inspect(replace(check, value=rest)))
    whole, source = [description, rest], f"the description of {name}"
    # A server's tools are listed again and again.
    seen = hash(_native.Ledger.canonical(whole))
    if seen not in memory.descriptions:
        if report.verdict:
            memory.ledger.add_untrusted(whole, source)
        else:
            _note_withheld(memory, whole, report.verdict.rule_id, source)
        memory.descriptions.add(seen)
    return step.conclude(memory, check, report, runner.decide(check, report, description))


def _hint(annotations: object, *names: str) -> object:
    """MCP's wire format has the first spelling, and its Python models either."""
    known = (
        annotations if isinstance(annotations, Mapping) else getattr(annotations, "__dict__", {})
    )
    return next((known[name] for name in names if name in known), None)
