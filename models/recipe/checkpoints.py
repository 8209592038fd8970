"""A stage's weights on disk, so that an interrupted run goes on where it stopped."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file

from .network import Classifier


def store(model: Classifier, steps: int, path: Path) -> None:
    unfinished = path.with_suffix(".partial")
    save_file(model.state_dict(), unfinished, {"steps": str(steps)})
    unfinished.replace(path)


def restore(model: Classifier, path: Path) -> int:
    """Loads the weights into the model, and returns the count of steps behind them."""
    model.load_state_dict(load_file(path))
    with safe_open(path, "pt") as file:
        return int(file.metadata()["steps"])
