"""A match with the words around it, fit to be shown."""

import re

from firewall_sdk.cli._terminal import highlight, printable
from firewall_sdk.firewall import Firewall

MASK = "[REDACTED]"
_CONTEXT = 40
_LONGEST_MATCH = 100
_LINE_BREAK = re.compile(r"[\r\n]")


class Excerpts:
    """Of one text.

    A slice of a secret no longer looks like one. So a slice is shown only if it also stands in
    the text after the whole of that was masked.
    """

    def __init__(self, firewall: Firewall, text: str) -> None:
        self._redact = firewall.redact
        self._text = text
        self._masked = firewall.redact(text)

    def masked(self, matched_text: str) -> str:
        """A result's `matched_text`, which may be cut short, or be no slice of the text at all."""
        masked = self._redact(matched_text)
        return MASK if matched_text in self._text and masked not in self._masked else masked

    def marked(self, rule_id: str, start: int, end: int) -> str:
        match = MASK if rule_id == "S-03" else self._redact(self._text[start:end])
        if match not in self._masked:
            return highlight(MASK)
        before = self._redact(_LINE_BREAK.split(self._text[max(0, start - _CONTEXT) : start])[-1])
        after = self._redact(_LINE_BREAK.split(self._text[end : end + _CONTEXT])[0])
        before = before if before + match in self._masked else "..."
        after = after if match + after in self._masked else "..."
        if len(match) > _LONGEST_MATCH:
            match = f"{match[:_LONGEST_MATCH]}..."
        return printable(before.lstrip()) + highlight(printable(match)) + printable(after.rstrip())
