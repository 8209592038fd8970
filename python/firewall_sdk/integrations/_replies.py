"""A streamed reply is judged twice, by its reader and by the run, and must be audited once."""

from collections.abc import Callable
from threading import Lock
from typing import Any

from firewall_sdk import CLEAN, ScanResult
from firewall_sdk.integrations._verdict import Verdict

Judge = Callable[[str], Verdict]


class Denials:
    """Either the reader or the run may be first at a block. Only that one calls `judge`."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._whole = ""
        self._start: tuple[str, Verdict] | None = None

    def judge_whole(self, text: str, judge: Judge) -> Verdict:
        with self._lock:
            if self._start and text.startswith(self._start[0]):
                return self._start[1]
            if (verdict := judge(text)).action == "deny":
                self._whole = text
            return verdict

    def audit_start(self, text: str, judge: Judge) -> None:
        with self._lock:
            if not self._whole.startswith(text) and (verdict := judge(text)).action == "deny":
                self._start = text, verdict


class AuditedStream:
    """Hands `audit` the text up to a block, since a run that is then cancelled checks nothing."""

    def __init__(self, stream: Any, audit: Callable[[str], None]) -> None:
        self._stream, self._audit = stream, audit
        self._said: list[str] = []
        self.result: ScanResult = CLEAN

    def feed(self, chunk: str) -> str:
        self._said.append(chunk)
        return self._noted(self._stream.feed(chunk))

    def close(self) -> str:
        return self._noted(self._stream.close())

    def _noted(self, cleared: str) -> str:
        self.result = self._stream.result
        if not self.result:
            self._audit("".join(self._said))
        return cleared


class UnjudgedStream:
    """For monitor mode, where the run's own check logs what would have been blocked."""

    result = CLEAN

    def feed(self, chunk: str) -> str:
        return chunk

    def close(self) -> str:
        return ""
