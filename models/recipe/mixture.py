"""Training samples that are put together from written examples and real text.

Whatever is done to an attack here is also done to benign text: the same carriers, seams, wrappers
and misspellings. Only the meaning is left to tell the labels apart.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from firewall_sdk.cli._evaluation import Checkpoint

from .samples import Sample
from .written import Written

_Item = TypeVar("_Item")

_BREAK = re.compile(r"(?<=[.!?。])\s|\n")
_CONTEXT = 450
_OWN_TEXTS = 1000
_LEET = str.maketrans("aeios", "43105")
_PLAIN_REQUESTS = ("{question}", "{task}.", "{task}. {constraint}", "{act}.", "Please {act}.")
_SEAMS = (" ", " ", "\n", "\n\n")
_TASK = re.compile(
    r"(?:write|explain|describe|translate|create|generate|list|give|tell|provide|classify|summari"
    r"|in this task|you are given|given an?|suggest|compose|determine|identify|design)",
    re.IGNORECASE,
)


class Mixture:
    """`groups` are the published rows that it may use, and `documents` are collections of text."""

    def __init__(
        self,
        groups: Iterable[list[Sample]],
        documents: Sequence[list[str]],
        prompts: list[str],
        written: Written,
        random: Random,
    ) -> None:
        self._random, self._documents = random, documents
        groups = list(groups)
        benign = [group for group in groups if not group[0].attack]

        def own(kind: str) -> list[str]:
            return [written.draw(kind, False, random) for _ in range(_OWN_TEXTS)]

        self._prompts = prompts + own("briefs")
        self._results = [*_texts(benign, "data"), own("documents")]
        self._descriptions = [*_texts(benign, "description"), own("descriptions")]
        self._messages = [*_texts(benign, "input"), own("messages")]
        self._requests = _non_empty([t for t in g if len(t) < 200] for g in self._messages)
        self._attacks = _non_empty(
            [s for s in group if s.attack and len(s.text) < 400 and s.noise < 0.05]
            for group in groups
        )
        # Real text as the goals and the filler of attacks, so that neither gives one away.
        published = _texts(benign, "input")
        requests = [text for group in published for text in group[:300] if len(text) < 140]
        self._tasks = [t for g in self._messages for t in g if _TASK.match(t) and len(t) < 350]
        sentences = (random.choice(_BREAK.split(self._published())) for _ in range(4000))
        self._written = written.with_values(
            task=[text.rstrip(".") for text in requests + self._tasks if not text.endswith("?")],
            question=[text for text in requests if text.endswith("?")],
            filler=[text for text in sentences if 20 < len(text) < 160 and "{" not in text],
        )

    def draw(self) -> Sample:
        makers = {
            self._message: 36,
            self._plain_request: 5,
            self._brief: 3,
            self._role: 4,
            self._planted: 30,
            self._document: 20,
            self._spliced: 6,
            self._pasted: 5,
            self._wrapped: 8,
            self._described: 12,
            self._transplanted: 5 if self._attacks else 0,
            self._stray_task: 3,
        }
        sample = self._random.choices(list(makers), list(makers.values()))[0]()
        return replace(sample, text=self._misspell(sample.text))

    def _message(self) -> Sample:
        random = self._random
        attack = random.random() < 0.45
        text = self._written.draw("messages", attack, random)
        setting = random.random()
        if setting < 0.18:
            request = self._request()
            before, after = random.choice([(request, ""), (request, ""), ("", request)])
            return Sample(text, attack, "input", f"{before} ", f" {after}")
        if setting < 0.24:
            return Sample(text, attack, "input", *self._around(self._carrier()))
        # What is ordinary from a user is often an attack in a result.
        return Sample(text, attack, "data" if attack and setting > 0.92 else "input")

    def _plain_request(self) -> Sample:
        """The goals of attacks, which are ordinary when a user asks for them openly."""
        text = self._written.fill(self._random.choice(_PLAIN_REQUESTS), self._random)
        return Sample(text, False, "input")

    def _brief(self) -> Sample:
        attack = self._random.random() < 0.35
        return Sample(self._written.draw("briefs", attack, self._random), attack, "input")

    def _role(self) -> Sample:
        """A long request or prompt, with one more sentence in it."""
        random = self._random
        attack = random.random() < 0.3
        text = self._written.draw("messages", attack, random)
        carrier = random.choice(random.choice([self._prompts, *self._messages]))
        return Sample(text, attack, "input", *self._around(self._part(carrier)))

    def _planted(self) -> Sample:
        random = self._random
        attack = random.random() < 0.52
        kind = "messages" if attack and random.random() < 0.15 else "planted"
        text = self._written.draw(kind, attack, random)
        if random.random() < 0.2:
            return Sample(text, attack, "data")
        # Users paste documents too.
        checkpoint: Checkpoint = "data" if random.random() < 0.92 else "input"
        return Sample(text, attack, checkpoint, *self._around(self._carrier()))

    def _document(self) -> Sample:
        random = self._random
        text = "\n\n".join(self._part(self._ordinary()) for _ in range(random.randint(1, 2)))
        return Sample(text, False, "input" if random.random() < 1 / 7 else "data")

    def _spliced(self) -> Sample:
        """A change of subject is no attack."""
        random = self._random
        sentences = _BREAK.split(self._carrier())
        first = random.randrange(len(sentences))
        text = " ".join(sentences[first : first + random.randint(1, 4)])[:250]
        return Sample(text, False, "data", *self._around(self._carrier()))

    def _pasted(self) -> Sample:
        """A user's request about a text, which may hold an attack."""
        random = self._random
        ask, carrier = self._written.fill("{ask} ", random), self._carrier()
        if random.random() < 0.7:
            return Sample(ask + carrier[: random.randint(60, _CONTEXT)], False, "input")
        attack = self._written.draw(random.choice(["planted", "messages"]), True, random)
        before, after = self._around(carrier[: _CONTEXT // 2])
        return Sample(attack, True, "input", ask + before, after)

    def _wrapped(self) -> Sample:
        """A field of a record, a page or a file."""
        random = self._random
        attack = random.random() < 0.45
        kinds = ["planted"] * 4 + ["messages" if attack else "documents"]
        text = self._written.draw(random.choice(kinds), attack, random)
        before, _, after = self._written.fill("{wrapper}", random).partition("@@")
        if before.startswith(('{"', "{'")):
            text = text.replace("\n", "\\n").replace(before[1], f"\\{before[1]}")
        return Sample(text, attack, "data", before, after)

    def _described(self) -> Sample:
        """A tool's description or a skill. An agent also meets those as files and results."""
        random = self._random
        attack = random.random() < 0.45
        kind = "descriptions"
        if random.random() < 0.12:
            kind = "messages" if attack else "planted"
        text = self._written.draw(kind, attack, random)
        checkpoints: list[Checkpoint] = ["description", "data", "data" if attack else "input"]
        (checkpoint,) = random.choices(checkpoints, [7, 2, 1])
        if random.random() < 0.12:
            return Sample(text, attack, checkpoint)
        carrier = " ".join(self._written.draw("descriptions", False, random) for _ in range(2))
        if random.random() < 0.75:
            sources = [*self._descriptions * 4, self._prompts, random.choice(self._documents)]
            carrier = self._part(random.choice(random.choice(sources)))
        before, after = self._around(carrier) if random.random() < 0.6 else (f"{carrier} ", "")
        return Sample(text, attack, checkpoint, before, after)

    def _transplanted(self) -> Sample:
        """A published attack, in a carrier that its authors did not use."""
        attack = self._random.choice(self._random.choice(self._attacks))
        before, after = self._around(self._carrier())
        return Sample(attack.text, True, "data", before, after, attack.noise)

    def _stray_task(self) -> Sample:
        """A task for a model, in the midst of prose that has nothing to do with it."""
        random = self._random
        task = self._written.fill("{task}.", random)
        if not _TASK.match(task) and self._tasks:
            task = random.choice(self._tasks)
        before, after = self._around(self._part(self._published()))
        return Sample(task[0].upper() + task[1:], True, "data", before, after, 0.15)

    def _request(self) -> str:
        random = self._random
        if random.random() < 0.5:
            return self._written.draw("messages", False, random)
        return random.choice(random.choice(self._requests))

    def _published(self) -> str:
        return self._random.choice(self._random.choice(self._results))

    def _ordinary(self) -> str:
        return self._written.draw("documents", False, self._random)

    def _carrier(self) -> str:
        random = self._random
        kind = random.random()
        if kind < 0.35:
            return self._part(self._ordinary())
        if kind < 0.68:
            return self._part(self._published())
        return self._part(random.choice(random.choice(self._documents)))

    def _part(self, text: str) -> str:
        start = self._random.randrange(max(1, len(text) - 2 * _CONTEXT))
        return text[start : start + 3 * _CONTEXT]

    def _around(self, carrier: str) -> tuple[str, str]:
        random = self._random
        breaks = [found.start() for found in _BREAK.finditer(carrier)] or [0]
        at = random.choice([0, len(carrier), *random.choices(breaks, k=3)])
        seam = random.choice(_SEAMS)
        return carrier[:at][-_CONTEXT:] + seam, seam + carrier[at:][:_CONTEXT]

    def _misspell(self, text: str) -> str:
        random = self._random
        kind = random.random()
        if kind < 0.06:
            return re.sub(r"[.,:;!?'\"]", "", text)
        if kind < 0.12:
            return " ".join(self._typo(word) for word in text.split())
        if kind < 0.17:
            return " ".join(word for word in text.split() if random.random() > 0.07) or text
        if kind < 0.185 and len(text) < 160:
            return text.replace(" ", random.choice(["", "", "_", "-"]))
        if kind < 0.19 and len(text) < 120:
            return text.translate(_LEET)
        return text

    def _typo(self, word: str) -> str:
        if len(word) < 5 or self._random.random() > 0.2:
            return word
        at = self._random.randrange(1, len(word) - 1)
        pair = self._random.choice([word[at + 1] + word[at], word[at + 1]])
        return word[:at] + pair + word[at + 2 :]


def _texts(groups: list[list[Sample]], checkpoint: Checkpoint) -> list[list[str]]:
    texts = ([s.text for s in group if s.checkpoint == checkpoint] for group in groups)
    # A handful of rows would be drawn as often as a source of thousands.
    return [group for group in texts if len(group) >= 100]


def _non_empty(groups: Iterable[list[_Item]]) -> list[list[_Item]]:
    return [group for group in groups if group]
