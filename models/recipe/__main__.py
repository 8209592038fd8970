"""Trains, measures and exports the classifier: `python -m models.recipe DOCUMENTS CORPORA...`."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from firewall_sdk.cli._evaluation import Row, load_rows, sample_rows

from .calibration import calibrate
from .corpora import FOLDS, Corpora
from .evaluate import measure
from .export import export
from .network import Classifier, Screen, Words
from .noise import Noise
from .pool import Pool, build_pool
from .scoring import Texts
from .train import Stage, train, train_screen
from .vocabulary import build_vocabulary

ROOT = Path(__file__).parents[2]
DRAWS = 600_000
CLASSIFIER = Stage(steps=2000, rate=1e-4)
SCREEN = Stage(steps=4000, rate=3e-3, batch=512)

_log = logging.getLogger(__name__)


class Recipe:
    """One model without each fold, for the figures, and one of every source, to ship."""

    def __init__(self, documents: Path, folders: Sequence[Path], split: str) -> None:
        corpora, self._vocabulary = Corpora(folders), build_vocabulary()
        # All that forks comes first, since a process that has used CUDA cannot.
        self.pool = build_pool(corpora, documents, self._vocabulary, DRAWS)
        rows = sample_rows(row for folder in folders for row in load_rows(folder, split))
        self.measured = {fold: self._texts(rows, fold, inside=True) for fold in FOLDS}
        self.measured_all = self._texts(rows)
        self._set_aside = {
            fold: self._texts(sample_rows(corpora.calibration, 120), fold, inside=False)
            for fold in (*FOLDS, None)
        }
        self._documents = self._texts(load_rows(documents, "calibration"))

    def figures_without(self, fold: str) -> dict[str, Any]:
        return measure(self.measured[fold], *self.trained(fold))

    def release(self, weights: Path) -> dict[str, Any]:
        model, screen = self.trained(None)
        figures = measure(self.measured_all, model, screen)
        sample = self.pool[torch.randperm(len(self.pool))[:512]]
        export(model, screen, self._vocabulary, (sample.ids, sample.checkpoint), weights)
        return figures

    def trained(self, left_out: str | None) -> tuple[Classifier, Screen]:
        _log.info("training, with fold %s left out", left_out)
        torch.manual_seed(0)
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        pool: Pool = self.pool.to(device)
        if left_out:
            pool = pool[pool.fold != list(FOLDS).index(left_out)]
        words = Words(self._vocabulary).to(device)
        model, screen, noise = Classifier(words).to(device), Screen(words).to(device), Noise(words)
        train(model, pool, noise, CLASSIFIER)
        train_screen(screen, model, pool, noise, SCREEN)
        calibrate(model, screen, self._set_aside[left_out], self._documents)
        return model, screen

    def _texts(self, rows: list[Row], fold: str | None = None, *, inside: bool = True) -> Texts:
        chosen = [row for row in rows if not fold or (row.source in FOLDS[fold]) == inside]
        return Texts(chosen, self._vocabulary)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m models.recipe", description=__doc__)
    parser.add_argument("documents", type=Path, help="the folder of models.collect_documents")
    parser.add_argument("corpora", type=Path, nargs="+", help="as the model card describes")
    parser.add_argument(
        "--weights", type=Path, default=ROOT / "python/firewall_sdk/semantic/weights"
    )
    parser.add_argument("--figures", type=Path, default=ROOT / "models/figures.json")
    parser.add_argument(
        "--tune", action="store_true", help="only print the folds' figures, on their train splits"
    )
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)

    recipe = Recipe(arguments.documents, arguments.corpora, "train" if arguments.tune else "test")
    figures: dict[str, Any] = {"left_out": {fold: recipe.figures_without(fold) for fold in FOLDS}}
    if arguments.tune:
        print(json.dumps(figures, indent=2))
    else:
        figures["test"] = recipe.release(arguments.weights)
        arguments.figures.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
