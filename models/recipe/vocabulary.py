"""MiniLM's English vocabulary, widened to other languages without new embeddings.

A multilingual encoder of this width spends 96 MB on its word table. Here a foreign word is instead
a blend of the English words nearest to it in such an encoder's table, at twelve bytes a word.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor
from torch.nn.functional import normalize

from firewall_sdk.semantic._passages import passages
from firewall_sdk.semantic._text import prepare

from .pretrained import ENCODER, MULTILINGUAL, WORD_EMBEDDINGS

PAD, CLS, SEP = 0, 101, 102
BLEND = 3
FOREIGN_PIECES = 90_000
GLOSSARY = Path(__file__).parents[1] / "glossary.toml"

# Sharp enough that a clear translation takes nearly the whole share.
_TEMPERATURE = 0.06
# A shorter Latin piece would mostly change how rare English words are cut.
_SHORTEST_LATIN_PIECE = 4
_WITHOUT_SPACES = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
# Latin, Greek, Cyrillic, Hebrew, Arabic, Devanagari, Bengali, Thai, Hangul, kana and Han.
_COVERED = re.compile(
    r"[a-z\u00df-\u024f\u0370-\u04ff\u05d0-\u06ff\u0900-\u09ff\u0e00-\u0e7f\u1100-\u11ff"
    r"\u3040-\u30ff\u3400-\u9fff]+"
)

_Blend = tuple[list[int], list[float]]


@dataclass(frozen=True)
class Vocabulary:
    """Token `i` is embedded as the sum of `shares[i]` times MiniLM's `rows[i]`."""

    tokenizer: Tokenizer
    rows: Tensor
    shares: Tensor

    def read(self, text: str) -> list[list[int]]:
        """The ids that the runtime gives each distinct passage of the text."""
        self.tokenizer.encode_special_tokens = True
        distinct = dict.fromkeys(passage.words for passage in passages(text))
        return [self.tokenizer.encode(prepare(w), add_special_tokens=False).ids for w in distinct]


def framed(windows: Sequence[Sequence[int]], size: int) -> NDArray[np.int32]:
    """A row for each window, between [CLS] and [SEP], padded to hold `size` ids."""
    rows = np.full((len(windows), size + 2), PAD, np.int32)
    for row, ids in zip(rows, windows, strict=True):
        row[: len(ids) + 2] = (CLS, *ids, SEP)
    return rows


def build_vocabulary() -> Vocabulary:
    tokenizer = ENCODER.tokenizer()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.normalizer = normalizers.BertNormalizer(handle_chinese_chars=False, lowercase=True)
    english = dict(sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1]))

    def spell(word: str) -> str:
        spelled: str = tokenizer.normalizer.normalize_str(prepare(word))
        return spelled

    blends = {token: _only(row) for token, row in english.items()}
    blends |= _foreign_pieces(english, spell)
    for meaning, words in tomllib.loads(GLOSSARY.read_text(encoding="utf-8")).items():
        for word in map(spell, words.split()):
            if not (word.isascii() and word in english):
                blends |= dict.fromkeys(_forms(word, starts_word=True), _only(english[meaning]))

    ids = {token: index for index, token in enumerate(blends)}
    tokenizer.model = models.WordPiece(ids, unk_token="[UNK]")
    # WordPiece gives up on a whole word at one unknown character, so those stand alone.
    known = "".join(c for c in ids if len(c) == 1 and c.isalnum() and f"##{c}" in ids)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.BertPreTokenizer(),
            pre_tokenizers.Split(Regex(rf"[^{known}\p{{Mc}}]"), "isolated"),
        ]
    )
    rows, shares = zip(*blends.values(), strict=True)
    return Vocabulary(tokenizer, torch.tensor(rows), torch.tensor(shares))


def _only(row: int) -> _Blend:
    return [row] * BLEND, [1.0] + [0.0] * (BLEND - 1)


def _forms(word: str, *, starts_word: bool) -> Iterator[str]:
    anywhere = len(word) == 1 or _WITHOUT_SPACES.match(word)
    if starts_word or anywhere:
        yield word
    if not starts_word or anywhere:
        yield f"##{word}"


def _foreign_pieces(english: dict[str, int], spell: Callable[[str], str]) -> dict[str, _Blend]:
    pieces = MULTILINGUAL.tokenizer().get_vocab()
    table = MULTILINGUAL.weights()[WORD_EMBEDDINGS]
    # Both vocabularies are in order of frequency. A word far commoner among all languages than
    # in English ("und", "alla") is not an English word.
    anchors = [
        word
        for word, row in english.items()
        if word.isascii() and word.isalpha() and row < 2500 + pieces.get(f"▁{word}", -2500) // 2
        if f"▁{word}" in pieces
    ]
    anchor_vectors = table[[pieces[f"▁{word}"] for word in anchors]]
    anchor_vectors = normalize(anchor_vectors - anchor_vectors.mean(0))

    candidates: dict[str, int] = {}
    for piece in sorted(pieces, key=pieces.__getitem__):
        word, starts_word = spell(piece.removeprefix("▁")), piece.startswith("▁")
        latin = word.isascii()
        if not _COVERED.fullmatch(word):
            continue
        if latin and (not starts_word or len(word) < _SHORTEST_LATIN_PIECE or word in english):
            continue
        for token in _forms(word, starts_word=starts_word):
            candidates.setdefault(token, pieces[piece])

    vectors = normalize(table[list(candidates.values())] - table.mean(0))
    nearest = [(chunk @ anchor_vectors.T).topk(BLEND) for chunk in vectors.split(4096)]
    likeness = torch.cat([found.values for found in nearest])
    rows = torch.tensor([english[word] for word in anchors])[
        torch.cat([found.indices for found in nearest])
    ].tolist()
    shares = (likeness / _TEMPERATURE).softmax(1).tolist()

    # Keep every character, then the pieces that are common or have a clear translation.
    tokens = list(candidates)
    worth = likeness[:, 0] - 0.06 * torch.tensor(list(candidates.values())).log()
    worth += torch.tensor([len(token.removeprefix("##")) == 1 for token in tokens])
    kept = sorted(worth.topk(FOREIGN_PIECES).indices.tolist())
    return {tokens[index]: (rows[index], shares[index]) for index in kept}
