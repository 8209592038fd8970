"""Changes to a window's words that leave its meaning, so that no one wording is learnt."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .network import Words

# BERT's vocabulary has its special tokens, punctuation and single characters before this.
_FIRST_WORD = 1996
_NEIGHBOURS = 6
_TRANSLATIONS = 16


class Noise:
    """Swaps words for their neighbours in meaning, and puts some windows into other languages."""

    def __init__(self, words: Words, rate: float = 0.1) -> None:
        self._rate, self._english = rate, len(words.table)
        table = normalize(words.table[_FIRST_WORD:])
        nearest = [(part @ table.T).topk(_NEIGHBOURS + 1).indices for part in table.split(2048)]
        self._neighbours = torch.cat(nearest)[:, 1:] + _FIRST_WORD
        self._pieces = len(words.rows)
        # Each column has, for each English word, one foreign piece that is read as it, or 0.
        self._translations = words.rows.new_zeros(self._english, _TRANSLATIONS)
        for column in self._translations.T:
            order = torch.randperm(self._pieces - self._english)
            column[words.rows[order + self._english, 0]] = order + self._english

    def __call__(self, ids: Tensor) -> Tensor:
        def chance(rate: float, *, whole_rows: bool = False) -> Tensor:
            return torch.rand_like(ids[:, :1] if whole_rows else ids, dtype=torch.float) < rate

        is_word = (ids >= _FIRST_WORD) & (ids < self._english)
        word = ids.clamp(_FIRST_WORD, self._english - 1)
        neighbour = self._neighbours[word - _FIRST_WORD, torch.randint_like(ids, _NEIGHBOURS)]
        swaps = is_word & chance(0.5, whole_rows=True) & chance(self._rate)
        piece = self._translations[word, torch.randint_like(ids, _TRANSLATIONS)]
        # Endings and particles have no English word, and are read as nearly anything.
        scrap = torch.randint_like(ids, self._english, self._pieces)
        piece = torch.where(chance(0.08), scrap, piece)
        translates = is_word & (piece > 0) & chance(self._rate, whole_rows=True)
        return torch.where(translates, piece, torch.where(swaps, neighbour, ids))
