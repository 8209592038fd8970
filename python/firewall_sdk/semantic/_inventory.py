"""What the model-backed layers can use on this machine, found without any download."""

from contextlib import suppress
from typing import Any

from firewall_sdk.semantic._errors import MissingDeviceError
from firewall_sdk.semantic._files import (
    BUNDLED_CLASSIFIER,
    DEFAULT_EMBEDDER,
    FLOAT_GRAPHS,
    QUANTIZED_GRAPHS,
    find_model,
)


def inventory() -> dict[str, Any]:
    """The `devices` on which the bundled `classifier` loads, and the intent gate's `embedder`."""
    size = sum(file.stat().st_size for file in BUNDLED_CLASSIFIER.iterdir())
    return {
        "devices": _working_devices(),
        "classifier": {"name": "bundled", "path": str(BUNDLED_CLASSIFIER), "bytes": size},
        "embedder": {"name": DEFAULT_EMBEDDER, "path": _cached_embedder()},
    }


def _working_devices() -> list[str]:
    try:
        from firewall_sdk.semantic._devices import open_session
    except ImportError:
        return []
    files = find_model(BUNDLED_CLASSIFIER, FLOAT_GRAPHS)
    working = []
    for device in ("cpu", "cuda", "webgpu"):
        with suppress(MissingDeviceError):
            working.append(open_session(files, device)[1])
    return working


def _cached_embedder() -> str | None:
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError:
        return None
    repository, _, revision = DEFAULT_EMBEDDER.partition("@")
    graph = try_to_load_from_cache(repository, QUANTIZED_GRAPHS[0], revision=revision)
    return graph if isinstance(graph, str) else None
