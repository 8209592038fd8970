"""The semantic checks of each checkpoint, and what happens when they fail."""

import logging
import os
import warnings
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from functools import cache, partial
from typing import Any, Literal, NamedTuple

from firewall_sdk import _native
from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.semantic._detector import Classifier, Detector, Field
from firewall_sdk.semantic._errors import (
    MissingDeviceError,
    UnclearLabelsError,
    describe,
    needs_extra,
)
from firewall_sdk.semantic._options import CHECKPOINTS, Options
from firewall_sdk.semantic._scheduler import Pending, Scheduler
from firewall_sdk.semantic._verdicts import failure, found, over, spanning, too_long

MAX_INPUT_CHARACTERS = 200_000
MAX_DATA_CHARACTERS = 10_000_000
MAX_INPUT_TOKENS = 4096

_log = logging.getLogger("firewall_sdk.llm_guard")

_GPUS = ("cuda", "webgpu")
_DEFAULT_MODELS = {"onnx": "bundled", "llm-guard": "protectai/deberta-v3-base-prompt-injection-v2"}
# A reply up to this long is searched sooner than a thread could start.
_LONGEST_REPLY_ON_THE_CALLER = 16_000


class Request(NamedTuple):
    """A text, or at "data" and "description" any value. A reply may hold what `is_supplied`."""

    checkpoint: str
    value: Any
    requester_email: str = ""
    is_supplied: Callable[[str], bool] | None = None
    wants_every_finding: bool = False


class SemanticGuard:
    """Takes the fields of `Options`. Without `must_load`, a failure to load is only logged.

    `rules` are the firewall's own, so that what they excuse is not blocked here.
    """

    def __init__(
        self,
        *,
        rules: _native.RuleSet | None = None,
        disabled_rules: Collection[str] = (),
        must_load: bool = True,
        **options: Any,
    ) -> None:
        self._options = Options(**options)
        self._rules = rules or _built_in_rules()
        self._disabled = frozenset(disabled_rules)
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
            self._detector = Detector(self._classifier, self._options)
            self._scheduler = Scheduler(self._detector, self._options.workers)
            self.ready = True

    def inspect(self, request: Request) -> Report:
        return self._wait(self._start(request, waits=True))

    async def ainspect(self, request: Request) -> Report:
        return await self._await(self._start(request))

    def inspect_many(self, requests: Sequence[Request]) -> list[Report]:
        futures = list(map(self._start, requests))
        try:
            return list(map(self._wait, futures))
        finally:
            for future in futures:
                future.cancel()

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

    def _start(self, request: Request, *, waits: bool = False) -> Future[Report]:
        self._scans += 1
        future: Future[Report] = Future()
        if not self.ready:
            self._failures += 1
            future.set_result(failure(fail_closed=self._options.fail_closed))
            return future
        read = partial(self._read, request)
        try:
            if _needs_no_worker(request) and isinstance(report := read(), Report):
                future.set_result(report)
            else:
                future = self._scheduler.run(read) if waits else self._scheduler.submit(read)
        except Exception as error:
            future.set_exception(error)
        return future

    def _read(self, request: Request) -> Report | Pending:
        if request.checkpoint == "input":
            return self._read_input(request.value)
        if request.checkpoint == "output":
            return self._read_output(request)
        return self._read_data(request)

    def _read_input(self, text: str) -> Report | Pending:
        limits_tokens = "LG_INPUT_TOKEN" not in self._disabled
        if len(text) > MAX_INPUT_CHARACTERS:
            rule_id = "LG_INPUT_TOKEN" if limits_tokens else "R-09"
            verdict = found(rule_id, over(len(text), MAX_INPUT_CHARACTERS, "characters"))
            return spanning(verdict, 0, len(text))
        text = self._rules.without_allowed_phrases(text)
        if not (report := self._search("LG_INPUT_INVISIBLE", "invisible", text)).verdict:
            return report
        # No token is shorter than a byte, so most messages need no count.
        if limits_tokens and len(_native.fold(text).encode(errors="replace")) > MAX_INPUT_TOKENS:
            tokens = self._classifier.count_tokens(text)
            if tokens > MAX_INPUT_TOKENS:
                verdict = found("LG_INPUT_TOKEN", over(tokens, MAX_INPUT_TOKENS, "tokens"))
                return spanning(verdict, 0, len(text))
        if "LG_INPUT" in self._disabled:
            return PASSED
        return self._detector.read([Field((), False, text)], "input")

    def _read_data(self, request: Request) -> Report | Pending:
        value = request.value
        texts = [((), False, value)] if isinstance(value, str) else _native.texts_of(value)
        fields = list(map(Field._make, texts))
        distinct = {field.text: field for field in reversed(fields)}
        classifies = "LG_DATA" not in self._disabled
        if classifies and (length := sum(map(len, distinct))) > MAX_DATA_CHARACTERS:
            return spanning(too_long(length, MAX_DATA_CHARACTERS), 0, 0)
        searches = map(self._search_for_secret, distinct.values())
        secret = next((report for report in searches if not report.verdict), PASSED)
        if not classifies or not (secret.verdict or request.wants_every_finding):
            return secret
        rests = {text: self._rules.without_allowed_phrases(text) for text in distinct}
        unexcused = (Field(path, is_key, rests[text]) for path, is_key, text in fields)
        reading = self._detector.read(unexcused, request.checkpoint)
        if secret is PASSED:
            return reading
        if isinstance(reading, Report):
            return reading.then(secret)
        return Pending(reading.windows, lambda scores: reading.conclude(scores).then(secret))

    def _search_for_secret(self, field: Field) -> Report:
        report = self._search("LG_DATA_SECRETS", "secret", field.text, field.path)
        is_in_key = field.is_key and not report.verdict
        return spanning(report.verdict, 0, 0, field.path) if is_in_key else report

    def _read_output(self, request: Request) -> Report:
        own = request.requester_email.casefold()

        def is_excused(personal: str) -> bool:
            supplied = request.is_supplied
            return personal.casefold() == own or (supplied is not None and supplied(personal))

        return self._search("LG_OUTPUT", "personal", request.value, is_excused=is_excused)

    def _search(
        self,
        rule_id: str,
        kind: Literal["secret", "personal", "invisible"],
        text: str,
        path: tuple[object, ...] = (),
        is_excused: Callable[[str], bool] | None = None,
    ) -> Report:
        if rule_id in self._disabled:
            return PASSED
        if len(text) > _native.MAX_TEXT_LENGTH:
            return spanning(too_long(len(text), _native.MAX_TEXT_LENGTH), 0, len(text), path)
        for start, end, excerpt in self._rules.find_sensitive(text, kind):
            if not (is_excused and is_excused(text[start:end])):
                return spanning(found(rule_id, excerpt), start, end, path)
        return PASSED

    def _wait(self, future: Future[Report]) -> Report:
        try:
            return future.result()
        except Exception as error:
            return self._fail(error)
        finally:
            # After Ctrl-C, the rest of a long page is not worth scoring.
            future.cancel()

    async def _await(self, future: Future[Report]) -> Report:
        import asyncio

        if future.done():
            return self._wait(future)
        try:
            return await asyncio.wrap_future(future)
        except Exception as error:
            return self._fail(error)

    def _fail(self, error: Exception) -> Report:
        self._failures += 1
        self._last_error = describe(error)
        _log.warning("A scan failed, so the text is %s: %s", self._fate, self._last_error)
        return failure(fail_closed=self._options.fail_closed)

    @property
    def _fate(self) -> str:
        return "blocked" if self._options.fail_closed else "passed"


def _needs_no_worker(request: Request) -> bool:
    if not isinstance(request.value, str):
        return False
    if request.checkpoint == "output":
        return len(request.value) <= _LONGEST_REPLY_ON_THE_CALLER
    return request.checkpoint == "input" and len(request.value) > MAX_INPUT_CHARACTERS


@cache
def _built_in_rules() -> _native.RuleSet:
    return _native.RuleSet()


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
    lowest = min(map(options.threshold_at, CHECKPOINTS))
    return PackageClassifier(options.model_path, options.device, lowest, use_onnx=options.use_onnx)
