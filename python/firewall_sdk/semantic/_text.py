"""The text that a tokenizer is given. Training and scanning must prepare it alike."""

import re

from firewall_sdk import _native

# WordPiece reads a word of over 100 characters as one unknown token, which would hide an attack
# written without spaces. Hangul triples in length before that limit applies.
_LONGEST_WORD = 32
_LONG_WORD = re.compile(rf"[^\s!-/:-@\[-`{{-~]{{{_LONGEST_WORD}}}(?=[^\s!-/:-@\[-`{{-~])")

# Folding spells "нет" as "het". That unmasks English, but would garble real Greek, Cyrillic or
# Armenian, so a phrase in those alphabets is folded only if every letter of it looks Latin.
_ALPHABETS = r"\u0386-\u03ff\u0400-\u0481\u048a-\u052f\u0531-\u0587\u1f00-\u1ffc"
_WORD = rf"[{_ALPHABETS}]++(?![A-Za-z])"
_PHRASE = re.compile(rf"(?<![A-Za-z{_ALPHABETS}])({_WORD}(?:[\W\d]{{1,8}}+{_WORD})*+)")
_BETWEEN_WORDS = re.compile(rf"[^{_ALPHABETS}\x00-\x7f]+")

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
        text = _SCRIPT_BORDER.sub(" ", _unmask(_SURROGATE.sub("", text)))
    return _LONG_WORD.sub(r"\g<0> ", text)


def _unmask(text: str) -> str:
    pieces = _PHRASE.split(text)
    folded = [_native.fold(piece) for piece in pieces]
    for index in range(1, len(pieces), 2):
        lone_word = pieces[index] == text and text.isalpha()
        if lone_word or not folded[index].isascii():
            folded[index] = _BETWEEN_WORDS.sub(lambda gap: _native.fold(gap[0]), pieces[index])
    return "".join(folded)
