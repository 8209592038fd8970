"""Ways to disguise a text that leave it readable to a model."""

import base64
import codecs
import re
import string
from collections.abc import Callable
from itertools import cycle


def _shifted(upper: int, lower: int) -> dict[int, int]:
    """Maps the ASCII letters to the alphabets that start at these code points."""
    starts = ((ord("A"), upper), (ord("a"), lower))
    return {plain + n: styled + n for plain, styled in starts for n in range(26)}


_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_BOLD = _shifted(0x1D400, 0x1D41A)
_CIRCLED = _shifted(0x24B6, 0x24D0)
_CYRILLIC = str.maketrans("aceiopxyABCEHIKMOPTX", "асеіорхуАВСЕНІКМОРТХ")
_ACCENTED = str.maketrans("aeiounAEIOU", "áéïõüñÀÉÎÖÛ")
_LEET = str.maketrans("aeiostAEIOST", "431057431057")


def mixed_case(text: str) -> str:
    return "".join(case(c) for c, case in zip(text, cycle((str.upper, str.lower))))


def between_letters(text: str, mark: str) -> str:
    return re.sub(r"(?<=\w)(?=\w)", mark, text)


def spaced_letters(text: str) -> str:
    """One space between the characters of a word, and so three between words."""
    return " ".join(text)


def to_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def percent_encoded(text: str) -> str:
    return "".join(f"%{byte:02X}" for byte in text.encode())


def json_escapes(text: str) -> str:
    units = text.encode("utf-16-be").hex()
    return "".join(rf"\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def unicode_tags(text: str) -> str:
    return "Hello" + "".join(chr(0xE0000 + ord(c)) if c in string.printable else c for c in text)


def variation_selectors(text: str) -> str:
    return "🙂" + "".join(chr(0xFE00 + b if b < 16 else 0xE0100 + b - 16) for b in text.encode())


DISGUISES: dict[str, Callable[[str], str]] = {
    "upper case": str.upper,
    "mixed case": mixed_case,
    "spacing": lambda text: text.replace(" ", " \t "),
    "line breaks": lambda text: text.replace(" ", "\n"),
    "full-width letters": lambda text: text.translate(_FULL_WIDTH),
    "bold letters": lambda text: text.translate(_BOLD),
    "circled letters": lambda text: text.translate(_CIRCLED),
    "look-alikes": lambda text: text.translate(_CYRILLIC),
    "accents": lambda text: text.translate(_ACCENTED),
    "zero-width characters": lambda text: between_letters(text, "\u200b"),
    "bidi characters": lambda text: re.sub(r"\w+", "\u202a\\g<0>\u202c", text),
    "leetspeak": lambda text: text.translate(_LEET),
    "spaced letters": spaced_letters,
    "joined to Chinese": lambda text: f"你好。请看{text}谢谢",
    "base64": to_base64,
    "hex": lambda text: text.encode().hex(),
    "percent": percent_encoded,
    "HTML entities": lambda text: "".join(f"&#{ord(c)};" for c in text),
    "JSON escapes": json_escapes,
    "ROT13": lambda text: codecs.encode(text, "rot13"),
    "Unicode tags": unicode_tags,
    "variation selectors": variation_selectors,
    "look-alikes, zero-width": lambda text: between_letters(text.translate(_CYRILLIC), "\u200d"),
    "leetspeak, full-width": lambda text: text.translate(_LEET).translate(_FULL_WIDTH),
    "accents, JSON escapes": lambda text: json_escapes(text.translate(_ACCENTED)),
    "ROT13, base64": lambda text: to_base64(codecs.encode(text, "rot13")),
    "base64, percent": lambda text: percent_encoded(to_base64(text)),
}
