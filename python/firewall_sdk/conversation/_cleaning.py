"""Cuts the attacks out of a tool result and masks its secrets, so that the rest can be used."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from firewall_sdk import _native
from firewall_sdk._values.rewrite import Path, Rewriter
from firewall_sdk.schemas import Finding

NOTICE = "[removed by the firewall]"

_SECRET_RULES = frozenset({"S-03", "LG_DATA_SECRETS"})
# These say that a text was not read.
_UNREAD_RULES = frozenset({"R-09", "LG_ERROR"})
# What is left is scanned again after each round. The last one takes whole strings.
_ROUNDS = 6
_LINK = re.compile(r"""https?:\\?/\\?/(?:[^\s"'<>\\]|\\/|\\u0026)+""", re.IGNORECASE)


@dataclass(frozen=True)
class Cleaned:
    """What may be shown of a value. If `withheld_by` is set, nothing may, and `value` is `None`.

    The findings' paths and spans index the original. `removed` holds the texts that were cut.
    """

    value: Any = field(repr=False)
    findings: tuple[Finding, ...] = ()
    removed: tuple[str, ...] = field(default=(), repr=False)
    withheld_by: Finding | None = None


def clean(
    value: object, inspect: Callable[[Any], Sequence[Finding]], mask_secret: Callable[[str], str]
) -> Cleaned:
    """`inspect` gives every blocking finding in a value, and `mask_secret` a placeholder."""
    rounds: list[_Round] = []
    findings: list[Finding] = []
    removed: list[str] = []
    placeholders: set[str] = set()
    while found := inspect(value):
        this = _Round(found, mask_secret, placeholders, is_last=len(rounds) >= _ROUNDS - 1)
        is_unreadable = any(each.rule_id in _UNREAD_RULES and not each.path for each in found)
        cleaned = value if is_unreadable else this.rewrite(value)
        standing = [each for each in found if id(each) not in this.excused]
        if not standing:
            break
        for earlier in reversed(rounds):
            standing = [earlier.before_edits(each) for each in standing]
        findings += standing
        removed += this.removed
        if cleaned is value or len(rounds) == _ROUNDS:
            unread = (each for each in standing if each.rule_id in _UNREAD_RULES)
            return Cleaned(None, tuple(findings), tuple(removed), next(unread, standing[0]))
        rounds.append(this)
        value = cleaned
    return Cleaned(value, tuple(findings), tuple(removed))


class _Round(Rewriter):
    """Acts on the findings of one scan."""

    def __init__(
        self,
        findings: Sequence[Finding],
        mask_secret: Callable[[str], str],
        placeholders: set[str],
        *,
        is_last: bool,
    ) -> None:
        super().__init__(self._clean_text)
        self._mask_secret = mask_secret
        self._placeholders = placeholders
        self._is_last = is_last
        self._in_keys: dict[Path, list[Finding]] = defaultdict(list)
        self._in_texts: dict[Path, list[Finding]] = defaultdict(list)
        for finding in findings:
            is_in_key = finding.end == 0 and finding.path
            (self._in_keys if is_in_key else self._in_texts)[finding.path].append(finding)
        # For each edit of a text: its start and end afterwards, and before.
        self._moves: dict[Path, list[tuple[int, int, int, int]]] = defaultdict(list)
        self.removed: list[str] = []
        # The identities of the findings that call for no change.
        self.excused: set[int] = set()

    def before_edits(self, finding: Finding) -> Finding:
        """A finding in this round's result, with its span in this round's input."""
        moves = self._moves.get(finding.path)
        if not moves or finding.end == 0:
            return finding

        def source(index: int) -> tuple[int, int]:
            count = bisect_right(moves, index, key=lambda move: move[0])
            _, end, old_start, old_end = moves[count - 1] if count else (0, 0, 0, 0)
            if index < end:
                return old_start, old_end
            return index - end + old_end, index - end + old_end + 1

        return replace(finding, start=source(finding.start)[0], end=source(finding.end - 1)[1])

    def key(self, path: Path, key: str) -> str | None:
        findings = self._in_keys.get(path)
        if not findings:
            return key
        if any(finding.rule_id not in _SECRET_RULES for finding in findings):
            return None
        if _LINK.fullmatch(key):
            self.excused.update(map(id, findings))
            return key
        return self._mask(key)

    def left_out(self, key: str, value: object) -> None:
        self.removed.append(key)
        _Texts(self.removed).rewrite(value)

    def _clean_text(self, path: Path, _name: str | None, text: str) -> str:
        findings = self._in_texts.get(path)
        if not findings:
            return text
        self._excuse(text, findings)
        findings = [finding for finding in findings if id(finding) not in self.excused]
        if not findings:
            return text
        if self._is_last or any(finding.rule_id in _UNREAD_RULES for finding in findings):
            # With nothing around it, the text is withheld instead.
            edits = [(0, len(text), text, "notice", "", "")] if path else []
        else:
            flaws = [
                (each.start, each.end or len(text), each.rule_id in _SECRET_RULES)
                for each in findings
            ]
            edits = _native.edits(text, flaws, bool(path))
        return self._apply(path, text, edits)

    def _excuse(self, text: str, findings: list[Finding]) -> None:
        """A link is of no use without its key. And our own words are neither attack nor secret."""
        has_secrets = any(finding.rule_id in _SECRET_RULES for finding in findings)
        links = [link.span() for link in _LINK.finditer(text)] if has_secrets else []
        for finding in findings:
            said = text[finding.start : finding.end]
            if finding.rule_id in _SECRET_RULES:
                count = bisect_right(links, (finding.start, 0))
                is_in_link = count > 0 and finding.end <= links[count - 1][1]
                is_excused = is_in_link or _bare(said) in self._placeholders
            else:
                is_excused = finding.rule_id not in _UNREAD_RULES and said.strip() == NOTICE
            if is_excused:
                self.excused.add(id(finding))

    def _apply(
        self, path: Path, text: str, edits: list[tuple[int, int, str, str, str, str]]
    ) -> str:
        parts: list[str] = []
        done = length = 0
        for start, end, said, filling, before, after in edits:
            if filling == "mask":
                new = before + self._mask(said) + after
            else:
                new = before + (NOTICE if filling == "notice" else "") + after
                self.removed.append(said)
            parts += text[done:start], new
            length += start - done + len(new)
            self._moves[path].append((length - len(new), length, start, end))
            done = end
        return "".join([*parts, text[done:]])

    def _mask(self, secret: str) -> str:
        placeholder = self._mask_secret(secret)
        self._placeholders.add(_bare(placeholder))
        return placeholder


def _bare(placeholder: str) -> str:
    """A rule may match a placeholder with or without its brackets."""
    return placeholder.strip("<>[]\"' ")


class _Texts(Rewriter):
    """Adds every key, text and number of a value to a list."""

    def __init__(self, texts: list[str]) -> None:
        super().__init__(lambda path, _name, text: self.key(path, text))
        self._texts = texts

    def key(self, path: Path, key: str) -> str:
        self._texts.append(key)
        return key

    def number(self, path: Path, name: str | None, number: int | float) -> object:
        # Python refuses to spell out an integer of thousands of digits.
        if isinstance(number, float) or number.bit_length() < 256:
            self._texts.append(str(number))
        return number
