"""The semantic checks of each checkpoint, and what happens when they fail."""

import logging
import os
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Literal, NamedTuple

from firewall_sdk import _native
from firewall_sdk.schemas import CLEAN, ScanResult
from firewall_sdk.semantic._errors import (
    MissingDeviceError,
    UnclearLabelsError,
    describe,
    needs_extra,
)
from firewall_sdk.semantic._options import Options
from firewall_sdk.semantic._scheduler import Classifier, Outcome, Read, Scheduler
from firewall_sdk.semantic._verdicts import FAILED, RULE_IDS, found, over, too_long

__all__ = ["MAX_CHARACTERS", "MAX_INPUT_TOKENS", "RULE_IDS", "SemanticGuard"]

MAX_CHARACTERS = 200_000
MAX_INPUT_TOKENS = 4096

_log = logging.getLogger("firewall_sdk.llm_guard")

_GPUS = ("cuda", "webgpu")
_DEFAULT_MODELS = {"onnx": "bundled", "llm-guard": "protectai/deberta-v3-base-prompt-injection-v2"}
# A reply up to this long is searched sooner than a thread could start.
_LONGEST_REPLY_ON_THE_CALLER = 16_000
# Keys, ids, numbers and dates make up most of a record, and have no room for an instruction.
_IDENTIFIER = re.compile(r"[!-~]{0,23}|[ -@A-Fa-f]*")


class _Scan(NamedTuple):
    """A scan under way. A score that reaches the threshold blocks as `rule_id`."""

    rule_id: str
    future: Future[Outcome]


class SemanticGuard:
    """Takes the fields of `Options`. Without `must_load`, a failure to load is only logged."""

    def __init__(
        self, *, disabled_rules: Collection[str] = (), must_load: bool = True, **options: Any
    ) -> None:
        self._options = Options(**options)
        self._enabled_rules = RULE_IDS - set(disabled_rules)
        self._scans = 0
        self._failures = 0
        self._last_error: str | None = None
        self.ready = False
        try:
            self._classifier = _load(self._options)
        except (UnclearLabelsError, MissingDeviceError):
            raise
        except Exception as error:
            if must_load:
                raise
            self._last_error = describe(error)
            _log.error("No classifier, so every text is %s: %s", self._fate, self._last_error)
        else:
            self._scheduler = Scheduler(self._classifier, self._options.workers)
            self.ready = True

    def scan_input(self, text: str) -> ScanResult:
        return self._wait(self._start_input(text, waits=True))

    def scan_data(self, texts: Sequence[str]) -> ScanResult:
        """One verdict for all the strings of a tool result."""
        return self._wait(self._start_data(texts, waits=True))

    def scan_output(self, text: str, requester_email: str = "") -> ScanResult:
        return self._wait(self._start_output(text, requester_email))

    async def ascan_input(self, text: str) -> ScanResult:
        return await self._await(self._start_input(text))

    async def ascan_data(self, texts: Sequence[str]) -> ScanResult:
        return await self._await(self._start_data(texts))

    async def ascan_output(self, text: str, requester_email: str = "") -> ScanResult:
        return await self._await(self._start_output(text, requester_email))

    def scan_many(self, texts: Sequence[str], checkpoint: str) -> list[ScanResult]:
        start: dict[str, Callable[[str], _Scan]] = {
            "input": self._start_input,
            "data": lambda text: self._start_data([text]),
            "output": lambda text: self._start_output(text, ""),
        }
        scans = list(map(start[checkpoint], texts))
        try:
            return list(map(self._wait, scans))
        finally:
            for scan in scans:
                scan.future.cancel()

    def status(self) -> dict[str, Any]:
        model = self._options.model_path
        return {
            "enabled": True,
            "ready": self.ready,
            "backend": self._options.backend,
            "model": os.fspath(model) if model else _DEFAULT_MODELS[self._options.backend],
            "device": self._classifier.device if self.ready else None,
            "fail_closed": bool(self._options.fail_closed),
            "scans": self._scans,
            "failures": self._failures,
            "last_error": self._last_error,
        }

    def _start_input(self, text: str, *, waits: bool = False) -> _Scan:
        is_refused = len(text) > MAX_CHARACTERS
        return self._start("LG_INPUT", partial(self._read_input, text), is_refused, waits)

    def _start_data(self, texts: Sequence[str], *, waits: bool = False) -> _Scan:
        is_refused = len(texts) == 1 and len(texts[0]) > MAX_CHARACTERS
        return self._start("LG_DATA", partial(self._read_data, texts), is_refused, waits)

    def _start_output(self, text: str, requester_email: str) -> _Scan:
        read = partial(self._read_output, text, requester_email)
        return self._start("LG_OUTPUT", read, len(text) <= _LONGEST_REPLY_ON_THE_CALLER)

    def _start(self, rule_id: str, read: Read, needs_no_worker: bool, waits: bool = False) -> _Scan:
        self._scans += 1
        future: Future[Outcome] = Future()
        if not self.ready:
            self._failures += 1
            future.set_result(FAILED if self._options.fail_closed else CLEAN)
            return _Scan(rule_id, future)
        try:
            if needs_no_worker and isinstance(verdict := read(), ScanResult):
                future.set_result(verdict)
            else:
                future = self._scheduler.run(read) if waits else self._scheduler.submit(read)
        except Exception as error:
            future.set_exception(error)
        return _Scan(rule_id, future)

    def _read_input(self, text: str) -> ScanResult | list[Any]:
        limits_tokens = "LG_INPUT_TOKEN" in self._enabled_rules
        if len(text) > MAX_CHARACTERS:
            if limits_tokens:
                return found("LG_INPUT_TOKEN", over(len(text), MAX_CHARACTERS, "characters"))
            return too_long(len(text), MAX_CHARACTERS)
        if not (verdict := self._search("LG_INPUT_INVISIBLE", "invisible", text)):
            return verdict
        tokens, windows = self._classifier.read(text, is_data=False)
        if limits_tokens and tokens > MAX_INPUT_TOKENS:
            return found("LG_INPUT_TOKEN", over(tokens, MAX_INPUT_TOKENS, "tokens"))
        return windows if "LG_INPUT" in self._enabled_rules else CLEAN

    def _read_data(self, texts: Sequence[str]) -> ScanResult | list[Any]:
        distinct = list(dict.fromkeys(texts))
        prose = [text for text in distinct if len(texts) == 1 or not _IDENTIFIER.fullmatch(text)]
        classifies = "LG_DATA" in self._enabled_rules
        if classifies and (length := sum(map(len, prose))) > MAX_CHARACTERS:
            return too_long(length, MAX_CHARACTERS)
        for text in distinct:
            if not (verdict := self._search("LG_DATA_SECRETS", "secret", text)):
                return verdict
        if not classifies:
            return CLEAN
        return [window for text in prose for window in self._classifier.read(text, is_data=True)[1]]

    def _read_output(self, text: str, requester_email: str) -> ScanResult:
        if requester_email and "@" in text and len(text) <= _native.MAX_TEXT_LENGTH:
            own = rf"(?<![\w.+%-]){re.escape(requester_email)}(?![\w-]|\.\w)"
            text = re.sub(own, "you", text, flags=re.IGNORECASE)
        return self._search("LG_OUTPUT", "personal", text)

    def _search(
        self, rule_id: str, kind: Literal["secret", "personal", "invisible"], text: str
    ) -> ScanResult:
        if rule_id not in self._enabled_rules:
            return CLEAN
        if len(text) > _native.MAX_TEXT_LENGTH:
            return too_long(len(text), _native.MAX_TEXT_LENGTH)
        excerpt = _native.find_sensitive(text, kind)
        return CLEAN if excerpt is None else found(rule_id, excerpt)

    def _wait(self, scan: _Scan) -> ScanResult:
        try:
            return self._verdict(scan.rule_id, scan.future.result())
        except Exception as error:
            return self._fail(error)
        finally:
            # After Ctrl-C, the rest of a long page is not worth scoring.
            scan.future.cancel()

    async def _await(self, scan: _Scan) -> ScanResult:
        import asyncio

        if scan.future.done():
            return self._wait(scan)
        try:
            return self._verdict(scan.rule_id, await asyncio.wrap_future(scan.future))
        except Exception as error:
            return self._fail(error)

    def _verdict(self, rule_id: str, outcome: Outcome) -> ScanResult:
        if isinstance(outcome, ScanResult):
            return outcome
        if outcome and outcome >= self._options.injection_threshold:
            return found(rule_id, f"score={outcome:.2f}")
        return CLEAN

    def _fail(self, error: Exception) -> ScanResult:
        self._failures += 1
        self._last_error = describe(error)
        _log.warning("A scan failed, so the text is %s: %s", self._fate, self._last_error)
        return FAILED if self._options.fail_closed else CLEAN

    @property
    def _fate(self) -> str:
        return "blocked" if self._options.fail_closed else "passed"


def _load(options: Options) -> Classifier:
    try:
        if options.backend == "llm-guard":
            # The package has a faulty escape, at which Python warns if it was not precompiled.
            quiet = warnings.catch_warnings(action="ignore", category=SyntaxWarning)
            with needs_extra("llm-guard-backend"), quiet:
                from firewall_sdk.semantic._package_backend import PackageClassifier
        else:
            with needs_extra(options.device if options.device in _GPUS else "llm-guard"):
                from firewall_sdk.semantic._classifier import load_classifier
    except ImportError as error:
        if options.device in _GPUS:
            raise MissingDeviceError(f'device "{options.device}" is missing: {error}') from error
        raise
    if options.backend == "onnx":
        return load_classifier(options.model_path, options.device)
    return PackageClassifier(
        options.model_path, options.device, options.injection_threshold, use_onnx=options.use_onnx
    )
