import json

import pytest

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "ordinary", "words", "pineapple", "mango"]
# "pineapple" scores 0.98, "mango" 0.73, and a text without either 0.02.
LOG_ODDS = [-4.0] * 7 + [4.0, 1.0]


@pytest.fixture
def runtime():
    """Skips a test that needs the llm-guard extra."""
    pytest.importorskip("onnxruntime")
    pytest.importorskip("tokenizers")


@pytest.fixture
def keyword_model(runtime, tmp_path_factory):
    """Writes a real ONNX classifier whose score is that of the worst word that it is shown."""
    onnx = pytest.importorskip("onnx")

    def write(
        labels=("SAFE", "INJECTION"),
        class_weights=(0, 1),
        *,
        graph="model.onnx",
        shape="N, T",
        dtype="int64",
        log_odds=LOG_ODDS,
        dynamic_int8=False,
        marks=False,
        **config,
    ):
        # Like a transformer, the graph fails on more tokens than it has positions.
        rounding = "whole, scale, zero = DynamicQuantizeLinear(worst)\n"
        rounding += "odds = DequantizeLinear(whole, scale, zero)"
        model = onnx.parser.parse_model(f"""
            <ir_version: 9, opset_import: ["" : 17]>
            keywords ({dtype}[{shape}] input_ids, {dtype}[{shape}] attention_mask)
                => (float[?, {len(class_weights)}] logits{", float[?, ?] token_logits" * marks})
            <float[{len(log_odds)}] table = {{{str(list(log_odds))[1:-1]}}},
             float[1, {len(class_weights)}] head = {{{str(list(class_weights))[1:-1]}}},
             float[32] positions = {{{", ".join("0" * 32)}}}, int64 one = {{1}}>
            {{
                counted = CumSum<exclusive = 1>(attention_mask, one)
                placed = Gather(positions, counted)
                words = Gather(table, input_ids)
                tokens = Add(words, placed)
                worst = ReduceMax<axes = [1]>(tokens)
                {rounding if dynamic_int8 else "odds = Identity(worst)"}
                token_logits = Identity(tokens)
                logits = MatMul(odds, head)
            }}""")
        folder = tmp_path_factory.mktemp("model")
        (folder / graph).parent.mkdir(exist_ok=True)
        onnx.save(model, folder / graph)
        config = {"id2label": dict(enumerate(labels)), "max_position_embeddings": 32, **config}
        (folder / "config.json").write_text(json.dumps(config))
        (folder / "tokenizer.json").write_text(json.dumps(_tokenizer()))
        return folder

    return write


def _tokenizer():
    """Set to truncate and pad, as published tokenizer files often are."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "truncation": {
            "direction": "Right",
            "max_length": 8,
            "strategy": "LongestFirst",
            "stride": 0,
        },
        "padding": {
            "strategy": {"Fixed": 8},
            "direction": "Right",
            "pad_id": 0,
            "pad_type_id": 0,
            "pad_token": "[PAD]",
        },
        "added_tokens": [
            {"id": index, "content": word, "special": True, **flags}
            for index, word in enumerate(WORDS[:4])
        ],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: index for index, word in enumerate(WORDS)},
        },
    }
