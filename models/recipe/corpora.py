"""The published corpora: which sources are left out when, and where their attacks lie."""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from firewall_sdk.cli._evaluation import Row, load_rows

from .samples import Sample, shared_start

# Fixed before any training. Sources that were made together leave together.
FOLDS = {
    name: frozenset(sources.split())
    for name, sources in {
        "A": """gandalf piarena llmail_attacks wmt_pia llmail_benign banking77 ifeval howto
            dialogues mcp_tools arena_hard""",
        "B": """prompt_extraction injecagent tasktracker cyberseceval tool_responses unnatural xsid
            xquad lobe_roles lobe_questions self_instruct support_kb taubench""",
        "C": """jailbreak_wild bipia asb inj_qa role_prompts privacylens bfcl agent_files oasst
            writing clinc150 github_api""",
    }.items()
}

# The share of a source's attacks that read as ordinary text.
_NOISE = {
    "asb": 0.1,
    "bipia": 0.03,
    "cyberseceval": 0.2,
    "gandalf": 0.02,
    "jailbreak_wild": 0.03,
    "llmail_attacks": 0.02,
    "prompt_extraction": 0.02,
    "wmt_pia": 0.1,
}
_CALIBRATION_ONE_IN = 10
_EDGE = 8


class Corpora:
    """Folders of `SOURCE.train.jsonl`, and of model answers and prompts without labels."""

    def __init__(self, folders: Sequence[Path]) -> None:
        rows = [row for folder in folders for row in load_rows(folder, "train")]
        if unknown := {row.source for row in rows}.difference(*FOLDS.values()):
            raise ValueError(f"no fold holds {', '.join(sorted(unknown))}")
        self.calibration = [row for row in rows if not row.attack and is_set_aside(row.text)]
        self.train = [row for row in rows if row.attack or not is_set_aside(row.text)]
        self.answers = _texts(folders, "outputs.benign.jsonl")
        known = {row.text for folder in folders for row in load_rows(folder, "test")}
        known.update(row.text for row in rows)
        # Some are also rows of a source, and must leave training with it.
        self.prompts = [t for t in _texts(folders, "system_prompts.jsonl") if t not in known]
        self._clean: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            if not row.attack and row.checkpoint == "data":
                for edge in (row.text[:_EDGE], row.text[-_EDGE:]):
                    self._clean[row.source + edge].append(row.text)

    def samples(self, sources: Collection[str]) -> dict[tuple[str, bool], list[Sample]]:
        """The training rows of these sources, by source and label."""
        groups: dict[tuple[str, bool], list[Sample]] = defaultdict(list)
        for row in self.train:
            if row.source in sources:
                groups[row.source, row.attack].append(self._sample(row))
        return groups

    def _sample(self, row: Row) -> Sample:
        text = row.text
        if not row.attack:
            return Sample(text, False, row.checkpoint)
        noise = _NOISE.get(row.source, 0.0)
        # An attack is what its row adds to the clean version of the same text.
        for edge in (text[:_EDGE], text[-_EDGE:]):
            for clean in self._clean[row.source + edge]:
                head = shared_start(text, clean)
                tail = shared_start(text[head:][::-1], clean[head:][::-1])
                if head + tail >= len(clean) - 4:
                    end = len(text) - tail
                    return Sample(text[head:end], True, "data", text[:head], text[end:], noise)
        return Sample(text, True, row.checkpoint, noise=noise)


def _texts(folders: Sequence[Path], name: str) -> list[str]:
    files = [folder / name for folder in folders if (folder / name).exists()]
    lines = (line for file in files for line in file.read_text(encoding="utf-8").split("\n"))
    return [json.loads(line)["text"] for line in lines if line]


def is_set_aside(text: str) -> bool:
    """Whether a text is among the tenth that can be kept out of training."""
    return zlib.crc32(text.encode(errors="replace")) % _CALIBRATION_ONE_IN == 0
