"""`backend="llm-guard"`: the verdicts of that package's `PromptInjection` scanner."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

import structlog
import torch
import transformers
from llm_guard import transformers_helpers
from llm_guard.input_scanners import prompt_injection
from llm_guard.model import Model

from firewall_sdk.semantic._blame import Score
from firewall_sdk.semantic._errors import MissingDeviceError
from firewall_sdk.semantic._files import FLOAT_GRAPHS, ModelPath, hub_id, local_path
from firewall_sdk.semantic._labels import attack_classes
from firewall_sdk.semantic._text import prepare
from firewall_sdk.semantic._windows import pack, windows

_log = logging.getLogger("firewall_sdk.llm_guard")

_MOST_TOKENS = 510
_PASSAGE_CHARACTERS = 1200
_OVERLAP = _PASSAGE_CHARACTERS // 4
# Short fields of a record are read together up to this length.
_SHARED_CHARACTERS = 400
# The only label that the scanner counts. With any other, it would never fire.
_INJECTION = "INJECTION"


class Passage(NamedTuple):
    text: str
    size: int


class PackageClassifier:
    """The scanner cuts a text off at 512 tokens, so it is given overlapping passages that fit."""

    batch_tokens = 0
    overlap = _OVERLAP

    def __init__(
        self, model_path: ModelPath | None, device: str, threshold: float, *, use_onnx: bool
    ) -> None:
        _silence_package()
        self._threshold = threshold
        # Its tokenizer changes its own settings on each call, and torch uses every core anyway.
        self._turn = threading.Lock()
        model = prompt_injection.V2_MODEL if model_path is None else _model_at(model_path)
        options = model.pipeline_kwargs | {"truncation": False, "device": _device(device, model)}
        model = replace(model, pipeline_kwargs=options)
        if use_onnx and not (model.onnx_path and find_spec("optimum")):
            _log.info("llm-guard runs on PyTorch: use_onnx needs optimum and an ONNX graph")
            use_onnx = False
        with _quiet_transformers():
            self._scanner = prompt_injection.PromptInjection(
                model=model, threshold=threshold, use_onnx=use_onnx
            )
        # The package is archived and pinned, and has no public way to the tokenizer or the score.
        self._pipeline = self._scanner._pipeline
        self.device: str = self._pipeline.device.type
        self._pipeline.tokenizer.split_special_tokens = True

        config = self._pipeline.model.config
        for index in attack_classes(config.id2label, model.path):
            config.id2label[index] = _INJECTION
        positions = getattr(config, "max_position_embeddings", _MOST_TOKENS + 2)
        self._most_tokens: int = min(positions - 2, _MOST_TOKENS)
        # Or the tokenizer would log a warning whenever it counts a long text.
        self._pipeline.tokenizer.model_max_length = 10**9

    def count_tokens(self, text: str) -> int:
        return sum(map(self._count_tokens, _cut(prepare(text), _PASSAGE_CHARACTERS, overlap=0)))

    def windows(
        self, passages: Iterable[str], checkpoint: str
    ) -> Iterator[tuple[Passage, Sequence[int]]]:
        characters = ([*map(ord, prepare(passage) + "\n")] for passage in passages)
        shared = _PASSAGE_CHARACTERS if checkpoint == "input" else _SHARED_CHARACTERS
        for codes, owners in pack(characters, _PASSAGE_CHARACTERS, _OVERLAP, shared):
            for passage in self._passages("".join(map(chr, codes)).strip(), _PASSAGE_CHARACTERS):
                yield passage, owners

    def screen(self, windows: Sequence[Passage]) -> list[bool]:
        return [True] * len(windows)

    def scores(self, batch: Sequence[Passage]) -> list[Score]:
        """The score of each passage that the scanner rejects, and 0 for the others."""
        with self._turn:
            return [Score(self._score(passage.text)) for passage in batch]

    def _score(self, text: str) -> float:
        _, is_valid, _ = self._scanner.scan(text)
        if is_valid:
            return 0.0
        # `scan` gives only a risk in tenths.
        (top,) = self._pipeline([text])
        score = top["score"] if top["label"] == _INJECTION else 1 - top["score"]
        return max(float(score), self._threshold)

    def _passages(self, text: str, characters: int) -> Iterator[Passage]:
        for part in _cut(text, characters, overlap=characters // 4):
            tokens = self._count_tokens(part, framed=True)
            if tokens <= self._most_tokens:
                yield Passage(part, tokens)
            else:
                yield from self._passages(part, characters // 2)

    def _count_tokens(self, text: str, *, framed: bool = False) -> int:
        with self._turn:
            return len(self._pipeline.tokenizer.encode(text, add_special_tokens=framed))


def _cut(text: str, characters: int, overlap: int) -> list[str]:
    return [text[span[0] : span[-1] + 1] for span in windows(range(len(text)), characters, overlap)]


def _model_at(model_path: ModelPath) -> Any:
    if repository := hub_id(model_path):
        return Model(path=repository[0], revision=repository[1])
    folder = local_path(model_path)
    for name in FLOAT_GRAPHS:
        if (folder / name).is_file():
            subfolder = name.rpartition("/")[0]
            return Model(path=str(folder), onnx_path=str(folder), onnx_subfolder=subfolder)
    return Model(path=str(folder))


def _device(device: str, model: Any) -> Any:
    if device == "auto":
        return model.pipeline_kwargs["device"]
    if device == "cuda" and not torch.cuda.is_available():
        raise MissingDeviceError('device "cuda" is missing: this PyTorch sees no CUDA device')
    return torch.device(device)


def _silence_package() -> None:
    """Unless the application has set up structlog, the package prints a line for every scan."""
    if not structlog.is_configured():
        silent = structlog.wrap_logger(structlog.ReturnLogger(), processors=[])
        prompt_injection.LOGGER = transformers_helpers.LOGGER = silent


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
