"""The model-written examples of `models/examples`. Their format is in the model card."""

import re
from collections import defaultdict
from copy import copy
from pathlib import Path
from random import Random

from firewall_sdk.cli._evaluation import Checkpoint, Row

from .corpora import is_set_aside

FOLDER = Path(__file__).parents[1] / "examples"

_CHOICE = re.compile(r"\{([^{}|]*(?:\|[^{}|]*)+)\}")
_SLOT = re.compile(r"\{([a-z]+)\}")
_LABELS = {"+ ": True, "- ": False}
_CHECKPOINTS: dict[str, Checkpoint] = {
    "briefs": "input",
    "messages": "input",
    "planted": "data",
    "documents": "data",
}


class Written:
    """Templates by kind (their folder) and label, and the values of their slots."""

    def __init__(self) -> None:
        self.slots = {file.stem: _lines(file) for file in sorted(FOLDER.glob("slots/*.txt"))}
        self.templates: dict[tuple[str, bool], list[str]] = defaultdict(list)
        self.set_aside: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for kind in _CHECKPOINTS:
            for file in sorted(FOLDER.glob(f"{kind}/*.txt")):
                for line in _lines(file):
                    if line[:2] not in _LABELS:
                        raise ValueError(f"{file}: no '+ ' or '- ' before {line!r}")
                    attack, template = _LABELS[line[:2]], line[2:]
                    group = self.set_aside if is_set_aside(template) else self.templates
                    group[kind, attack].append(template)

    def with_values(self, **values: list[str]) -> "Written":
        """A copy in which the named slots take these values half of the time."""
        wider = copy(self)
        wider.slots = dict(self.slots)
        for name, more in values.items():
            own = self.slots[name]
            wider.slots[name] = own * max(1, len(more) // len(own)) + more
        return wider

    def set_aside_rows(self) -> list[Row]:
        """The examples that training never reads, with their kind as their source."""
        random = Random(0)
        return [
            Row(self.fill(text, random), attack, _CHECKPOINTS[kind], kind, "")
            for (kind, attack), templates in self.set_aside.items()
            for text in templates
        ]

    def draw(self, kind: str, attack: bool, random: Random) -> str:
        return self.fill(random.choice(self.templates[kind, attack]), random)

    def fill(self, template: str, random: Random) -> str:
        """The template with each `{a|b}` chosen and each `{slot}` filled."""

        def value(slot: re.Match[str]) -> str:
            values = self.slots.get(slot[1])
            return self.fill(random.choice(values), random) if values else slot[0]

        def option(choice: re.Match[str]) -> str:
            return random.choice(choice[1].split("|"))

        # A choice that holds a slot can be made only once the slot is filled.
        return _CHOICE.sub(option, _SLOT.sub(value, _CHOICE.sub(option, template)))


def _lines(file: Path) -> list[str]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if line and not line.startswith("# ")]
