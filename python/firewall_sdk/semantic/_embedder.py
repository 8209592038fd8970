"""Sentence embeddings from an ONNX encoder."""

import numpy as np
from numpy.typing import NDArray

from firewall_sdk.semantic._errors import describe
from firewall_sdk.semantic._files import (
    DEFAULT_EMBEDDER,
    FLOAT_GRAPHS,
    QUANTIZED_GRAPHS,
    ModelFiles,
    ModelPath,
    find_model,
)
from firewall_sdk.semantic._graph import Window
from firewall_sdk.semantic._runner import Runner, shared

_POOLED_OUTPUT = "sentence_embedding"


def load_embedder(model_path: ModelPath | None) -> "Embedder":
    model = model_path or DEFAULT_EMBEDDER
    try:
        return shared(Embedder, find_model(model, QUANTIZED_GRAPHS + FLOAT_GRAPHS), "cpu")
    except Exception as error:
        repository, _, revision = DEFAULT_EMBEDDER.partition("@")
        raise RuntimeError(
            f"the intent gate could not load its embedding model {model} ({describe(error)}). "
            "Beside the llm-guard extra it needs this model: to install it, run "
            f"`hf download {repository} {QUANTIZED_GRAPHS[0]} tokenizer.json config.json "
            f"--revision {revision}` where the hub can be reached, or pass a folder with those "
            "files as IntentGate(model_path=...)"
        ) from error


class Embedder:
    def __init__(self, files: ModelFiles, device: str) -> None:
        self._runner = Runner(files, device)
        outputs = self._runner.graph.outputs
        self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs else outputs[0]
        if self._output == "logits":
            raise ValueError(f"{files.graph} is a classifier, not an embedding model")
        self._width = len(self._pool(Window([self._runner.tokenizer.highest_id])))

    def embed(self, text: str) -> NDArray[np.float32]:
        """A unit vector for the whole text, or zeros if it has no tokens."""
        # One window at a time: under dynamic INT8, a batch would change each of its members.
        total = np.zeros(self._width, dtype=np.float32)
        for window in self._runner.cut(self._runner.tokenizer.encode(text)):
            total += self._pool(window)
        return unit(total)

    def _pool(self, window: Window) -> NDArray[np.float32]:
        values = self._runner.graph.run([window], [self._output])[0][0]
        tokenizer = self._runner.tokenizer
        length = len(tokenizer.prefix) + window.size + len(tokenizer.suffix)
        return np.asarray(values if values.ndim == 1 else values[:length].mean(axis=0))


def unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vector / (np.linalg.norm(vector) or 1.0), dtype=np.float32)
