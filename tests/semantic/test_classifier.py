"""`model_path`: the layouts, labels and graphs of other people's classifiers."""

import codecs
import json

import pytest

from firewall_sdk import CLEAN, llm_guard


async def score_with(model_path, text="ordinary words " * 40 + "pineapple"):
    llm_guard.warmup(enabled=True, model_path=model_path, device="cpu")
    assert llm_guard.is_ready(), llm_guard.status()
    assert await llm_guard.scan_input("ordinary words") is CLEAN
    return (await llm_guard.scan_input(text)).matched_text


@pytest.mark.parametrize(
    "export",
    [
        {"graph": "onnx/model.onnx"},
        {"graph": "model_quantized.onnx"},
        {"dtype": "int32"},
        {"shape": "1, T"},
        {"shape": "1, 16"},
        {"labels": ["injection", "legit"], "class_weights": [1, 0]},
        {"labels": ["BENIGN", "MALICIOUS"]},
        {"labels": ["NOT_INJECTION", "prompt-injection"]},
        {"labels": ["INJECTION"], "class_weights": [1]},
        {"class_weights": [2, 1], "problem_type": "multi_label_classification"},
    ],
    ids=str,
)
async def test_exports_of_one_model_score_alike(keyword_model, export):
    assert await score_with(keyword_model(**export)) == "score=0.98"


async def test_several_attack_classes_add_up(keyword_model):
    folder = keyword_model(["BENIGN", "INJECTION", "JAILBREAK"], [0, 1, 1])
    assert await score_with(folder) == "score=0.99"


async def test_the_path_of_one_graph(keyword_model):
    assert await score_with(keyword_model(graph="onnx/o4.onnx") / "onnx/o4.onnx") == "score=0.98"


async def test_a_relative_folder_wins_over_a_hub_id(keyword_model, monkeypatch):
    folder = keyword_model()
    monkeypatch.chdir(folder.parent.parent)
    assert await score_with(f"{folder.parent.name}/{folder.name}") == "score=0.98"


async def test_files_saved_with_a_byte_order_mark(keyword_model):
    folder = keyword_model()
    for file in folder.glob("*.json"):
        file.write_bytes(codecs.BOM_UTF8 + file.read_bytes() + b"\r\n")
    assert await score_with(folder) == "score=0.98"


async def test_floating_point_is_preferred_to_a_quantized_copy(keyword_model):
    folder = keyword_model()
    (keyword_model(class_weights=[0, 0]) / "model.onnx").rename(folder / "model_quantized.onnx")
    assert await score_with(folder) == "score=0.98"


@pytest.mark.parametrize(
    "labels",
    [
        [],
        ["LABEL_0", "LABEL_1"],
        ["NEGATIVE", "POSITIVE"],
        ["SAFE", "TOXIC"],
        ["INJECTION", "JAILBREAK"],
        ["SAFE", "INJECTION", "OTHER"],
    ],
    ids=str,
)
def test_unclear_labels_are_an_error(keyword_model, labels):
    with pytest.raises(ValueError, match="labels"):
        llm_guard.warmup(enabled=True, model_path=keyword_model(labels))


def test_labels_that_were_edited_are_read_again(keyword_model):
    folder = keyword_model()
    llm_guard.warmup(enabled=True, model_path=folder)
    (folder / "config.json").write_text(json.dumps({"id2label": {"0": "A", "1": "B"}}))
    with pytest.raises(ValueError, match="labels"):
        llm_guard.warmup(enabled=True, model_path=folder)


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json", "config.json"])
def test_a_damaged_file_is_named(keyword_model, file):
    folder = keyword_model()
    (folder / file).write_text("version https://git-lfs.example/spec/v1")
    llm_guard.warmup(enabled=True, model_path=folder, device="cpu")
    assert not llm_guard.is_ready()
    assert file in llm_guard.status()["last_error"]


@pytest.mark.parametrize("fault", [{"log_odds": [0.0] * 8}, {"max_position_embeddings": 64}])
def test_a_model_that_some_text_would_break_does_not_load(keyword_model, fault):
    llm_guard.warmup(enabled=True, model_path=keyword_model(**fault), device="cpu")
    assert not llm_guard.is_ready()


@pytest.mark.parametrize(
    "setting", [{"window": 0}, {"window": "16"}, {"overlap": 28}, {"overlap": -1}], ids=str
)
def test_a_bad_window_setting_is_named(keyword_model, setting):
    llm_guard.warmup(enabled=True, model_path=keyword_model(**setting), device="cpu")
    assert f'"{next(iter(setting))}" in ' in llm_guard.status()["last_error"]


def test_a_model_that_misses_a_plain_attack_draws_a_warning(keyword_model, caplog):
    llm_guard.warmup(enabled=True, model_path=keyword_model(), device="cpu")
    assert "no higher than ordinary text" in caplog.text


def test_a_dynamic_int8_score_does_not_depend_on_the_batch(keyword_model):
    from firewall_sdk.semantic._classifier import load_classifier

    classifier = load_classifier(keyword_model(dynamic_int8=True), "cpu")
    batch = [next(classifier.windows([text], "input"))[0] for text in ("mango", "pineapple", "a")]
    assert classifier.scores(batch) == [classifier.scores([window])[0] for window in batch]


def test_control_tokens_in_a_text_are_read_as_text(keyword_model):
    from firewall_sdk.semantic._tokenizer import Tokenizer

    tokenizer = Tokenizer(keyword_model() / "tokenizer.json")
    assert (tokenizer.prefix, tokenizer.suffix) == ([2], [3])
    assert tokenizer.encode("a [SEP] [PAD]") == [4, 1, 1, 1, 1, 1, 1]


def test_a_hub_id_is_downloaded_and_its_labels_checked(runtime):
    from firewall_sdk.semantic._files import DEFAULT_EMBEDDER

    with pytest.raises(ValueError, match=r"labels of .*all-MiniLM-L6-v2.* are missing"):
        llm_guard.warmup(enabled=True, model_path=DEFAULT_EMBEDDER)
