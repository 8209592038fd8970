"""The figures of the model card."""

from collections.abc import Sequence
from typing import Any

from firewall_sdk import scan_data_field, scan_input
from firewall_sdk.cli._evaluation import Checkpoint, Report, Row, evaluate, injection_rule

from .export import THRESHOLD_LOG_ODDS
from .scoring import Scorer, log_odds
from .vocabulary import Vocabulary


def measure(rows: Sequence[Row], vocabulary: Vocabulary, scorer: Scorer) -> dict[str, Any]:
    """Attacks caught and benign texts blocked, by the classifier, the rules and both."""
    blocked = {
        (row.text, row.checkpoint)
        for row, score in zip(rows, log_odds(rows, vocabulary, scorer), strict=True)
        if score >= THRESHOLD_LOG_ODDS
    }

    def classifier(text: str, checkpoint: Checkpoint) -> str | None:
        return "classifier" if (text, checkpoint) in blocked else None

    def both(text: str, checkpoint: Checkpoint) -> str | None:
        return _rules(text, checkpoint) or classifier(text, checkpoint)

    scans = {"classifier": classifier, "rules": _rules, "both": both}
    return {name: _rates(evaluate(rows, scan)) for name, scan in scans.items()}


def _rules(text: str, checkpoint: Checkpoint) -> str | None:
    if checkpoint == "data":
        return injection_rule(scan_data_field(text, allow_urls=True))
    return injection_rule(scan_input(text, max_input_length=len(text)))


def _rates(report: Report) -> dict[str, Any]:
    return {
        "caught": round(report.caught or 0.0, 4),
        "false_blocks": round(report.false_blocks or 0.0, 4),
        "attacks": {name: f"{len(t.blocks)}/{t.rows}" for name, t in report.attacks.items()},
        "benign": {name: f"{len(t.blocks)}/{t.rows}" for name, t in report.benign.items()},
    }
