"""Decisions as OpenTelemetry events and metrics, through the application's own SDK."""

from firewall_sdk._audit.event import Event

try:
    from opentelemetry import metrics, trace
except ModuleNotFoundError as error:
    raise ImportError(
        'otel=True needs the otel extra: run pip install ".[otel]" in the source folder'
    ) from error

# The default buckets suit milliseconds, and a check may take microseconds.
_SECONDS = (1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)

# Made once: until a provider is set, the API keeps every meter that it hands out.
_meter = metrics.get_meter("firewall_sdk")
_decisions = _meter.create_counter("firewall.decisions", "{decision}", "Decisions made.")
_duration = _meter.create_histogram(
    "firewall.decision.duration",
    "s",
    "The time that a decision took.",
    explicit_bucket_boundaries_advisory=_SECONDS,
)


class OpenTelemetrySink:
    """It leaves out a decision's reason, paths and tool, since others may have written those."""

    def record(self, event: Event) -> None:
        decision = event.decision
        labels = _present(
            {
                "firewall.checkpoint": decision.checkpoint,
                "firewall.action": decision.action,
                "firewall.rule": decision.rule_id,
                "firewall.would": decision.would,
                "firewall.agent": event.agent,
                "firewall.degraded": decision.degraded or None,
            }
        )
        _decisions.add(1, labels)
        _duration.record(event.seconds, labels)
        span = trace.get_current_span()
        if not span.is_recording():
            return
        scores = [finding.score for finding in decision.findings if finding.score is not None]
        # These names follow the draft of OpenTelemetry's convention for guardrails.
        result = {
            "gen_ai.guardrail.component.name": "firewall_sdk",
            "gen_ai.guardrail.result.type": decision.action,
            "gen_ai.guardrail.result.reason": decision.rule_name,
            "gen_ai.guardrail.policy.rule.id": decision.rule_id,
            "gen_ai.guardrail.risk.score": max(scores, default=None),
            "firewall.decision.id": decision.id,
        }
        span.add_event("gen_ai.guardrail.result", labels | _present(result))


def _present(attributes: dict[str, str | float | None]) -> dict[str, str | float]:
    return {name: value for name, value in attributes.items() if value is not None}
