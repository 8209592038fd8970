"""Both agents as the docs start them."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

pytest.importorskip("anthropic")

pytestmark = pytest.mark.parametrize("name", ["order_agent", "patient_agent"])


def run(name, *arguments, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("ANTHROPIC_")}
    return subprocess.run(
        [sys.executable, "-m", f"examples.{name}", *arguments],
        cwd=Path(__file__).parents[2],
        env=environment | variables,
        capture_output=True,
        text=True,
        check=True,
    )


def test_scenes_play_without_a_key(name):
    played = run(name)
    records = [json.loads(line) for line in played.stderr.splitlines()]
    assert (records[0]["event"], records[0]["blocked"]) == ("agent_invocation", False)
    blocks = [r["checkpoint"] for r in records if r["event"] == "firewall_trigger"]
    last = ["invariant"] if "policies: on" in played.stdout else []
    assert blocks == ["CP-1", "CP-2", "CP-3", "CP-4", *last]
    assert "[Refused]" in played.stdout


class Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = f"You said: {request['messages'][0]['content']}"
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        usage = {"input_tokens": 1, "output_tokens": 1}
        reply = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        self.wfile.write(json.dumps(reply | {"role": "assistant", "usage": usage}).encode())


def test_live_mode_asks_the_configured_server(name):
    with HTTPServer(("127.0.0.1", 0), Messages) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        played = run(
            name,
            "--live",
            "Good morning",
            ANTHROPIC_API_KEY="fake",
            ANTHROPIC_BASE_URL=f"http://127.0.0.1:{server.server_port}",
            no_proxy="127.0.0.1",
        )
    assert played.stdout.splitlines()[-1] == "You said: Good morning"
