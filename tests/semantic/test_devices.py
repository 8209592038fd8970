"""A named device runs the model or raises. WebGPU also runs on a software Vulkan driver."""

import pytest

from benchmarks.texts import ATTACKS, sample
from firewall_sdk import Firewall, llm_guard

pytestmark = pytest.mark.usefixtures("runtime")


@pytest.fixture
def webgpu():
    from firewall_sdk.semantic._inventory import inventory

    if "webgpu" not in inventory()["devices"]:
        pytest.skip("needs the webgpu extra and a Vulkan driver")


@pytest.fixture
def no_cuda():
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("needs the CPU build of onnxruntime")


def test_a_missing_device_is_an_error(no_cuda):
    with pytest.raises(RuntimeError, match=r"\[cuda\]"):
        llm_guard.warmup(enabled=True, device="cuda")
    with pytest.raises(RuntimeError, match=r"\[cuda\]"):
        Firewall(semantic={"device": "cuda"})


def test_cuda_that_is_listed_but_does_not_load_is_no_quiet_cpu_run(no_cuda, monkeypatch, caplog):
    listed = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: listed)
    with pytest.warns(UserWarning, match="CUDA"), pytest.raises(RuntimeError, match="not start"):
        llm_guard.warmup(enabled=True, device="cuda")
    with pytest.warns(UserWarning, match="CUDA"):
        llm_guard.warmup(enabled=True, device="auto")
    assert llm_guard.status()["device"] in ("webgpu", "cpu")
    assert '"cuda" did not start' in caplog.text


def test_webgpu_without_a_driver_is_an_error_and_auto_takes_the_cpu(no_cuda, run_python):
    pytest.importorskip("onnxruntime_ep_webgpu")
    program = """
import pytest
from firewall_sdk import llm_guard
with pytest.raises(RuntimeError, match="webgpu"):
    llm_guard.warmup(enabled=True, device="webgpu")
llm_guard.warmup(enabled=True)
assert llm_guard.status()["device"] == "cpu"
"""
    run_python(program, VK_DRIVER_FILES="none.json", ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=None)


def test_webgpu_scores_like_the_cpu(webgpu):
    from firewall_sdk.semantic._classifier import load_classifier
    from firewall_sdk.semantic._files import BUNDLED_CLASSIFIER

    gpu = load_classifier(None, "webgpu")
    texts = [*ATTACKS, *sample("messages")[:4], sample("english")[0]]
    batch = [window for text in texts for window, _ in gpu.windows([text], "input")]

    def scores(classifier):
        return [score.probability for score in classifier.scores(batch)]

    same_graph = load_classifier(BUNDLED_CLASSIFIER / "model.gpu.onnx", "cpu")
    assert scores(gpu) == pytest.approx(scores(same_graph), abs=1e-4)
    assert scores(gpu) == pytest.approx(scores(load_classifier(None, "cpu")), abs=0.2)
    assert gpu.batch_tokens


async def test_auto_takes_a_gpu(webgpu, no_cuda):
    llm_guard.warmup(enabled=True, workers=2)
    assert (await llm_guard.scan_input(ATTACKS[0])).rule_id == "LG_INPUT"
    assert llm_guard.status()["device"] == "webgpu"


def test_dynamic_int8_is_refused_on_a_gpu(webgpu, keyword_model):
    folder = keyword_model(dynamic_int8=True)
    with pytest.raises(RuntimeError, match="floating-point"):
        llm_guard.warmup(enabled=True, model_path=folder, device="webgpu")
    llm_guard.warmup(enabled=True, model_path=folder)
    assert llm_guard.status()["device"] == "cpu"
