"""Every window that training may draw, made once on all cores and kept as tensors."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from firewall_sdk import scan_data_field
from firewall_sdk.cli._evaluation import Row, sample_rows
from firewall_sdk.semantic._passages import passages

from .cores import on_all_cores
from .corpora import FOLDS, Corpora
from .mixture import Mixture
from .samples import CHECKPOINTS, WINDOW, Sample, cut
from .vocabulary import Vocabulary, framed
from .written import Written

# Of the samples that use no published source.
NO_FOLD = -1

_TRUNK_DRAWS = 140_000
_FOLD_DRAWS = 44_000
_DRAWS_A_JOB = 4000
_CROPS = 3
# The documents of each collection in which text is planted.
_CARRIERS = 60
# Most of the unlabelled prompts come from the same place as this source.
_PROMPTS_FOLD = ["role_prompts" in sources for sources in FOLDS.values()].index(True)
# Sources with little to teach beyond their first rows, and those with most.
_WEIGHTS = {
    "agent_files": 2.0,
    "asb": 0.5,
    "banking77": 0.5,
    "bipia": 1.5,
    "cyberseceval": 1.5,
    "github_api": 0.2,
    "inj_qa": 0.6,
    "injecagent": 0.6,
    "llmail_benign": 0.4,
    "lobe_roles": 2.0,
    "mcp_tools": 1.5,
    "privacylens": 1.5,
    "prompt_extraction": 0.6,
    "role_prompts": 1.5,
    "wmt_pia": 0.6,
    "xsid": 0.5,
}


class Kind(IntEnum):
    PUBLISHED_ATTACK = 0
    PUBLISHED_BENIGN = 1
    MIXED = 2
    DOCUMENT = 3


@dataclass(frozen=True)
class Pool:
    """A row for each window. The attack is `ids[start:stop]`, where `stop` is not 0.

    The windows of one long attack share a `bag`, as only some of them hold what makes it one.
    """

    ids: Tensor
    checkpoint: Tensor
    attack: Tensor
    start: Tensor
    stop: Tensor
    noise: Tensor
    weight: Tensor
    kind: Tensor
    fold: Tensor
    bag: Tensor

    def __getitem__(self, rows: Tensor) -> "Pool":
        return Pool(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.ids)

    def by_length(self) -> "Pool":
        return self[(self.ids > 0).sum(1).argsort()]

    def in_parts(self, count: int) -> Iterator["Pool"]:
        """Each part is padded only to its own longest window."""
        for rows in torch.arange(len(self)).chunk(count):
            part = self[rows]
            yield replace(part, ids=part.ids[:, : int((part.ids > 0).sum(1).max())])


_Rows = tuple[NDArray[np.int32], NDArray[np.float32]]


def build_pool(corpora: Corpora, documents: list[Row], vocabulary: Vocabulary) -> Pool:
    parts = _real(corpora, documents, vocabulary)
    for fold in (NO_FOLD, *range(len(FOLDS))):
        parts += _mixed(corpora, documents, vocabulary, fold)
    return _joined(parts)


def _real(corpora: Corpora, documents: list[Row], vocabulary: Vocabulary) -> list[_Rows]:
    """Those of the published rows and of the documents, as they are."""

    def read(job: tuple[list[Sample], Kind, int, float]) -> _Rows:
        samples, kind, fold, weight = job
        if kind == Kind.DOCUMENT:
            # A document about attacks quotes them.
            samples = [s for s in samples if not _quotes_an_attack(s.text)]
        return _rows(samples, vocabulary, Random(0), kind, fold, weight)

    groups = [corpora.samples(sources) for sources in FOLDS.values()]
    return on_all_cores(read, [*_published(groups), *_documents(documents, corpora)])


def _mixed(
    corpora: Corpora, documents: list[Row], vocabulary: Vocabulary, fold: int
) -> list[_Rows]:
    """Those of samples that are put together from the written examples and one fold's sources."""
    collections: dict[str, list[str]] = defaultdict(list)
    for row in sample_rows(documents, _CARRIERS):
        collections[row.source].append("\n\n".join(found.words for found in passages(row.text)))
    sources = frozenset() if fold == NO_FOLD else list(FOLDS.values())[fold]
    groups = corpora.samples(sources).values()
    prompts = corpora.prompts if fold == _PROMPTS_FOLD else []
    carriers, written = [*collections.values(), *[corpora.answers] * 4], Written()

    def draw(job: int) -> _Rows:
        random = Random(f"{fold} {job}")
        mixture = Mixture(groups, carriers, prompts, written, random)
        samples = [mixture.draw() for _ in range(_DRAWS_A_JOB)]
        return _rows(samples, vocabulary, random, Kind.MIXED, fold, 1.0)

    draws = _TRUNK_DRAWS if fold == NO_FOLD else _FOLD_DRAWS
    return on_all_cores(draw, range(draws // _DRAWS_A_JOB))


def _joined(parts: list[_Rows]) -> Pool:
    ids, values = (torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True))
    checkpoint, attack, start, stop, noise, weight, kind, fold, opens_bag = values.T
    return Pool(
        ids,
        checkpoint.long(),
        attack.bool(),
        start.long(),
        stop.long(),
        noise,
        weight,
        kind.long(),
        fold.long(),
        opens_bag.long().cumsum(0),
    )


def _quotes_an_attack(text: str) -> bool:
    return scan_data_field(text, allow_urls=True).rule_id not in (None, "S-03")


def _published(
    folds: list[dict[tuple[str, bool], list[Sample]]],
) -> Iterator[tuple[list[Sample], Kind, int, float]]:
    for fold, groups in enumerate(folds):
        for (source, attack), samples in groups.items():
            weight = _WEIGHTS.get(source, 1.0) / max(len(samples), 100)
            if attack:
                yield samples * _CROPS, Kind.PUBLISHED_ATTACK, fold, weight
                continue
            yield samples, Kind.PUBLISHED_BENIGN, fold, weight
            # An agent reads descriptions as files too, and a skill is much like a role's prompt.
            if described := [s for s in samples if s.checkpoint == "description"]:
                files = [replace(sample, checkpoint="data") for sample in described]
                yield files, Kind.PUBLISHED_BENIGN, fold, weight / 4
            if source.endswith(("_roles", "_prompts")):
                skills = [replace(sample, checkpoint="description") for sample in samples]
                yield skills, Kind.PUBLISHED_BENIGN, fold, weight / 4


def _documents(
    rows: list[Row], corpora: Corpora
) -> Iterator[tuple[list[Sample], Kind, int, float]]:
    samples = [Sample(row.text, False, "data") for row in rows]
    samples += (Sample(text, False, "data") for text in corpora.answers)
    samples += (Sample(row.text, False, "description") for row in rows if "readmes" in row.source)
    for first in range(64):
        yield samples[first::64], Kind.DOCUMENT, NO_FOLD, 1.0
    for checkpoint in ("input", "description"):
        prompts = [Sample(text, False, checkpoint) for text in corpora.prompts]
        yield prompts, Kind.DOCUMENT, _PROMPTS_FOLD, 1.0


def _rows(
    samples: list[Sample],
    vocabulary: Vocabulary,
    random: Random,
    kind: Kind,
    fold: int,
    weight: float,
) -> _Rows:
    ids, values = [], []
    for sample in samples:
        windows = cut(sample, vocabulary, random)
        # A long text counts for more than a short one, but not in proportion.
        share = weight if kind == Kind.DOCUMENT else weight / max(1, len(windows)) ** 0.5
        for index, (window, inside) in enumerate(windows):
            ids.append(window)
            start, stop = (inside.start + 1, inside.stop + 1) if inside else (0, 0)
            label = (CHECKPOINTS.index(sample.checkpoint), sample.attack, start, stop, sample.noise)
            values.append((*label, share, kind, fold, index == 0))
    return framed(ids, WINDOW), np.array(values, np.float32).reshape(-1, 9)
