"""A tokenizer and an ONNX text encoder: what classifiers and sentence embeddings share."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from firewall_sdk.semantic._files import ModelFiles
from firewall_sdk.semantic._graph import Graph, Window
from firewall_sdk.semantic._tokenizer import Tokenizer
from firewall_sdk.semantic._windows import windows

_Model = TypeVar("_Model")

_MOST_POSITIONS = 512
# RoBERTa counts two positions that no token can take.
_RESERVED_POSITIONS = 2
_MOST_OVERLAP = 64

_loaded: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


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
        self.tokenizer = Tokenizer(files.tokenizer)
        self.graph = Graph(files, device, self.tokenizer)

        positions = config.get("max_position_embeddings") or _MOST_POSITIONS
        room = self.graph.fixed_width or min(positions - _RESERVED_POSITIONS, _MOST_POSITIONS)
        frame = len(self.tokenizer.prefix) + len(self.tokenizer.suffix)
        self.window_size: int = config.get("window", room - frame)
        _check_count("window", self.window_size, range(1, positions + 1), files)
        self.overlap: int = config.get("overlap", min(self.window_size // 4, _MOST_OVERLAP))
        _check_count("overlap", self.overlap, range(self.window_size), files)

    def cut(self, ids: Sequence[int], token_type: int = 0) -> list[Window]:
        return [Window(part, token_type) for part in windows(ids, self.window_size, self.overlap)]


def _check_count(name: str, value: object, allowed: range, files: ModelFiles) -> None:
    """A bad count would otherwise show only on a long text, as a failed scan."""
    if type(value) is not int or value not in allowed:
        raise ValueError(
            f'"{name}" in {files.config} must be a whole number from {allowed.start} to '
            f"{allowed.stop - 1}, not {value!r}"
        )
