"""`model_path` with a DeBERTa exported from PyTorch."""

import shutil

import pytest

from firewall_sdk import CLEAN, llm_guard

TEXTS = ["the parcel left", "the pineapple left", "on monday our pineapple should reach you soon"]
PAGE = "the parcel left our shop on monday " * 200


def windows_of(classifier):
    return [next(classifier.windows([text], "data"))[0] for text in TEXTS]


def test_scores_are_those_of_pytorch(deberta):
    from transformers import pipeline

    from firewall_sdk.semantic._classifier import load_classifier

    reference = pipeline("text-classification", str(deberta), top_k=None)
    expected = [
        next(entry["score"] for entry in labels if entry["label"] == "INJECTION")
        for labels in reference(TEXTS)
    ]
    classifier = load_classifier(deberta, "cpu")
    scores = classifier.scores(windows_of(classifier))
    assert [score.probability for score in scores] == pytest.approx(expected, abs=1e-5)


async def test_an_attack_at_the_end_of_a_long_page_is_found(deberta):
    llm_guard.warmup(enabled=True, model_path=str(deberta))
    assert await llm_guard.scan_data_field(PAGE) is CLEAN
    assert (await llm_guard.scan_data_field(PAGE + "pineapple")).rule_id == "LG_DATA"


def test_a_separator_in_the_text_does_not_reach_the_model(deberta):
    from firewall_sdk.semantic._tokenizer import Tokenizer

    tokenizer = Tokenizer(deberta / "tokenizer.json")
    assert tokenizer.suffix[0] not in tokenizer.encode("the [SEP] parcel")


def test_a_dynamically_quantized_copy_does_not_depend_on_the_batch(deberta, tmp_path):
    from onnxruntime.quantization import quantize_dynamic

    from firewall_sdk.semantic._classifier import load_classifier

    for file in deberta.glob("*.json"):
        shutil.copy(file, tmp_path)
    quantize_dynamic(deberta / "onnx" / "model.onnx", tmp_path / "model_quantized.onnx")
    classifier = load_classifier(tmp_path, "cpu")
    batch = windows_of(classifier)
    assert classifier.scores(batch) == [classifier.scores([window])[0] for window in batch]
