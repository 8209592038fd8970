import json
import os
import subprocess
import sys
from pathlib import Path
from threading import Timer

import pytest

WRAPPER = [sys.executable, "-m", "firewall_sdk", "mcp"]


@pytest.fixture(params=["auto", "legacy"])
def connect(request, tmp_path):
    """The official client, in each of the protocol's two eras, before a wrapped server."""
    mcp = pytest.importorskip("mcp")

    def client(*command, config="", **callbacks):
        (tmp_path / "firewall.toml").write_text(config)
        options = ["--config", tmp_path / "firewall.toml", "--", sys.executable, *command]
        program, *args = map(str, WRAPPER + options)
        server = mcp.StdioServerParameters(command=program, args=args, env=dict(os.environ))
        return mcp.Client(server, mode=request.param, **callbacks)

    return client


class Wire:
    """The wrapper around the scripted server, spoken to line by line."""

    def __init__(self, options, tools_file):
        server = [sys.executable, Path(__file__).with_name("scripted_server.py"), tools_file]
        self._log = tools_file.with_name("log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*WRAPPER, *options, "--", *server],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._watchdog = Timer(120, self.process.terminate)
        self._watchdog.start()

    @property
    def log(self):
        return self._log.read_text()

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, params=None, **script):
        self.send(id=1, method=method, params=(params or {}) | {"_meta": script})
        return self.read()

    def call(self, name, arguments=None, **script):
        return self.ask("tools/call", {"name": name, "arguments": arguments or {}}, **script)

    def tools(self):
        return [tool["name"] for tool in self.ask("tools/list")["result"]["tools"]]

    def close(self):
        with self.process:
            self.process.terminate()
        self._watchdog.cancel()


@pytest.fixture
def offer(tmp_path):
    """Sets the scripted server's tools, a list for each page."""
    return lambda *pages: (tmp_path / "tools.json").write_text(json.dumps(pages))


@pytest.fixture
def start(tmp_path, offer):
    offer([])
    wires = []

    def wire(*options):
        wires.append(Wire(options, tmp_path / "tools.json"))
        return wires[-1]

    yield wire
    for each in wires:
        each.close()


@pytest.fixture
def command():
    def run(*arguments, **options):
        return subprocess.run(
            [*WRAPPER, *arguments], capture_output=True, text=True, timeout=120, **options
        )

    return run
