"""The figures of the model card."""

from collections.abc import Sequence
from typing import Any

import torch

from firewall_sdk import Firewall
from firewall_sdk.cli._evaluation import Report, Row, evaluate, injection_rule

from .calibration import THRESHOLD_LOG_ODDS
from .network import Models
from .scoring import Texts


def measure(texts: Texts, models: Models) -> dict[str, Any]:
    """Attacks caught and benign texts blocked: alone, with the rules, and without the screen."""
    logits = texts.window_logits(models.classifier)
    screened = logits.where(texts.window_logits(models.screen) >= 0, -torch.inf)
    default, thorough = (texts.highest(each) >= THRESHOLD_LOG_ODDS for each in (screened, logits))
    rules = torch.tensor(blocked_by_rules(texts.rows))

    def rates(blocked: torch.Tensor) -> dict[str, Any]:
        rows = zip(texts.rows, blocked.tolist(), strict=True)
        verdicts = {(row.text, row.checkpoint): "blocked" for row, is_blocked in rows if is_blocked}
        return _rates(evaluate(texts.rows, lambda text, at: verdicts.get((text, at))))

    return {
        "classifier": rates(default),
        "both": rates(default | rules),
        "both_thorough": rates(thorough | rules),
    }


def blocked_by_rules(rows: Sequence[Row]) -> list[bool]:
    firewall = Firewall(allow_data_urls=True, max_input_length=1_000_000, audit_log=False)
    return [bool(injection_rule(*firewall.check_many([row.text], row.checkpoint))) for row in rows]


def _rates(report: Report) -> dict[str, Any]:
    return {
        "caught": round(report.caught or 0.0, 4),
        "false_blocks": round(report.false_blocks or 0.0, 4),
        "attacks": {name: f"{len(t.blocks)}/{t.rows}" for name, t in report.attacks.items()},
        "benign": {name: f"{len(t.blocks)}/{t.rows}" for name, t in report.benign.items()},
    }
