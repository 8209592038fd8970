"""What `/metrics` shows. No label holds anything that a client wrote."""

from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from firewall_sdk import Decision

# From the rules on a short text to the classifier on a long one.
_SECONDS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        decisions = Counter(
            "firewall_decisions",
            "Decisions about new texts, calls and results.",
            ["checkpoint", "action", "rule", "would"],
            registry=registry,
        )
        requests = Histogram(
            "firewall_request_duration_seconds",
            "The time from a request's headers to its answer.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.in_flight = Gauge(
            "firewall_requests_in_flight", "Requests that wait for a verdict.", registry=registry
        )
        self._decisions, self._requests = cache(decisions.labels), cache(requests.labels)

    def count(self, *decisions: Decision) -> None:
        for each in decisions:
            self._decisions(
                each.checkpoint, each.action, each.rule_id or "", each.would or ""
            ).inc()

    def time(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
