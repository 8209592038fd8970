"""Runs a server as a child process, with a relay between its pipes and ours."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from threading import Condition, Thread
from typing import IO, Any

from firewall_sdk import Caller, Firewall
from firewall_sdk.mcp._contents import Json
from firewall_sdk.mcp._guard import Guard
from firewall_sdk.mcp._listings import Listings
from firewall_sdk.mcp._pins import Pins
from firewall_sdk.mcp._relay import Relay

MAX_MESSAGE_BYTES = 64 << 20

# How long a server gets to end by itself, and again after SIGTERM.
_GRACE_SECONDS = 5
_PARSE_ERROR = -32700
_LOGGED_CHARACTERS = 2000


def wrap_server(
    firewall: Firewall, command: Sequence[str], pins: Pins | None, log: Callable[[str], None]
) -> int:
    """Serves this process's standard input and output until the server ends. Returns its status."""
    client_in, client_out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library prints from here on goes to the log.
    os.dup2(2, 1)
    # Windows finds `npx.cmd` only this way.
    program = shutil.which(command[0]) or command[0]
    server = subprocess.Popen(
        [program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    try:
        return _Pipes(firewall, pins, log, server, client_out).run(client_in)
    finally:
        server.kill()


class _Pipes:
    def __init__(
        self,
        firewall: Firewall,
        pins: Pins | None,
        log: Callable[[str], None],
        server: "subprocess.Popen[bytes]",
        client: IO[bytes],
    ) -> None:
        self._server, self._log = server, log
        self._to_client, self._to_server = _Writer(client), _Writer(server.stdin)
        guard = Guard(firewall, Caller(), converses=True)
        listings = Listings(guard, pins, log)
        self._relay = Relay(guard, listings, self._to_client.send, self._to_server.send, log)
        self._turn = Condition()

    def run(self, client: IO[bytes]) -> int:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: _start(self._stop_server))
        _start(self._read_client, client)
        reader = _start(self._read_server, self._server.stdout)
        status = self._server.wait()
        # A child of the server may keep its output open.
        reader.join(_GRACE_SECONDS)
        with self._turn:
            self._relay.fail_open_requests(f"The server ended with status {status}.")
            self._to_client.close()
        self._to_client.thread.join(_GRACE_SECONDS)
        return status if status >= 0 else 128 - status

    def _read_client(self, stream: IO[bytes]) -> None:
        try:
            for line in _lines(stream):
                with self._turn:
                    self._client_line(line)
            with self._turn:
                self._turn.wait_for(lambda: not self._relay.has_calls_to_send, _GRACE_SECONDS)
        finally:
            self._to_server.close()
            self._stop_server(after=_GRACE_SECONDS)

    def _client_line(self, line: bytes) -> None:
        try:
            messages = _messages(line)
        except ValueError as cause:
            error = {"code": _PARSE_ERROR, "message": f"The firewall cannot read this: {cause}."}
            return self._to_client.send({"jsonrpc": "2.0", "id": None, "error": error})
        for message in messages:
            self._relay.from_client(message)
        return None

    def _read_server(self, stream: IO[bytes]) -> None:
        try:
            for line in _lines(stream):
                with self._turn:
                    self._server_line(line)
                    self._turn.notify()
        finally:
            _start(self._stop_server, _GRACE_SECONDS)

    def _server_line(self, line: bytes) -> None:
        try:
            messages = _messages(line)
        except _PastLimitError as cause:
            # It may have been the answer to any of them.
            self._relay.fail_open_requests(f"The firewall withheld a message unread: {cause}.")
            return self._log(f"dropped a message of the server: {cause}")
        except ValueError:
            # Not cut short, which could leave half a secret unmasked.
            text = line.decode(errors="replace").strip()
            shown = repr(text) if len(text) <= _LOGGED_CHARACTERS else f"{len(line):,} bytes"
            return self._log(f"the server wrote what is not MCP: {shown}")
        for message in messages:
            self._relay.from_server(message)
        return None

    def _stop_server(self, after: float = 0) -> None:
        for seconds, stop in ((after, self._server.terminate), (_GRACE_SECONDS, self._server.kill)):
            try:
                self._server.wait(seconds)
            except subprocess.TimeoutExpired:
                stop()


class _Writer:
    """In a thread of its own: two programs that each write before they read would wait for ever."""

    def __init__(self, stream: Any) -> None:
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self.thread = _start(self._write, stream)

    def send(self, message: Json) -> None:
        # Written anew, so that the other side cannot read a repeated key differently than we did.
        self._lines.put(json.dumps(message, separators=(",", ":")).encode() + b"\n")

    def close(self) -> None:
        self._lines.put(b"")

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while line := self._lines.get():
                stream.write(line)
                stream.flush()


class _PastLimitError(ValueError):
    pass


def _lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only enough to show that."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_MESSAGE_BYTES)
        if not line.isspace():
            yield line


def _messages(line: bytes) -> list[Json]:
    """The one message of a line, or those of a batch."""
    if len(line) > MAX_MESSAGE_BYTES:
        raise _PastLimitError(f"it has over {MAX_MESSAGE_BYTES:,} bytes")
    try:
        parsed = json.loads(line.decode("utf-8-sig", "replace"))
    except json.JSONDecodeError:
        raise ValueError("it is not JSON") from None
    except (RecursionError, ValueError):
        raise _PastLimitError("it is nested too deeply, or a number in it is too long") from None
    messages = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(it, dict) and it.get("jsonrpc") == "2.0" for it in messages):
        raise ValueError("it is not JSON-RPC 2.0")
    return messages


def _start(work: Callable[..., None], *arguments: object) -> Thread:
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
