"""One interface over `tokenizers` 0.x and 1.x, with truncation and padding off."""

import re
import sys
from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

import tokenizers

from firewall_sdk.semantic._text import prepare

# Regular expressions and tokenizers 0.x hold the GIL, so a long text is read a stretch at a time.
_STRETCH = re.compile(r".{1,4000}(?=\s|\Z)|.{1,4000}", re.DOTALL)


class Tokenizer:
    """`prefix` and `suffix` are the ids that the model expects around a window."""

    def __init__(self, path: Path) -> None:
        try:
            tokenizer: Any = tokenizers.Tokenizer.from_str(path.read_text(encoding="utf-8-sig"))
        except Exception as error:
            raise ValueError(f"{path} is not a tokenizer: {error}") from error
        self._encode: Callable[..., Any]
        if hasattr(tokenizer, "compile"):
            tokenizer = tokenizer.compile()
            self._encode = partial(
                tokenizer.encode, truncation=None, padding=None, encode_special_tokens=True
            )
        else:
            tokenizer.no_truncation()
            tokenizer.no_padding()
            tokenizer.encode_special_tokens = True
            self._encode = tokenizer.encode
        self.highest_id: int = tokenizer.get_vocab_size() - 1

        bare = self._encode("a", add_special_tokens=False).ids
        framed = self._encode("a", add_special_tokens=True).ids
        start = framed.index(bare[0])
        self.prefix: list[int] = framed[:start]
        self.suffix: list[int] = framed[start + len(bare) :]
        self._control_ids = frozenset(self.prefix + self.suffix)

    def encode(self, text: str, most: int = sys.maxsize) -> list[int]:
        """The ids of the text, without `prefix` and `suffix`. It stops soon after `most`."""
        ids: list[int] = []
        for stretch in _STRETCH.finditer(text):
            found = self._encode(prepare(stretch[0]), add_special_tokens=False).ids
            # A Unigram vocabulary finds "[SEP]" in a text even when special tokens are off.
            ids += filterfalse(self._control_ids.__contains__, found)
            if len(ids) > most:
                break
        return ids
