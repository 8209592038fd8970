"""MCP on a pipe: one JSON-RPC message on each line."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock, Thread
from typing import IO

from firewall_sdk.mcp._contents import Json

MAX_MESSAGE_BYTES = 64 << 20


class Outbox:
    """Takes messages without waiting, and writes them in order when it is flushed."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._lines: deque[bytes] = deque()
        self._lock = Lock()
        self._is_flush_due = False

    def add(self, message: Json) -> None:
        # Written anew, so that the other side cannot read a repeated key differently than we did.
        self._lines.append(json.dumps(message, separators=(",", ":")).encode() + b"\n")

    def flush(self) -> None:
        with self._lock:
            self._is_flush_due = False
            while self._lines:
                # The reader has left, or the stream was closed.
                with suppress(OSError, ValueError):
                    self._stream.write(self._lines.popleft())
                    self._stream.flush()

    def flush_soon(self) -> None:
        """For the thread that reads from the same program, which may be waiting to write."""
        if self._lines and not self._is_flush_due:
            self._is_flush_due = True
            Thread(target=self.flush, daemon=True).start()

    def close(self) -> None:
        self.flush()
        with self._lock, suppress(OSError):
            self._stream.close()


class PastLimitError(ValueError):
    """A line that may be a message, but is not read."""


def read_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only enough to show that."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_MESSAGE_BYTES)
        if not line.isspace():
            yield line


def messages_in(line: bytes) -> list[Json]:
    """The one message of a line, or those of a batch."""
    if len(line) > MAX_MESSAGE_BYTES:
        raise PastLimitError(f"it has over {MAX_MESSAGE_BYTES:,} bytes")
    try:
        parsed = json.loads(line.decode("utf-8-sig", "replace"))
    except json.JSONDecodeError:
        raise ValueError("it is not JSON") from None
    except (RecursionError, ValueError):
        raise PastLimitError("it is nested too deeply, or a number in it is too long") from None
    messages = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(it, dict) and it.get("jsonrpc") == "2.0" for it in messages):
        raise ValueError("it is not JSON-RPC 2.0")
    return messages
