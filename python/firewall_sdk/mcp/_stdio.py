"""Runs a server as a child process, with a relay between its pipes and ours."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from threading import Condition, Thread
from typing import IO

from firewall_sdk import Caller, Firewall
from firewall_sdk.mcp._guard import Guard
from firewall_sdk.mcp._lines import Outbox, PastLimitError, messages_in, read_lines
from firewall_sdk.mcp._listings import Listings
from firewall_sdk.mcp._pins import Pins
from firewall_sdk.mcp._relay import Relay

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
        assert server.stdin is not None
        self._to_client, self._to_server = Outbox(client), Outbox(server.stdin)
        guard = Guard(firewall, Caller(), converses=True)
        listings = Listings(guard, pins, log)
        self._relay = Relay(guard, listings, self._to_client.add, self._to_server.add, log)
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
        _start(self._to_client.close).join(_GRACE_SECONDS)
        return status if status >= 0 else 128 - status

    def _read_client(self, stream: IO[bytes]) -> None:
        try:
            for line in read_lines(stream):
                with self._turn:
                    self._client_line(line)
                self._to_client.flush_soon()
                self._to_server.flush()
            with self._turn:
                self._turn.wait_for(lambda: not self._relay.has_calls_to_send, _GRACE_SECONDS)
        finally:
            _start(self._to_server.close)
            self._stop_server(after=_GRACE_SECONDS)

    def _client_line(self, line: bytes) -> None:
        try:
            messages = messages_in(line)
        except ValueError as cause:
            error = {"code": _PARSE_ERROR, "message": f"The firewall cannot read this: {cause}."}
            return self._to_client.add({"jsonrpc": "2.0", "id": None, "error": error})
        for message in messages:
            self._relay.from_client(message)
        return None

    def _read_server(self, stream: IO[bytes]) -> None:
        try:
            for line in read_lines(stream):
                with self._turn:
                    self._server_line(line)
                    self._turn.notify()
                self._to_server.flush_soon()
                self._to_client.flush()
        finally:
            _start(self._stop_server, _GRACE_SECONDS)

    def _server_line(self, line: bytes) -> None:
        try:
            messages = messages_in(line)
        except PastLimitError as cause:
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


def _start(work: Callable[..., None], *arguments: object) -> Thread:
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
