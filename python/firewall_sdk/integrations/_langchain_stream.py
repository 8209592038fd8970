"""Turns what an agent streams with `stream_mode="messages"` into text that is safe to send."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langgraph.config import get_config

from firewall_sdk import OutputBlocked, ScanResult
from firewall_sdk.integrations._guard import Guard
from firewall_sdk.integrations._replies import AuditedStream

_STEP = "langgraph_checkpoint_ns"
_END = object()
# Set only while a reader advances its stream, so a run finds its own reader and no other.
_READER: ContextVar["_Reader | None"] = ContextVar("firewall_stream_reader", default=None)


def announce(guard: Guard) -> None:
    """Tells the reader of this run's stream, if there is one, how to judge this step's tokens."""
    if reader := _READER.get():
        reader.guards[get_config()["metadata"][_STEP]] = guard


def guarded(events: Iterable[Any]) -> Iterator[str]:
    reader, source = _Reader(), iter(events)
    try:
        while True:
            token = _READER.set(reader)
            try:
                event = next(source, _END)
            finally:
                _READER.reset(token)
            yield from reader.take(event)
            if event is _END:
                return
    finally:
        if close := getattr(source, "close", None):
            close()


async def aguarded(events: AsyncIterable[Any]) -> AsyncIterator[str]:
    reader, source = _Reader(), aiter(events)
    try:
        while True:
            token = _READER.set(reader)
            try:
                event = await anext(source, _END)
            finally:
                _READER.reset(token)
            for text in reader.take(event):
                yield text
            if event is _END:
                return
    finally:
        if close := getattr(source, "aclose", None):
            await close()


class _Reader:
    def __init__(self) -> None:
        self.guards: dict[str, Guard] = {}
        self._streams: dict[str, AuditedStream] = {}

    def take(self, event: Any) -> Iterator[str]:
        if event is _END:
            for step in list(self._streams):
                yield from self._close(step)
            return
        message, step = _opened(event)
        if not isinstance(message, AIMessage):
            return
        if block := message.response_metadata.get("firewall"):
            if block["checkpoint"] != "CP-1":
                raise OutputBlocked(ScanResult(False, block["rule_id"], block["rule_name"], ""))
            yield str(message.text)
        # Any other step's tokens are of a model that a tool or a middleware calls.
        elif step in self.guards:
            if step not in self._streams:
                self._streams[step] = self.guards[step].stream()
            stream = self._streams[step]
            yield from _cleared(stream.feed(str(message.text)), stream)
            if not isinstance(message, AIMessageChunk) or message.chunk_position == "last":
                yield from self._close(step)

    def _close(self, step: str) -> Iterator[str]:
        stream = self._streams.pop(step)
        return _cleared(stream.close(), stream)


def _cleared(text: str, stream: AuditedStream) -> Iterator[str]:
    if text:
        yield text
    if not stream.result:
        raise OutputBlocked(stream.result)


def _opened(event: object) -> tuple[BaseMessage, str]:
    match event:
        case (BaseMessage() as message, Mapping() as metadata) | {
            "data": (BaseMessage() as message, Mapping() as metadata)
        }:
            return message, metadata.get(_STEP, "")
    raise TypeError('events must be what the agent streams with stream_mode="messages"')
