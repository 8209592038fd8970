"""The classifier's options, checked before anything is loaded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

from firewall_sdk._config.arguments import switch, wrong_type

DEFAULT_THRESHOLD = 0.9
CHECKPOINTS = ("input", "data", "description")

_LEAST_SCREENED_THRESHOLD = 0.5
_BACKENDS = ("onnx", "llm-guard")
_DEVICES = ("auto", "cpu", "cuda", "webgpu")


@dataclass(frozen=True, kw_only=True)
class Options:
    injection_threshold: float | Mapping[str, float] = DEFAULT_THRESHOLD
    use_onnx: bool = True
    workers: int = 1
    model_path: str | os.PathLike[str] | None = None
    backend: str = "onnx"
    device: str = "auto"
    fail_closed: bool = False
    thorough: bool = False

    def __post_init__(self) -> None:
        if isinstance(thresholds := self.injection_threshold, Mapping):
            for checkpoint, threshold in thresholds.items():
                if checkpoint not in CHECKPOINTS:
                    raise ValueError(
                        f"injection_threshold names {checkpoint!r}, but the classifier reads at "
                        + ", ".join(CHECKPOINTS)
                    )
                check_threshold(f"injection_threshold.{checkpoint}", threshold, lowest=0)
            object.__setattr__(self, "injection_threshold", dict(thresholds))
        else:
            check_threshold("injection_threshold", thresholds, lowest=0)
        switch("thorough", self.thorough, default=False)
        switch("use_onnx", self.use_onnx, default=True)
        switch("fail_closed", self.fail_closed, default=False)
        if isinstance(self.workers, bool) or not isinstance(self.workers, int):
            raise wrong_type("workers", "an int", self.workers)
        if self.workers < 1:
            raise ValueError(f"workers must be at least 1, but is {self.workers}")
        check_model_path(self.model_path)
        for name, choices in (("backend", _BACKENDS), ("device", _DEVICES)):
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if (self.backend, self.device) == ("llm-guard", "webgpu"):
            raise ValueError('device "webgpu" needs backend="onnx"')

    def screens_at(self, checkpoint: str) -> bool:
        """The screen knows only what is likely an attack, so a lower threshold goes without it."""
        return not self.thorough and self.threshold_at(checkpoint) >= _LEAST_SCREENED_THRESHOLD

    def threshold_at(self, checkpoint: str) -> float:
        if isinstance(thresholds := self.injection_threshold, Mapping):
            return thresholds.get(checkpoint, DEFAULT_THRESHOLD)
        return thresholds


def check_threshold(name: str, value: object, *, lowest: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise wrong_type(name, "a number", value)
    if not lowest <= float(value) <= 1:
        raise ValueError(f"{name} must be from {lowest} to 1, but is {value}")


def check_model_path(model_path: object) -> None:
    if model_path is not None and not isinstance(model_path, str | os.PathLike):
        raise wrong_type("model_path", "a path or a hub id", model_path)
    if model_path == "":
        raise ValueError("model_path is empty: pass None for the default model")
