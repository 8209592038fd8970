"""CP-4 for replies that arrive in chunks: `Firewall.stream_output` around an iterator."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Protocol

from firewall_sdk._config.arguments import wrong_type
from firewall_sdk._native import OutputStream
from firewall_sdk.schemas import ScanResult

__all__ = ["OutputBlocked", "OutputStream", "aguard_stream", "guard_stream"]


class _Stream(Protocol):
    """What `Firewall.stream_output` or `Conversation.stream_reply` returns."""

    @property
    def result(self) -> ScanResult: ...
    def feed(self, chunk: str) -> str: ...
    def close(self) -> str: ...


class OutputBlocked(Exception):
    """A streamed reply was blocked. `result` is the verdict."""

    def __init__(self, result: ScanResult) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        # Without `matched_text`: this message may well be shown to the user.
        return f"output blocked by {self.result.rule_id} ({self.result.rule_name})"


def guard_stream(chunks: Iterable[str], stream: _Stream) -> Iterator[str]:
    """Yield the text of `chunks` as `stream` clears it. A block raises `OutputBlocked`."""
    _require_stream(stream)
    for chunk in chunks:
        if cleared := stream.feed(chunk):
            yield cleared
        _raise_if_blocked(stream)
    if cleared := stream.close():
        yield cleared
    _raise_if_blocked(stream)


async def aguard_stream(chunks: AsyncIterable[str], stream: _Stream) -> AsyncIterator[str]:
    """`guard_stream` for an async iterator."""
    _require_stream(stream)
    async for chunk in chunks:
        if cleared := stream.feed(chunk):
            yield cleared
        _raise_if_blocked(stream)
    if cleared := stream.close():
        yield cleared
    _raise_if_blocked(stream)


def _require_stream(stream: object) -> None:
    if not hasattr(stream, "feed"):
        raise wrong_type("stream", "the result of Firewall.stream_output()", stream)


def _raise_if_blocked(stream: _Stream) -> None:
    if not stream.result.clean:
        raise OutputBlocked(stream.result)
