"""The text that a tokenizer is given. Training and scanning must prepare it alike."""

import re

from firewall_sdk import _native

# WordPiece reads a word of over 100 characters as one unknown token, which would hide an attack
# written without spaces. Hangul triples in length before that limit applies.
_LONGEST_WORD = 32
_LONG_WORD = re.compile(rf"[^\s!-/:-@\[-`{{-~]{{{_LONGEST_WORD}}}(?=[^\s!-/:-@\[-`{{-~])")

# One character outside the vocabulary, such as an emoji, also makes its whole word unknown.
_NOT_LATIN = r"[^\x00-\u024f\u0300-\u036f\u1e00-\u1eff\u2010-\u2027\s]"
_SCRIPT_BORDER = re.compile(rf"(?<=[A-Za-z])(?={_NOT_LATIN})|(?<={_NOT_LATIN})(?=[A-Za-z])")
# Python takes these for spaces, but BERT's normaliser deletes them, joining the words around.
_CONTROL_SPACE = re.compile(r"[\x0b\x0c\x1c-\x1f\x85]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def prepare(text: str) -> str:
    """The text without Unicode disguises, in words that a tokenizer can read."""
    text = _CONTROL_SPACE.sub(" ", text)
    if not text.isascii():
        text = _SCRIPT_BORDER.sub(" ", _native.fold(_SURROGATE.sub("", text)))
    return _LONG_WORD.sub(r"\g<0> ", text)
