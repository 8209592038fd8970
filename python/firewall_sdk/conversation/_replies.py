"""CP-4 in a conversation, for a whole reply and for one that arrives in chunks."""

import re
from dataclasses import replace

from firewall_sdk._config.arguments import require_text
from firewall_sdk._pipeline.check import Check
from firewall_sdk._pipeline.decision import Decision
from firewall_sdk._values.report import PASSED, Report
from firewall_sdk.conversation._memory import Memory
from firewall_sdk.conversation._step import LIVE, Step
from firewall_sdk.schemas import CLEAN, Finding, ScanResult

# No piece of personal data runs over the end of a sentence.
_UP_TO_LAST_SENTENCE = re.compile(r".*(?:[.!?]\s|[\n。！？])", re.DOTALL)


def reply(memory: Memory, text: str, step: Step = LIVE) -> Decision:
    check = _check(memory, text)
    restored = memory.restored(text, secrets=False)
    report = _inspect(memory, check if restored is text else replace(check, value=restored))
    value = text if restored == text else restored
    return step.conclude(memory, check, report, memory.runner.decide(check, report, value))


def _check(memory: Memory, text: str) -> Check:
    return Check("output", text, memory.caller, is_supplied=memory.ledger.has_shown)


def _inspect(memory: Memory, check: Check) -> Report:
    block = memory.ledger.inspect_reply(check.value, memory.system_prompt, memory.caller)
    return memory.runner.inspect(check, PASSED if block is None else Report(*block))


class ReplyStream:
    """A reply that is restored and judged as it arrives. One thread at a time may use it.

    `decision` is `None` until the stream is blocked or closed.
    """

    def __init__(self, memory: Memory, *, audit: bool) -> None:
        self._memory, self._check, self._audit = memory, _check(memory, ""), audit
        self._rules = memory.ledger.stream_reply(memory.system_prompt, memory.caller)
        self._restoring = memory.vault._restoring_stream(secrets=False)
        self._restored_count = 0
        self._given: list[str] = []
        self._sent: list[str] = []
        # What the rules have cleared, and the other layers have not yet read.
        self._waiting: list[str] = []
        self._report = PASSED
        self._is_closed = False
        self.decision: Decision | None = None

    @property
    def result(self) -> ScanResult:
        """The verdict so far."""
        return CLEAN if self._memory.runner.monitors else self._report.verdict

    def feed(self, chunk: str) -> str:
        """Take the next chunk, and return the text that is now safe to send."""
        require_text("chunk", chunk)
        if self._is_closed:
            raise ValueError("the stream is closed")
        if self.decision is not None:
            return ""
        self._given.append(chunk)
        if self._memory.has_placeholders:
            chunk = self._restoring.feed(chunk)
        return self._take(chunk)

    def close(self) -> str:
        """End the reply, and return what was held back, if it is safe."""
        if self._is_closed or self.decision is not None:
            self._is_closed = True
            return ""
        self._is_closed = True
        return self._take(self._restoring.finish())

    def _take(self, text: str) -> str:
        memory = self._memory
        if memory.has_placeholders:
            originals = self._restoring.restored(self._restored_count)
            self._restored_count += len(originals)
            memory.note_restored(originals)
        if not memory.runner.monitors:
            text = self._rules.feed(text) + (self._rules.close() if self._is_closed else "")
            if not (verdict := self._rules.result):
                finding = Finding(verdict.rule_id or "", verdict.rule_name or "", 0, 0)
                self._report = self._report.then(Report(verdict, [finding]))
            if memory.runner.classifier:
                text = self._through_other_layers(text)
        self._sent.append(text)
        if self._is_closed or not self._report.verdict:
            self._conclude()
        return text

    def _through_other_layers(self, text: str) -> str:
        before = self._waiting[-1][-1:] if self._waiting else ""
        sentences = _UP_TO_LAST_SENTENCE.match(before + text)
        end = len(text) if self._is_closed else sentences.end() - len(before) if sentences else 0
        if end <= 0 and not self._is_closed:
            self._waiting += [text] if text else []
            return ""
        ready, self._waiting = "".join([*self._waiting, text[:end]]), [text[end:]]
        report = self._memory.runner.inspect(replace(self._check, value=ready), PASSED)
        self._report = self._report.then(report)
        return ready if report.verdict else ""

    def _conclude(self) -> None:
        memory, check = self._memory, self._check
        check.value, sent = "".join(self._given), "".join(self._sent)
        if memory.runner.monitors:
            self._report = _inspect(memory, replace(check, value=sent))
        value = check.value if sent == check.value else sent
        decision = memory.runner.decide(check, self._report, value)
        if self._audit:
            decision = LIVE.conclude(memory, check, self._report, decision)
        self.decision = decision
