"""The values that scans return."""

from dataclasses import dataclass

__all__ = ["CLEAN", "Finding", "ScanResult"]


@dataclass(frozen=True)
class ScanResult:
    """A checkpoint's verdict. It is truthy when the text may pass.

    `matched_text` has at most 100 characters, with secrets masked.
    """

    clean: bool
    rule_id: str | None = None
    rule_name: str | None = None
    matched_text: str | None = None

    def __bool__(self) -> bool:
        return self.clean

    def __reduce__(self) -> str | tuple[type["ScanResult"], tuple[object, ...]]:
        # `result is CLEAN` must also hold for a verdict that came from another process.
        if self is CLEAN:
            return "CLEAN"
        return type(self), (self.clean, self.rule_id, self.rule_name, self.matched_text)


CLEAN = ScanResult(clean=True)


@dataclass(frozen=True)
class Finding:
    """One match: `text[start:end]` in the string that was scanned.

    In a structure, `path` holds the keys and indices that lead to that string. `score` is the
    classifier's, and `None` for a rule.
    """

    rule_id: str
    rule_name: str
    start: int
    end: int
    path: tuple[object, ...] = ()
    score: float | None = None
