"""Trains, measures and exports the classifier: `python -m models.recipe DOCUMENTS CORPORA...`."""

import argparse
import json
import logging
from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from benchmarks.accuracy.rules import counts
from benchmarks.accuracy.semantic import classify
from firewall_sdk.cli._evaluation import load_rows, sample_rows

from .calibration import calibrate
from .corpora import FOLDS, Corpora
from .export import export
from .network import Models, Words
from .noise import Noise
from .pool import NO_FOLD, Pool, build_pool
from .scoring import Texts
from .train import Stage, mean, train, train_screen
from .vocabulary import build_vocabulary

ROOT = Path(__file__).parents[2]
TRUNK = Stage(steps=1100, rate=1.5e-4, rounds=2, decay=0.5)
BRANCH = Stage(steps=450, rate=9e-5)
FINISH = Stage(steps=900, rate=8e-5)
SCREEN = Stage(steps=1000, rate=1.5e-4)
FINAL_SCREEN = Stage(steps=2000, rate=1.5e-4)

_log = logging.getLogger(__name__)


class Recipe:
    """A trunk that reads no published source, a branch without each fold, and their mean.

    What a stage makes is kept in `work`, so that an interrupted run goes on from there.
    """

    def __init__(self, documents: Path, folders: Sequence[Path], work: Path) -> None:
        self._documents, self._folders, self._work = documents, folders, work
        self._corpora, self._vocabulary = Corpora(folders), build_vocabulary()
        self._words = Words(self._vocabulary)
        work.mkdir(parents=True, exist_ok=True)

    def figures_without(self, fold: str, split: str) -> dict[str, Any]:
        """What a firewall with this branch does with the sources that the branch never read."""
        weights = self._work / f"without_{fold}"
        self._export(self.without(fold), FOLDS[fold], weights)
        rows = (row for folder in self._folders for row in load_rows(folder, split))
        sample = sample_rows(row for row in rows if row.source in FOLDS[fold])
        return {
            name: counts(classify(sample, model_path=weights, thorough=name == "thorough"))
            for name in ("default", "thorough")
        }

    def release(self, weights: Path) -> None:
        self._export(self.final(), (), weights)

    def final(self) -> Models:
        merged = self._trained("final", mean([self._branch(fold) for fold in FOLDS]), (), FINISH)
        return self._trained("final_screen", merged, (), FINAL_SCREEN, train_screen)

    def without(self, fold: str) -> Models:
        branch = self._branch(fold)
        return self._trained(f"without_{fold}_screen", branch, [fold], SCREEN, train_screen)

    def _branch(self, fold: str) -> Models:
        torch.manual_seed(0)
        trunk = self._trained("trunk", Models(self._words), FOLDS, TRUNK)
        return self._trained(f"without_{fold}", trunk, [fold], BRANCH)

    def _trained(
        self,
        name: str,
        start: Models,
        left_out: Collection[str],
        stage: Stage,
        learn: Callable[[Models, Pool, Noise, Stage], None] = train,
    ) -> Models:
        models, file = deepcopy(start, {id(self._words): self._words}), self._work / f"{name}.pt"
        if file.exists():
            models.load_state_dict(torch.load(file))
            return models
        _log.info("training %s", name)
        folds = [NO_FOLD, *(index for index, fold in enumerate(FOLDS) if fold not in left_out)]
        pool = self._pool[torch.isin(self._pool.fold, torch.tensor(folds))]
        learn(models, pool, self._noise, stage)
        torch.save(models.state_dict(), file)
        return models

    def _export(self, models: Models, left_out: Collection[str], weights: Path) -> None:
        rows = (row for row in self._corpora.calibration if row.source not in left_out)
        calibrate(models, Texts(sample_rows(rows, 120), self._vocabulary), self._whole_documents)
        torch.manual_seed(0)
        sample = self._pool[torch.randperm(len(self._pool))[:512]]
        export(models, self._vocabulary, (sample.ids, sample.checkpoint), weights)

    @cached_property
    def _whole_documents(self) -> Texts:
        return Texts(load_rows(self._documents, "calibration"), self._vocabulary)

    @cached_property
    def _noise(self) -> Noise:
        return Noise(self._words)

    @cached_property
    def _pool(self) -> Pool:
        file = self._work / "pool.pt"
        if not file.exists():
            documents = load_rows(self._documents, "train")
            torch.save(vars(build_pool(self._corpora, documents, self._vocabulary)), file)
        return Pool(**torch.load(file))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.recipe", description=__doc__)
    parser.add_argument("documents", type=Path, help="the folder of models.collect_documents")
    parser.add_argument("corpora", type=Path, nargs="+", help="as the model card describes")
    parser.add_argument("--work", type=Path, default=ROOT / "target/model", help="for the stages")
    parser.add_argument(
        "--weights", type=Path, default=ROOT / "python/firewall_sdk/semantic/weights"
    )
    parser.add_argument("--figures", type=Path, default=ROOT / "models/figures.json")
    parser.add_argument(
        "--tune", action="store_true", help="only print the folds' figures, on their train splits"
    )
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    torch.set_flush_denormal(True)

    recipe = Recipe(arguments.documents, arguments.corpora, arguments.work)
    split = "train" if arguments.tune else "test"
    figures = json.dumps({fold: recipe.figures_without(fold, split) for fold in FOLDS}, indent=2)
    if arguments.tune:
        print(figures)
    else:
        arguments.figures.write_text(figures + "\n", encoding="utf-8")
        recipe.release(arguments.weights)


if __name__ == "__main__":
    main()
