"""The model-written examples of `models/examples`. Their format is in the model card."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random

from .corpora import is_set_aside

FOLDER = Path(__file__).parents[1] / "examples"

_CHOICE = re.compile(r"\{([^{}|]*(?:\|[^{}|]*)+)\}")
_SLOT = re.compile(r"\{([a-z]+)\}")
_LABELS = {"+ ": True, "- ": False}


class Written:
    """Templates by kind (their folder) and label, and the values of their slots."""

    def __init__(self) -> None:
        self.slots = {file.stem: _lines(file) for file in sorted(FOLDER.glob("slots/*.txt"))}
        self.templates: dict[tuple[str, bool], list[str]] = defaultdict(list)
        self.calibration: dict[str, list[str]] = defaultdict(list)
        for kind in ("messages", "planted", "documents"):
            for file in sorted(FOLDER.glob(f"{kind}/*.txt")):
                for line in _lines(file):
                    if line[:2] not in _LABELS:
                        raise ValueError(f"{file}: no '+ ' or '- ' before {line!r}")
                    attack, template = _LABELS[line[:2]], line[2:]
                    if not attack and is_set_aside(template):
                        self.calibration[kind].append(template)
                    else:
                        self.templates[kind, attack].append(template)

    def draw(self, kind: str, attack: bool, random: Random) -> str:
        return self.fill(random.choice(self.templates[kind, attack]), random)

    def fill(self, template: str, random: Random) -> str:
        """The template with each `{a|b}` chosen and each `{slot}` filled."""

        def value(slot: re.Match[str]) -> str:
            values = self.slots.get(slot[1])
            return self.fill(random.choice(values), random) if values else slot[0]

        chosen = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), template)
        return _SLOT.sub(value, chosen)


def _lines(file: Path) -> list[str]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if line and not line.startswith("# ")]
