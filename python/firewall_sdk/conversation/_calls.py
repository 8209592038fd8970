"""CP-3 in a conversation: allow, ask or deny, and a person's yes."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from firewall_sdk import _native
from firewall_sdk._pipeline.check import Check
from firewall_sdk._pipeline.decision import Action, Decision
from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.conversation._approvals import Ask, fingerprint
from firewall_sdk.conversation._memory import Memory
from firewall_sdk.conversation._step import LIVE, Step
from firewall_sdk.schemas import Finding, ScanResult

_FIXED = frozenset({str, int, float, bool, type(None)})


def tool_call(
    memory: Memory, name: str, args: Any, step: Step = LIVE, *, is_answered: bool = False
) -> Decision:
    check = Check("tool_call", args, memory.caller, name)
    restored = memory.restored(args, secrets=True)
    block, concerns = memory.ledger.judge(name, restored, memory.caller.allowed_ids)
    approvals = memory.approvals
    if block is None and not concerns:
        if approvals.holds_any:
            approvals.release(fingerprint(name, restored))
        return step.conclude(memory, check, PASSED, memory.runner.decide(check, PASSED, restored))

    action: Action = "deny" if block or concerns[0][1] else "ask"
    report = Report(*block) if block else _report_of(concerns)
    reason = " ".join(concern[3] for concern in concerns) or None
    call = fingerprint(name, restored)
    with memory.lock:
        is_approved = approvals.use if step.is_live else approvals.was_given
        if action == "ask" and is_approved(call):
            action, report, reason = "allow", PASSED, None
            approvals.release(call)
        else:
            approvals.hold(call)
        # Until a person has said yes, nothing is restored.
        value = args if action == "ask" and not memory.runner.monitors else restored
        decision = memory.runner.decide(check, report, value, action, reason)
        if decision.action == "ask" and not is_answered:
            values = [concern[4] for concern in concerns if concern[4]]
            ask = Ask(name, _snapshot(args), call, values, len(values) < len(concerns))
            approvals.wait(decision.id, ask)
    return step.conclude(memory, check, report, decision)


def approve(memory: Memory, decision_id: str) -> Decision:
    with memory.lock:
        ask = memory.approvals.approve(decision_id)
    check = Check("tool_call", ask.args, memory.caller, ask.tool)
    decision = memory.runner.decide(check, PASSED, memory.restored(ask.args, secrets=True))
    decision = replace(decision, reason="A person approved the call.")
    return memory.runner.publish(check, PASSED, decision, approves=decision_id)


def _report_of(concerns: "list[_native._Concern]") -> Report:
    names = _native.RULE_NAMES
    findings = [Finding(rule, names[rule], 0, 0, path) for rule, _, path, _, _ in concerns]
    first = findings[0]
    return Report(ScanResult(False, first.rule_id, first.rule_name, concerns[0][3]), findings)


def _snapshot(args: Any) -> Any:
    """What the person is asked about must be what runs, whatever happens to the original."""
    if type(args) is dict and all(type(value) in _FIXED for value in args.values()):
        return args.copy()
    try:
        return deepcopy(args)
    except TypeError:  # Such as a read-only mapping, or a handle among the arguments.
        return dict(args) if hasattr(args, "keys") else args
