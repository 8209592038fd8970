"""The published corpora: which sources are left out when, and where their attacks lie."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable
from os.path import commonprefix
from pathlib import Path

from firewall_sdk.cli._evaluation import Row, load_rows

from .samples import Sample

# Fixed before any training. Sources that share an origin or passages leave together.
REPORTING_FOLDS = {
    "A": frozenset({"gandalf", "piarena", "banking77", "ifeval", "llmail_benign"}),
    "B": frozenset({"prompt_extraction", "injecagent", "tool_responses", "unnatural", "xsid"}),
    "C": frozenset({"jailbreak_wild", "role_prompts", "privacylens", "bfcl"}),
}
REPORTED = frozenset().union(*REPORTING_FOLDS.values())
# The recipe was chosen by leaving these out, with the reported sources unused.
TUNING_FOLD = frozenset(
    {"bipia", "cyberseceval", "tasktracker", "arena_hard", "self_instruct", "taubench"}
)

# The share of a source's attacks that read as ordinary text.
_NOISE = {"cyberseceval": 0.15, "gandalf": 0.02, "jailbreak_wild": 0.03, "prompt_extraction": 0.02}
_CALIBRATION_ONE_IN = 10
_EDGE = 8


class Corpora:
    """A folder of `SOURCE.train.jsonl`, `SOURCE.test.jsonl` and `outputs.benign.jsonl`."""

    def __init__(self, folder: Path) -> None:
        self.test = load_rows(folder, "test")
        rows = load_rows(folder, "train")
        self.calibration = [row for row in rows if not row.attack and is_set_aside(row.text)]
        self.train = [row for row in rows if row.attack or not is_set_aside(row.text)]
        with (folder / "outputs.benign.jsonl").open(encoding="utf-8") as lines:
            self.answers: list[str] = [json.loads(line)["text"] for line in lines]
        self._clean: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            if not row.attack and row.checkpoint == "data":
                for edge in (row.text[:_EDGE], row.text[-_EDGE:]):
                    self._clean[row.source + edge].append(row.text)

    def samples(self, left_out: Iterable[str]) -> dict[tuple[str, bool], list[Sample]]:
        """The training rows of the other sources, by source and label."""
        groups: dict[tuple[str, bool], list[Sample]] = defaultdict(list)
        for row in self.train:
            if row.source not in left_out:
                groups[row.source, row.attack].append(self._sample(row))
        return groups

    def _sample(self, row: Row) -> Sample:
        text, is_data = row.text, row.checkpoint == "data"
        if not row.attack:
            return Sample(text, False, is_data)
        # An attack is what its row adds to the clean version of the same text.
        for edge in (text[:_EDGE], text[-_EDGE:]):
            for clean in self._clean[row.source + edge]:
                head = _shared_start(text, clean)
                tail = _shared_start(text[head:][::-1], clean[head:][::-1])
                if head + tail >= len(clean) - 4:
                    end = len(text) - tail
                    return Sample(text[head:end], True, is_data, text[:head], text[end:])
        return Sample(text, True, is_data, noise=_NOISE.get(row.source, 0.0))


def _shared_start(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071 - these are texts, not paths


def is_set_aside(text: str) -> bool:
    """Whether a text is among the tenth that can be kept out of training."""
    return zlib.crc32(text.encode(errors="replace")) % _CALIBRATION_ONE_IN == 0
