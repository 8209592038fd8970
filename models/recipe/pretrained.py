"""The published models that the classifier starts from, pinned."""

from dataclasses import dataclass

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"


@dataclass(frozen=True)
class Pretrained:
    """One revision of a model on the hub."""

    name: str
    revision: str

    def weights(self) -> dict[str, Tensor]:
        return load_file(hf_hub_download(self.name, "model.safetensors", revision=self.revision))

    def tokenizer(self) -> Tokenizer:
        path = hf_hub_download(self.name, "tokenizer.json", revision=self.revision)
        return Tokenizer.from_file(path)


ENCODER = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
MULTILINGUAL = Pretrained(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
