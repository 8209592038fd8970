"""Semantic scanning: a classifier for injections that the rules miss. Needs the `llm-guard` extra.

When the layer is off, not started or failing, the verdict is `CLEAN`, unless `fail_closed` is on.

For another classifier, `model_path` takes a folder, an `.onnx` file in one, or a Hugging Face id
with an optional `@revision`, which is downloaded once. It must have:

- A sequence classifier's graph: the first of `model.onnx`, `onnx/model.onnx`,
  `onnx/model_quantized.onnx` and `model_quantized.onnx`. Floating point comes first, since plain
  quantization can ruin a DeBERTa without an error. A GPU takes `NAME.gpu.onnx` beside it.
- `tokenizer.json`, whose own truncation and padding are ignored.
- `config.json`, whose `id2label` names the attack classes INJECTION, PROMPT_INJECTION, JAILBREAK,
  MALICIOUS, UNSAFE or ATTACK. It may also set the `window` and its `overlap`, in tokens.

`backend="llm-guard"` scores with that package's `PromptInjection` scanner, which downloads its own
model. The other checks stay native, as the package's scanners for them download more models or
write the text to a file. Both routes are tested with a small DeBERTa, and neither with ProtectAI's
or Meta's weights, nor through `optimum`.
"""

import os
from collections.abc import Mapping
from typing import Any, Literal

from firewall_sdk._config.arguments import require_optional_text, require_text, switch
from firewall_sdk.schemas import CLEAN, ScanResult
from firewall_sdk.semantic._guard import Request, SemanticGuard
from firewall_sdk.semantic._inventory import inventory
from firewall_sdk.semantic._options import Options

__all__ = [
    "inventory",
    "is_ready",
    "reset",
    "scan_data_field",
    "scan_input",
    "scan_output",
    "status",
    "warmup",
]

_guard: SemanticGuard | None = None


def warmup(
    *,
    enabled: bool,
    injection_threshold: float | Mapping[str, float] = 0.9,
    use_onnx: bool = True,
    workers: int = 1,
    model_path: str | os.PathLike[str] | None = None,
    backend: Literal["onnx", "llm-guard"] = "onnx",
    device: Literal["auto", "cpu", "cuda", "webgpu"] = "auto",
    fail_closed: bool = False,
    threshold: float | None = None,
    onnx: bool | None = None,
    thorough: bool = False,
) -> None:
    """Load the classifier, in place of the one loaded before.

    `model_path` is the folder or hub id of another classifier than the bundled one. `threshold`
    and `onnx` are other names of `injection_threshold` and `use_onnx`, which matters only to
    `backend="llm-guard"`. `thorough` scores the windows that the screen would let pass.

    Bad arguments, unclear labels and a missing named device raise. Any other failure to load is
    logged, and leaves `is_ready()` false.
    """
    global _guard
    options = Options(
        injection_threshold=_either("injection_threshold", injection_threshold, threshold),
        use_onnx=_either("use_onnx", use_onnx, onnx),
        workers=workers,
        model_path=model_path,
        backend=backend,
        device=device,
        fail_closed=fail_closed,
        thorough=thorough,
    )
    is_on = switch("enabled", enabled, default=False)
    _guard = SemanticGuard(must_load=False, **vars(options)) if is_on else None


async def scan_input(text: str) -> ScanResult:
    """CP-1: hidden characters, the token limit, then the classifier."""
    require_text("text", text)
    return await _verdict(Request("input", text))


async def scan_data_field(text: str) -> ScanResult:
    """CP-2: credentials, then the classifier."""
    require_text("text", text)
    return await _verdict(Request("data", text))


async def scan_output(prompt: str, output_text: str) -> ScanResult:
    """CP-4: personal data in the reply. The verdict does not depend on `prompt`."""
    require_optional_text("prompt", prompt)
    require_text("output_text", output_text)
    return await _verdict(Request("output", output_text))


def is_ready() -> bool:
    """Whether the classifier is loaded."""
    return bool((guard := _guard) and guard.ready)


def status() -> dict[str, Any]:
    """For a health check: the `model` and `device`, counts of `scans` and `failures`, and more."""
    if guard := _guard:
        return guard.status()
    return {
        "enabled": False,
        "ready": False,
        "backend": None,
        "model": None,
        "device": None,
        "fail_closed": False,
        "scans": 0,
        "failures": 0,
        "last_error": None,
    }


def reset() -> None:
    """Forget the classifier and the counts. Scans under way still get its verdict."""
    global _guard
    _guard = None


async def _verdict(request: Request) -> ScanResult:
    return (await guard.ainspect(request)).verdict if (guard := _guard) else CLEAN


def _either(name: str, value: Any, alias_value: Any) -> Any:
    if alias_value is None:
        return value
    if value not in (getattr(Options, name), alias_value):
        alias = name.rpartition("_")[2]
        raise ValueError(f"{name} and {alias} are one setting, but differ: pass only one")
    return alias_value
