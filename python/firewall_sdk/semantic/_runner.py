"""A tokenizer and an ONNX text encoder: what classifiers and sentence embeddings share."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from firewall_sdk.semantic._devices import open_session
from firewall_sdk.semantic._files import ModelFiles
from firewall_sdk.semantic._tokenizer import Tokenizer
from firewall_sdk.semantic._windows import windows

_Model = TypeVar("_Model")

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_DTYPES = {"tensor(int32)": np.int32, "tensor(float)": np.float32, "tensor(bool)": np.bool_}
_MOST_POSITIONS = 512
# RoBERTa counts two positions that no token can take.
_RESERVED_POSITIONS = 2
_MOST_OVERLAP = 64

# All WebGPU sessions share one device queue, which takes one caller at a time.
_webgpu_turn = threading.Lock()
_loaded: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


class Window(NamedTuple):
    ids: Sequence[int]
    token_type: int = 0

    @property
    def size(self) -> int:
        return len(self.ids)


def shared(load: Callable[[ModelFiles, str], _Model], files: ModelFiles, device: str) -> _Model:
    """`load(files, device)`, or its earlier result while anything still holds that."""
    model = _loaded.get((load, files, device))
    if model is None:
        model = _loaded[load, files, device] = load(files, device)
    return cast(_Model, model)


class Runner:
    """Threads may call it at once."""

    def __init__(self, files: ModelFiles, device: str) -> None:
        config = files.read_config()
        self._session, self.device = open_session(files, device)
        self.tokenizer = Tokenizer(files.tokenizer)
        self._pad_id: int = config.get("pad_token_id") or 0

        inputs = {spec.name: spec for spec in self._session.get_inputs()}
        if "input_ids" not in inputs or not inputs.keys() <= set(_INPUTS):
            raise ValueError(f"{files.graph} takes {list(inputs)}, not {list(_INPUTS)}")
        self._dtypes = {name: _DTYPES.get(spec.type, np.int64) for name, spec in inputs.items()}
        width = inputs["input_ids"].shape[-1]
        self._fixed_width = width if isinstance(width, int) else 0
        self.outputs: list[str] = [spec.name for spec in self._session.get_outputs()]

        positions = config.get("max_position_embeddings") or _MOST_POSITIONS
        room = self._fixed_width or min(positions - _RESERVED_POSITIONS, _MOST_POSITIONS)
        self._frame = len(self.tokenizer.prefix) + len(self.tokenizer.suffix)
        self.window_size: int = config.get("window", room - self._frame)
        _check_count("window", self.window_size, range(1, positions + 1), files)
        self._overlap: int = config.get("overlap", min(self.window_size // 4, _MOST_OVERLAP))
        _check_count("overlap", self._overlap, range(self.window_size), files)

    def cut(self, ids: Sequence[int], token_type: int = 0) -> list[Window]:
        return [Window(part, token_type) for part in windows(ids, self.window_size, self._overlap)]

    def run(self, batch: Sequence[Window], output: str) -> NDArray[np.float32]:
        """One output of the graph, with a row for each window."""
        width = self._fixed_width or self._frame + max(window.size for window in batch)
        ids = np.full((len(batch), width), self._pad_id)
        mask, types = np.zeros_like(ids), np.zeros_like(ids)
        for row, window in enumerate(batch):
            framed = [*self.tokenizer.prefix, *window.ids, *self.tokenizer.suffix]
            ids[row, : len(framed)] = framed
            mask[row, : len(framed)] = 1
            types[row] = window.token_type
        arrays = dict(zip(_INPUTS, (ids, mask, types), strict=True))
        feed: dict[str, object] = {
            name: arrays[name].astype(dtype) for name, dtype in self._dtypes.items()
        }
        with _webgpu_turn if self.device == "webgpu" else nullcontext():
            values = np.asarray(self._session.run([output], feed)[0], dtype=np.float32)
        if not np.isfinite(values).all():
            raise FloatingPointError(f"the model's {output} are not finite")
        return values


def _check_count(name: str, value: object, allowed: range, files: ModelFiles) -> None:
    """A bad count would otherwise show only on a long text, as a failed scan."""
    if type(value) is not int or value not in allowed:
        raise ValueError(
            f'"{name}" in {files.config} must be a whole number from {allowed.start} to '
            f"{allowed.stop - 1}, not {value!r}"
        )
