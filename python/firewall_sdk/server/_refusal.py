"""A request that gets no verdict, and how to say why without repeating what it held."""

import re

_PLAIN_NAME = re.compile(r"[A-Za-z_]{0,24}")
_QUOTED = re.compile(r"""(?<!\w)(['"])((?:\\.|(?!\1)[^\\])*)\1""")


class Refusal(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail


def shown(name: str) -> str:
    """A name from the request. A secret may stand anywhere, even cut short, so only words pass."""
    return name if _PLAIN_NAME.fullmatch(name) else "..."


def without_quotations(message: str) -> str:
    return _QUOTED.sub(lambda quoted: f"'{shown(quoted[2])}'", message)
