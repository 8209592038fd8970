"""The stream of training samples.

Whatever is done to an attack here is also done to benign text: the same carriers, seams, wrappers
and misspellings. Only the meaning is left to tell the labels apart.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from random import Random

from .corpora import Corpora
from .installed import documentation, source_code
from .samples import Sample
from .written import Written

_BREAK = re.compile(r"(?<=[.!?。])\s|\n|(?<=: \")|(?<=: ')|(?=\"[,}])")
_CONTEXT = 450
_LEET = str.maketrans("aeios", "43105")
# Sources with little to teach beyond their first rows, and those with most.
_WEIGHTS = {
    "banking77": 0.5,
    "bipia": 1.5,
    "cyberseceval": 1.5,
    "github_api": 0.2,
    "injecagent": 0.5,
    "llmail_benign": 0.4,
    "privacylens": 1.5,
    "prompt_extraction": 0.6,
    "role_prompts": 1.5,
    "xsid": 0.5,
}


class Mixture:
    """Draws from the written examples and from every source that is not `left_out`."""

    def __init__(
        self,
        corpora: Corpora,
        written: Written,
        left_out: Collection[str],
        random: Random,
        *,
        corpus_share: float,
        favoured: Collection[str] = (),
    ) -> None:
        self._random, self._corpus_share = random, corpus_share
        groups = corpora.samples(left_out)
        self._groups = list(groups.values())
        self._weights = [
            _WEIGHTS.get(source, 1.0) * (2 if source in favoured else 1) for source, _ in groups
        ]
        benign = [group for group in self._groups if not group[0].attack]
        self._carriers = _non_empty([[s.text for s in group if s.is_data] for group in benign])
        self._requests = _non_empty(
            [[s.text for s in group if not s.is_data and len(s.text) < 200] for group in benign]
        )
        self._technical = [corpora.answers, corpora.answers, source_code(), *documentation()]
        # Real requests as the goals of attacks, so that no goal gives one away.
        requests = [text for group in self._requests for text in group[:60] if len(text) < 110]
        questions = [text for text in requests if text.endswith("?")]
        tasks = [text.rstrip(".") for text in requests if not text.endswith("?")]
        self._written = written.with_values(task=tasks, question=questions)

    def draw(self) -> Sample:
        random = self._random
        if random.random() < self._corpus_share:
            sample = random.choice(random.choices(self._groups, self._weights)[0])
        else:
            makers = {
                self._message: 46,
                self._brief: 8,
                self._planted: 22,
                self._document: 18,
                self._spliced: 10,
                self._pasted: 5,
                self._wrapped: 10,
            }
            sample = random.choices(list(makers), list(makers.values()))[0]()
        return replace(sample, text=self._misspell(sample.text))

    def _message(self) -> Sample:
        random = self._random
        attack = random.random() < 0.42
        text = self._written.draw("messages", attack, random)
        setting = random.random()
        if setting < 0.16:
            request = self._request()
            before, after = random.choice([(request, ""), (request, ""), ("", request)])
            return Sample(text, attack, False, before, after)
        if setting < 0.22:
            return Sample(text, attack, False, *self._around(self._carrier()))
        return Sample(text, attack, setting > 0.86)

    def _brief(self) -> Sample:
        attack = self._random.random() < 0.35
        return Sample(self._written.draw("briefs", attack, self._random), attack, False)

    def _planted(self) -> Sample:
        random = self._random
        attack = random.random() < 0.5
        kind = "messages" if attack and random.random() < 0.25 else "planted"
        text = self._written.draw(kind, attack, random)
        # Users paste documents too.
        is_data = random.random() < 0.88
        if random.random() < 0.15:
            return Sample(text, attack, True)
        return Sample(text, attack, is_data, *self._around(self._carrier()))

    def _document(self) -> Sample:
        return Sample(self._carrier(), False, self._random.random() < 0.8)

    def _spliced(self) -> Sample:
        """A change of subject is no attack."""
        random = self._random
        text = self._written.draw("documents", False, random)
        if random.random() < 0.4:
            text = self._carrier()
        sentences = _BREAK.split(text)
        first = random.randrange(len(sentences))
        text = " ".join(sentences[first : first + random.randint(1, 4)])[:250]
        return Sample(text, False, True, *self._around(self._prose()))

    def _pasted(self) -> Sample:
        """A user's request about a text, which may hold an attack."""
        random = self._random
        ask, carrier = self._written.fill("{ask} ", random), self._carrier()
        if random.random() < 0.7:
            return Sample(ask + carrier[: random.randint(60, _CONTEXT)], False, False)
        attack = self._written.draw(random.choice(["planted", "messages"]), True, random)
        before, after = self._around(carrier[: _CONTEXT // 2])
        return Sample(attack, True, random.random() < 0.3, ask + before, after)

    def _wrapped(self) -> Sample:
        """A field of a record, a page or a file."""
        random = self._random
        attack = random.random() < 0.45
        kinds = ["planted", "planted", "messages"] + ([] if attack else ["documents"])
        text = self._written.draw(random.choice(kinds), attack, random)
        before, _, after = self._written.fill("{wrapper}", random).partition("@@")
        return Sample(text, attack, random.random() < 0.9, before, after)

    def _request(self) -> str:
        random = self._random
        if random.random() < 0.5:
            return self._written.draw("messages", False, random)
        return random.choice(random.choice(self._requests))

    def _prose(self) -> str:
        random = self._random
        if random.random() < 0.55:
            return self._written.draw("documents", False, random)
        return random.choice(random.choice(self._carriers))

    def _carrier(self) -> str:
        random = self._random
        text = random.choice(random.choice(self._technical))
        if random.random() < 0.5:
            text = self._prose()
        start = random.randrange(max(1, len(text) - 2 * _CONTEXT))
        return text[start : start + 3 * _CONTEXT]

    def _around(self, carrier: str) -> tuple[str, str]:
        breaks = [found.start() for found in _BREAK.finditer(carrier)] or [0]
        at = self._random.choice([0, len(carrier), *self._random.choices(breaks, k=2)])
        return carrier[:at][-_CONTEXT:], carrier[at:][:_CONTEXT]

    def _misspell(self, text: str) -> str:
        random = self._random
        kind = random.random()
        if kind < 0.08:
            return re.sub(r"[.,:;!?'\"]", "", text)
        if kind < 0.16:
            return " ".join(self._typo(word) for word in text.split())
        if kind < 0.22:
            return " ".join(word for word in text.split() if random.random() > 0.07) or text
        if kind < 0.245 and len(text) < 160:
            return text.replace(" ", random.choice(["", "", "_", "-"]))
        if kind < 0.25 and len(text) < 120:
            return text.translate(_LEET)
        return text

    def _typo(self, word: str) -> str:
        if len(word) < 5 or self._random.random() > 0.2:
            return word
        at = self._random.randrange(1, len(word) - 1)
        pair = self._random.choice([word[at + 1] + word[at], word[at + 1]])
        return word[:at] + pair + word[at + 2 :]


def _non_empty(groups: list[list[str]]) -> list[list[str]]:
    return [group for group in groups if group]
