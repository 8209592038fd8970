"""Opening an ONNX Runtime session on the device that was asked for, and on no other."""

import functools
import io
import logging
import os
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from firewall_sdk.semantic._errors import MissingDeviceError, describe, how_to_install
from firewall_sdk.semantic._files import ModelFiles, is_dynamic_int8

# Read when onnxruntime starts. Its own switch, called below, is too late for the first event.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

_log = logging.getLogger("firewall_sdk.llm_guard")

_CUDA = "CUDAExecutionProvider"
_WEBGPU = "WebGpuExecutionProvider"
_FATAL_ONLY = 4


def open_session(files: ModelFiles, device: str) -> tuple[Any, str]:
    """A session and its device. "auto" takes the first of CUDA, WebGPU and CPU that works."""
    if device == "auto":
        for gpu in filter(_is_installed, ("cuda", "webgpu")):
            try:
                return open_session(files, gpu)
            except MissingDeviceError as error:
                _log.warning("Trying the next device: %s", error)
        device = "cpu"
    if device == "cpu":
        return _cpu_session(files.graph), device

    if not _is_installed(device):
        raise MissingDeviceError(f'device "{device}" needs its extra: {how_to_install(device)}')
    if is_dynamic_int8(files.gpu_graph):
        raise MissingDeviceError(
            f'device "{device}" needs a floating-point graph, but {files.gpu_graph} is dynamic '
            "INT8, which would run on the CPU"
        )
    try:
        open_on_gpu = _cuda_session if device == "cuda" else _webgpu_session
        return open_on_gpu(files.gpu_graph), device
    except Exception as error:
        raise MissingDeviceError(f'device "{device}" did not start ({describe(error)})') from error


def _is_installed(gpu: str) -> bool:
    if gpu == "cuda":
        return _CUDA in onnxruntime.get_available_providers()
    from importlib.util import find_spec

    return find_spec("onnxruntime_ep_webgpu") is not None


def _cpu_session(graph: Path) -> Any:
    options = _options()
    if is_dynamic_int8(graph):
        # Without this, products of 8-bit weights saturate on x86 CPUs that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return _session(graph, options, ["CPUExecutionProvider"])


def _cuda_session(graph: Path) -> Any:
    # Finds CUDA and cuDNN where pip put them, and prints what it cannot find.
    with redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()
    # TF32, the default of recent cards, rounds so coarsely that a batch would change a score.
    return _running_on(_CUDA, _session(graph, _options(), [(_CUDA, {"use_tf32": "0"})]))


def _webgpu_session(graph: Path) -> Any:
    _register_webgpu()
    adapters = [found for found in onnxruntime.get_ep_devices() if found.ep_name == _WEBGPU]
    if not adapters:
        raise RuntimeError("no adapter found; Linux needs libvulkan1 and a Vulkan driver")
    options = _options()
    options.add_provider_for_devices(adapters[:1], {})
    return _running_on(_WEBGPU, _session(graph, options, None))


@functools.cache
def _register_webgpu() -> None:
    import onnxruntime_ep_webgpu

    if all(found.ep_name != _WEBGPU for found in onnxruntime.get_ep_devices()):
        library = onnxruntime_ep_webgpu.get_library_path()
        onnxruntime.register_execution_provider_library("firewall_sdk_webgpu", library)


def _running_on(provider: str, session: Any) -> Any:
    # When a provider's libraries do not load, onnxruntime only warns, and takes the CPU.
    if provider not in session.get_providers():
        raise RuntimeError(f"{provider} or its driver could not be loaded")
    return session


def _options() -> Any:
    options = onnxruntime.SessionOptions()
    # With no pool of its own, a session has no idle threads, survives a fork, and uses exactly
    # as many cores as there are workers calling it.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    # Both would keep memory for every batch shape that they have seen.
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.log_severity_level = _FATAL_ONLY
    return options


def _session(graph: Path, options: Any, providers: list[Any] | None) -> Any:
    # The fallback would move a failing GPU session to the CPU, and print that it did.
    return onnxruntime.InferenceSession(str(graph), options, providers, enable_fallback=0)
