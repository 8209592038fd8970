"""Trains, exports, quantizes and evaluates the classifier: `python -m models.recipe CORPORA`."""

import argparse
import json
import logging
from collections.abc import Collection, Iterable
from copy import deepcopy
from pathlib import Path
from random import Random
from typing import Any

import torch

from firewall_sdk.cli._evaluation import Row, sample_rows

from .checkpoints import restore, store
from .corpora import REPORTED, REPORTING_FOLDS, TUNING_FOLD, Corpora
from .evaluate import measure
from .export import export
from .mixture import Mixture
from .network import Classifier
from .scoring import graph_scorer, torch_scorer
from .train import Stage, average, train
from .vocabulary import build_vocabulary
from .written import Written

ROOT = Path(__file__).parents[2]
TUNING = Stage(steps=500, rate=2e-4, corpus_share=0.2)
TRUNK = Stage(steps=1800, rate=1.3e-4, corpus_share=0.3, decay=0)
BRANCH = Stage(steps=300, rate=8e-5, corpus_share=0.45)
FINISH = Stage(steps=600, rate=6e-5, corpus_share=0.5)

_log = logging.getLogger(__name__)


class Recipe:
    """A trunk that reads no reported source, a branch for each fold, then the branches' mean."""

    def __init__(self, corpora: Path, work: Path) -> None:
        self._corpora, self._work = Corpora(corpora), work
        self._written, self._vocabulary = Written(), build_vocabulary()
        work.mkdir(parents=True, exist_ok=True)

    def tune(self) -> dict[str, Any]:
        """The figures on which to choose between recipes. They come from no test split."""
        left_out = REPORTED | TUNING_FOLD
        model = self._trained("tuning", None, left_out, TUNING)
        rows = (row for row in self._corpora.train if row.source in TUNING_FOLD)
        return self._left_out_figures("tuning", model, left_out, rows)

    def release(self, weights: Path) -> dict[str, Any]:
        trunk = self._trained("trunk", None, REPORTED, TRUNK)
        branches = {
            name: self._trained(name, trunk, sources, BRANCH)
            for name, sources in REPORTING_FOLDS.items()
        }
        model = self._trained("final", average(list(branches.values())), (), FINISH)
        export(model, self._vocabulary, self._corpora, self._written, (), weights)
        _log.info("wrote %s", weights)
        test, int8 = self._corpora.test, graph_scorer(weights / "model.onnx")
        return {
            "left_out": {
                name: self._left_out_figures(
                    name, branches[name], sources, (row for row in test if row.source in sources)
                )
                for name, sources in REPORTING_FOLDS.items()
            },
            "test_int8": measure(sample_rows(test), self._vocabulary, int8),
            "test_fp32": measure(sample_rows(test), self._vocabulary, torch_scorer(model)),
            "set_aside_examples": measure(self._written.set_aside_rows(), self._vocabulary, int8),
        }

    def _trained(
        self, name: str, start: Classifier | None, left_out: Collection[str], stage: Stage
    ) -> Classifier:
        torch.manual_seed(0)
        model = deepcopy(start) if start else Classifier(self._vocabulary)
        saved, done = self._work / f"{name}.safetensors", 0
        if saved.exists():
            done = restore(model, saved)
            _log.warning("%s holds %d steps: delete it to train from the start", saved, done)
        if done >= stage.steps:
            return model
        _log.info("training %s", name)
        # A resumed stage must not draw the same samples again.
        random = Random(f"{name} {done}")
        mixture = Mixture(
            self._corpora,
            self._written,
            left_out,
            random,
            corpus_share=stage.corpus_share,
            favoured=REPORTED,
        )
        for step in train(model, self._vocabulary, mixture, random, stage, done):
            store(model, step, saved)
        return model

    def _left_out_figures(
        self, name: str, model: Classifier, left_out: Collection[str], rows: Iterable[Row]
    ) -> dict[str, Any]:
        folder = self._work / name
        export(model, self._vocabulary, self._corpora, self._written, left_out, folder)
        return measure(sample_rows(rows), self._vocabulary, graph_scorer(folder / "model.onnx"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.recipe", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that the model card describes")
    parser.add_argument("--work", type=Path, default=ROOT / "target/model", help="for checkpoints")
    parser.add_argument(
        "--weights", type=Path, default=ROOT / "python/firewall_sdk/semantic/weights"
    )
    parser.add_argument("--figures", type=Path, default=ROOT / "models/figures.json")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--tune", action="store_true", help="only print the tuning fold's figures")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    _log.setLevel(logging.INFO)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)

    recipe = Recipe(arguments.corpora, arguments.work)
    if arguments.tune:
        print(json.dumps(recipe.tune(), indent=2))
    else:
        figures = json.dumps(recipe.release(arguments.weights), indent=2)
        arguments.figures.write_text(figures + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
