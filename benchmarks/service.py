"""Starts `firewall-sdk serve`, and loads it from many connections with a light client."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

CONNECTIONS = 64

# The bytes of a request, and what to do with the status and body of its answer.
Exchange = tuple[bytes, Callable[[int, bytes], object]]


def request(method: str, path: str, body: bytes = b"") -> bytes:
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def post(path: str, **fields: object) -> bytes:
    return request("POST", path, json.dumps(fields).encode())


@dataclass(frozen=True)
class Service:
    pid: int
    port: int

    def load(self, exchanges: Iterator[Exchange]) -> None:
        async def connection() -> None:
            loop = asyncio.get_running_loop()
            done = loop.create_future()
            await loop.create_connection(lambda: _Client(exchanges, done), "127.0.0.1", self.port)
            await done

        async def all_connections() -> None:
            await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))

        asyncio.run(all_connections())

    def cpu_seconds(self) -> float:
        """On Linux, as is `resident_bytes`."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")


class _Client(asyncio.Protocol):
    """Sends the next request when the last is answered."""

    def __init__(self, exchanges: Iterator[Exchange], done: "asyncio.Future[None]") -> None:
        self._exchanges, self._done, self._received = exchanges, done, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._send_next()

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, has_ended, body = self._received.partition(b"\r\n\r\n")
        if has_ended and len(body) == int(head.partition(b"content-length: ")[2].split()[0]):
            self._received = b""
            self._on_answer(int(head[9:12]), body)
            self._send_next()

    def connection_lost(self, error: Exception | None) -> None:
        if not self._done.done():
            self._done.set_exception(error or ConnectionError("the service hung up"))

    def _send_next(self) -> None:
        if exchange := next(self._exchanges, None):
            sent, self._on_answer = exchange
            self._transport.write(sent)
        else:
            self._done.set_result(None)
            self._transport.close()


@contextmanager
def running() -> Iterator[Service]:
    with tempfile.NamedTemporaryFile() as log:
        command = [sys.executable, "-m", "firewall_sdk", "serve", "--port", "0"]
        process = subprocess.Popen(command, stderr=log)
        try:
            while not (found := re.search(r"127\.0\.0\.1:(\d+)", Path(log.name).read_text())):
                if process.poll() is not None:
                    sys.exit(Path(log.name).read_text())
                time.sleep(0.1)
            yield Service(process.pid, int(found[1]))
        finally:
            process.terminate()
            process.wait()
