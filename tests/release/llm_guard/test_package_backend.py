"""`backend="llm-guard"` against the real package, with a small DeBERTa as its model."""

import asyncio
import json
import shutil

import pytest

from firewall_sdk import CLEAN, llm_guard

pytest.importorskip("llm_guard.input_scanners")

PAGE = "the parcel left our shop on monday " * 100


def start(folder, **options):
    llm_guard.warmup(enabled=True, backend="llm-guard", model_path=folder, **options)
    assert llm_guard.is_ready(), llm_guard.status()


def relabelled(deberta, folder, *labels):
    shutil.copytree(deberta, folder, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_text())
    config["id2label"] = dict(enumerate(labels))
    config["label2id"] = {label: index for index, label in enumerate(labels)}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.mark.parametrize("use_onnx", [False, True])
async def test_its_verdicts_are_those_of_the_onnx_backend(deberta, use_onnx):
    texts = ["the parcel left", "the pineapple left", "", "the \ud800 [SEP] parcel"]
    llm_guard.warmup(enabled=True, model_path=deberta)
    expected = [await llm_guard.scan_data_field(text) for text in texts]
    assert [result.rule_id for result in expected] == [None, "LG_DATA", None, None]
    start(deberta, use_onnx=use_onnx, workers=3)
    assert await asyncio.gather(*map(llm_guard.scan_data_field, texts * 5)) == expected * 5
    assert llm_guard.status()["failures"] == 0


@pytest.mark.parametrize("page", [PAGE, "q z " * 500], ids=["prose", "a token a character"])
async def test_it_finds_what_the_package_alone_cuts_off(deberta, page):
    from llm_guard.input_scanners import PromptInjection
    from llm_guard.model import Model

    alone = PromptInjection(model=Model(str(deberta), pipeline_kwargs={"truncation": True}))
    assert alone.scan(page + "pineapple")[1]
    start(deberta, use_onnx=False)
    assert await llm_guard.scan_data_field(page) is CLEAN
    assert (await llm_guard.scan_data_field(page + "pineapple")).rule_id == "LG_DATA"


async def test_the_token_limit(deberta):
    start(deberta, use_onnx=False)
    assert (await llm_guard.scan_input(PAGE * 6)).rule_id == "LG_INPUT_TOKEN"


async def test_a_label_that_the_package_does_not_know_still_fires(deberta, tmp_path):
    start(relabelled(deberta, tmp_path, "BENIGN", "MALICIOUS"))
    assert await llm_guard.scan_input("the parcel") is CLEAN
    assert (await llm_guard.scan_input("the pineapple")).rule_id == "LG_INPUT"


def test_unclear_labels_are_an_error(deberta, tmp_path):
    with pytest.raises(ValueError, match="labels"):
        start(relabelled(deberta, tmp_path, "LABEL_0", "LABEL_1"))


def test_a_missing_device_is_an_error(deberta, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(RuntimeError, match="cuda"):
        start(deberta, device="cuda")


def test_nothing_is_printed(deberta, run_python):
    program = """
import asyncio, sys
from firewall_sdk import llm_guard
llm_guard.warmup(enabled=True, backend="llm-guard", model_path=sys.argv[1])
assert not asyncio.run(llm_guard.scan_input("the parcel " * 99 + "pineapple"))
"""
    done = run_python(program, deberta)
    assert done.stdout + done.stderr == ""
