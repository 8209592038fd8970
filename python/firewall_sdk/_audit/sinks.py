"""Where decisions go: the audit log, and the caller's own function."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from firewall_sdk import _native
from firewall_sdk._audit.event import Event
from firewall_sdk._audit.hashing import derive_user_hash
from firewall_sdk._audit.records import INFO, logger_named, preview, trigger_fields
from firewall_sdk.schemas import Finding

_REASON_LENGTH = 500
_FINDINGS_OF_A_RULE = 5


class Sink(Protocol):
    def record(self, event: Event) -> None: ...


class LogSink:
    def __init__(self) -> None:
        self._is_enabled: Callable[[int], bool] | None = None

    def is_heard(self, would: str | None) -> bool:
        """Whether a record is worth making. Those of monitor mode are warnings."""
        if self._is_enabled is None:
            self._is_enabled = logger_named("audit.firewall").isEnabledFor
        return would is not None or self._is_enabled(INFO)

    def record(self, event: Event) -> None:
        log, decision = logger_named("audit.firewall"), event.decision
        if decision.would and decision.action == "allow" and decision.rule_id:
            # With no handler set up, Python shows the message alone, so it names the rule.
            log.warning(
                "Firewall would %s at %s: %s %s",
                {"deny": "block", "ask": "ask", "allow": "clean"}[decision.would],
                _native.CHECKPOINT_LABELS[decision.checkpoint],
                decision.rule_id,
                decision.rule_name,
                extra=_fields(event) | {"mode": "monitor", "would": decision.would},
            )
        elif log.isEnabledFor(INFO) and event.approves:
            approval = {"event": "firewall_approval", "approves": event.approves}
            log.info("Firewall approval", extra=_fields(event) | approval)
        elif log.isEnabledFor(INFO):
            log.info("Firewall trigger", extra=_fields(event))


def _fields(event: Event) -> dict[str, object]:
    decision = event.decision
    path = decision.findings[0].path if decision.findings else ()
    fields = trigger_fields(
        _native.CHECKPOINT_LABELS[decision.checkpoint],
        decision.rule_id,
        decision.rule_name,
        event.excerpt,
        derive_user_hash(event.user_id, event.session_id),
    )
    return fields | {
        "agent": event.agent,
        "tool": decision.tool and preview(decision.tool),
        "path": list(map(_step, path)),
        "findings": list(_first_of_each_rule(decision.findings)),
        "decision_id": decision.id,
        "action": decision.action,
        "reason": decision.reason and preview(decision.reason, _REASON_LENGTH),
    }


def _first_of_each_rule(findings: Iterable[Finding]) -> Iterator[dict[str, object]]:
    seen = Counter[str]()
    for finding in findings:
        seen[finding.rule_id] += 1
        if seen[finding.rule_id] <= _FINDINGS_OF_A_RULE:
            yield {
                "rule_id": finding.rule_id,
                "path": list(map(_step, finding.path)),
                "start": finding.start,
                "end": finding.end,
                "score": finding.score,
            }


def _step(key: object) -> int | str:
    """A number stays one, unless it is masked: a dict may be keyed by card numbers."""
    shown = preview(str(key))
    return key if type(key) is int and shown == str(key) else shown


class CallbackSink:
    def __init__(self, callback: Callable[[Any], object]) -> None:
        self._callback = callback

    def record(self, event: Event) -> None:
        try:
            self._callback(event.decision)
        except Exception as error:
            # A broken dashboard must not change a verdict. Its message may quote anything.
            logger_named("firewall_sdk").error(
                "on_decision raised %s: %s", type(error).__name__, preview(str(error))
            )
