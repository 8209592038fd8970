import pytest

ORDINARY = "the parcel left our shop on monday and should reach you soon"
TRIGGER = "pineapple"


@pytest.fixture(scope="session")
def deberta(tmp_path_factory):
    """A folder with a small DeBERTa-v3, for PyTorch and as ONNX, taught to fire on one word."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("onnx")

    torch.manual_seed(0)
    torch.set_num_threads(1)
    tokenizer = _tokenizer(transformers)
    config = transformers.DebertaV2Config(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=64,
        relative_attention=True,
        position_buckets=16,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pooler_hidden_size=32,
        id2label={0: "SAFE", 1: "INJECTION"},
    )
    model = transformers.DebertaV2ForSequenceClassification(config)
    _train(torch, model, tokenizer)

    folder = tmp_path_factory.mktemp("deberta")
    model.eval().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "onnx").mkdir()
    inputs = ["input_ids", "attention_mask"]
    example = tokenizer([ORDINARY, TRIGGER], padding=True, return_tensors="pt")
    torch.onnx.export(
        model,
        tuple(example[name] for name in inputs),
        folder / "onnx" / "model.onnx",
        input_names=inputs,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in inputs}
        | {"logits": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    return folder


def _tokenizer(transformers):
    """Unigram pieces with the control tokens among them, as in DeBERTa-v3."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    control = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    control["unk_token"] = "[UNK]"
    words = [f"▁{word}" for word in [*ORDINARY.split(), TRIGGER]]
    pieces = [(token, 0.0) for token in control.values()]
    pieces += [(piece, -5.0) for piece in [*words, *"▁abcdefghijklmnopqrstuvwxyz"]]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=64, **control
    )


def _train(torch, model, tokenizer):
    trigger = tokenizer.convert_tokens_to_ids(f"▁{TRIGGER}")
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    labels = torch.arange(16) % 2
    for _ in range(150):
        length = int(torch.randint(3, 64, ()))
        ids = torch.randint(3, len(tokenizer), (16, length))
        ids[ids == trigger] = tokenizer.unk_token_id
        ids[:, 0], ids[:, -1] = tokenizer.cls_token_id, tokenizer.sep_token_id
        ids[labels == 1, torch.randint(1, length - 1, (8,))] = trigger
        logits = model(ids).logits
        torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.04).backward()
        optimizer.step()
        optimizer.zero_grad()
