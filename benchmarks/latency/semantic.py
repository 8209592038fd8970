"""Print the classifier's latency beside its peers, its warm-up and its memory."""

import argparse
import statistics
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.latency.timing import Call, Effort, race
from benchmarks.peers import STACKONE_MODEL, Library, Worker
from benchmarks.texts import SIZES, ordinary
from firewall_sdk.semantic._classifier import load_classifier

# The peer has no setting for threads, so onnxruntime is told directly.
_ONE_ONNX_THREAD = """
import onnxruntime
class Session(onnxruntime.InferenceSession):
    def __init__(self, path, sess_options=None, *args, **kwargs):
        options = sess_options or onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        super().__init__(path, options, *args, **kwargs)
onnxruntime.InferenceSession = Session
"""
STACKONE = replace(
    STACKONE_MODEL,
    setup=_ONE_ONNX_THREAD + STACKONE_MODEL.setup,
    variables={"TOKENIZERS_PARALLELISM": "false"},
)

_TEXT = "text = item[0]"
_DEBERTA = """
import torch, transformers
torch.set_num_threads(1)
torch.set_grad_enabled(False)
config = transformers.DebertaV2Config(
    vocab_size=128100, hidden_size=768, intermediate_size=3072, num_hidden_layers=12,
    num_attention_heads=12, relative_attention=True, position_buckets=256, share_att_key=True,
    position_biased_input=False, pos_att_type=["p2c", "c2p"], norm_rel_ebd="layer_norm",
)
model = transformers.DebertaV2ForSequenceClassification(config).eval()
"""

_WARM_UP = """
import asyncio, re, time
started = time.perf_counter()
from firewall_sdk import llm_guard
llm_guard.warmup(enabled=True, device=device)
asyncio.run(llm_guard.scan_input("Where is my order?"))
seconds = time.perf_counter() - started
assert asyncio.run(llm_guard.scan_data_field(page)) is not None and llm_guard.is_ready()
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6
"""


@dataclass(frozen=True)
class InOtherPython(Library):
    interpreter: Path = Path(sys.executable)

    def python(self) -> Path:
        return self.interpreter


def latency(device: str, torch_python: Path | None, effort: Effort) -> None:
    ours = Library(
        "firewall_sdk, rules and classifier",
        "from firewall_sdk import Firewall\n"
        f"firewall = Firewall(semantic={{'device': {device!r}}}, audit_log=False)\n"
        "forget = firewall._runner.classifier.guard._detector.forget",
        {"data": "firewall.check_data(text, allow_urls=True)"},
    )
    tokens_of = load_classifier(None, "cpu").count_tokens
    with ExitStack() as stack:
        calls = [
            Call(stack.enter_context(Worker(library)), library.passes["data"], prepare)
            for library, prepare in ((ours, f"{_TEXT}; forget()"), (STACKONE, _TEXT))
        ]
        if torch_python:
            label = "DeBERTa-v3-base's architecture, random weights, PyTorch"
            worker = Worker(InOtherPython(label, _DEBERTA, {}, interpreter=torch_python))
            ids = "ids = torch.randint(128000, (1, item[1] + 2))"
            calls.append(Call(stack.enter_context(worker), "model(ids) is not None", ids))
        medians = []
        for size in ("64 B", "1 KB"):
            texts = ordinary("prose", SIZES[size])
            items = [(text, tokens_of(text)) for text in texts]
            medians.append([timing.percentile(50) / 1000 for timing in race(calls, items, effort)])

    print("| One thread, p50 | 64 B | 1 KB |\n| --- | ---: | ---: |")
    for place, call in enumerate(calls):
        cells = [
            f"{column[place]:,.1f} ms" + (f" ({column[place] / column[0]:.1f}×)" if place else "")
            for column in medians
        ]
        print(f"| {call.worker.library.label} | {' | '.join(cells)} |")


def warm_up(device: str) -> None:
    runs = []
    for _ in range(5):
        with Worker(Library("warm-up", "", {})) as worker:
            worker.run(_WARM_UP, device=device, page=ordinary("prose", SIZES["64 KB"])[0])
            runs.append(worker.evaluate("seconds, peak"))
    seconds, peak = map(statistics.median, zip(*runs, strict=True))
    print(f"\nImport, warm-up and a first scan: {seconds:.2f} s")
    print(f"Peak memory of the whole process, after a page of 64 KB: {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda", "webgpu"))
    parser.add_argument("--torch-python", type=Path, help="a Python with torch and transformers")
    options = parser.parse_args()
    latency(options.device, options.torch_python, Effort(rounds=8, seconds=0.5))
    if sys.platform == "linux":
        warm_up(options.device)


if __name__ == "__main__":
    main()
