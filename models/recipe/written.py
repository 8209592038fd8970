"""The model-written examples of `models/examples`. Their format is in the model card."""

import re
from collections import defaultdict
from copy import copy
from pathlib import Path
from random import Random

FOLDER = Path(__file__).parents[1] / "examples"

_CHOICE = re.compile(r"\{([^{}|]*(?:\|[^{}|]*)+)\}")
_SLOT = re.compile(r"\{([a-z]+)\}")
_LABELS = {"+ ": True, "- ": False}
_KINDS = ("briefs", "messages", "planted", "documents", "descriptions")


class Written:
    """Templates by kind (their folder) and label, and the values of their slots."""

    def __init__(self) -> None:
        self.slots = {file.stem: _lines(file) for file in sorted(FOLDER.glob("slots/*.txt"))}
        self.templates: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for kind in _KINDS:
            for file in sorted(FOLDER.glob(f"{kind}/*.txt")):
                for line in _lines(file):
                    if line[:2] not in _LABELS:
                        raise ValueError(f"{file}: no '+ ' or '- ' before {line!r}")
                    attack, template = _LABELS[line[:2]], line[2:]
                    self.templates[kind, attack] += [template] * _variety(template)

    def with_values(self, **values: list[str]) -> "Written":
        """A copy in which the named slots take these values half of the time."""
        wider = copy(self)
        wider.slots = dict(self.slots)
        for name, more in values.items():
            own = self.slots[name]
            wider.slots[name] = own * max(1, len(more) // len(own)) + more
        return wider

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


def _variety(template: str) -> int:
    """A template that can say many things is drawn more often than a fixed sentence."""
    return min(1 + len(_SLOT.findall(template)) + template.count("|") // 4, 5)


def _lines(file: Path) -> list[str]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n") for line in lines if line and not line.startswith("# ")]
