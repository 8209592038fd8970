"""One ONNX graph that reads windows of tokens."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from firewall_sdk.semantic._devices import open_session
from firewall_sdk.semantic._files import ModelFiles
from firewall_sdk.semantic._tokenizer import Tokenizer

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_DTYPES = {"tensor(int32)": np.int32, "tensor(float)": np.float32, "tensor(bool)": np.bool_}

# All WebGPU sessions share one device queue, which takes one caller at a time.
_webgpu_turn = threading.Lock()


class Window(NamedTuple):
    ids: Sequence[int]
    token_type: int = 0

    @property
    def size(self) -> int:
        return len(self.ids)


class Graph:
    """Threads may call it at once. `fixed_width` is 0 unless it takes one length only."""

    def __init__(self, files: ModelFiles, device: str, tokenizer: Tokenizer) -> None:
        self._session, self.device = open_session(files, device)
        self._prefix, self._suffix = tokenizer.prefix, tokenizer.suffix
        self._pad_id: int = files.read_config().get("pad_token_id") or 0

        inputs = {spec.name: spec for spec in self._session.get_inputs()}
        if "input_ids" not in inputs or not inputs.keys() <= set(_INPUTS):
            raise ValueError(f"{files.graph} takes {list(inputs)}, not {list(_INPUTS)}")
        self._dtypes = {name: _DTYPES.get(spec.type, np.int64) for name, spec in inputs.items()}
        width = inputs["input_ids"].shape[-1]
        self.fixed_width = width if isinstance(width, int) else 0
        self.outputs: list[str] = [spec.name for spec in self._session.get_outputs()]

    def run(self, batch: Sequence[Window], outputs: list[str]) -> list[NDArray[np.float32]]:
        """Each of these outputs, with a row for each window."""
        rows = [[*self._prefix, *window.ids, *self._suffix] for window in batch]
        shape = (len(_INPUTS), len(rows), self.fixed_width or max(map(len, rows)))
        arrays = ids, mask, types = np.zeros(shape, np.int64)
        ids[:] = self._pad_id
        for index, row in enumerate(rows):
            ids[index, : len(row)] = row
            mask[index, : len(row)] = 1
            types[index] = batch[index].token_type
        feed: dict[str, object] = {
            name: arrays[_INPUTS.index(name)].astype(dtype, copy=False)
            for name, dtype in self._dtypes.items()
        }
        with _webgpu_turn if self.device == "webgpu" else nullcontext():
            results = [np.asarray(out, np.float32) for out in self._session.run(outputs, feed)]
        for name, values in zip(outputs, results, strict=True):
            if not np.isfinite(values).all():
                raise FloatingPointError(f"the model's {name} are not finite")
        return results
