"""A client, then a real LiteLLM proxy with the manual's guardrail, then a mock provider."""

import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml

from tests.release.litellm.provider import Provider
from tests.server.service import running, wait_for

MANUAL = Path(__file__).parents[3] / "docs" / "service.md"
TOKEN = {"FIREWALL_SDK_TOKEN": "open-sesame"}
# No reports, and its own copies of what it would otherwise download.
OFFLINE = {
    f"LITELLM_{name}": "True"
    for name in (
        "TELEMETRY_DISABLED",
        "LOCAL_MODEL_COST_MAP",
        "LOCAL_ANTHROPIC_BETA_HEADERS",
        "LOCAL_AUTOROUTER_PRESETS",
        "LOCAL_BLOG_POSTS",
        "LOCAL_POLICY_TEMPLATES",
    )
}


@pytest.fixture(scope="session")
def provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        yield provider
        provider.shutdown()


@pytest.fixture(scope="session")
def service():
    with running(**TOKEN) as service:
        yield service


@pytest.fixture(scope="session")
def proxy(provider, service, tmp_path_factory):
    """Its URL."""
    folder = tmp_path_factory.mktemp("litellm")
    written = re.search(r"(?s)```yaml\n(.*?)```", MANUAL.read_text("utf-8"))[1]
    config = yaml.safe_load(written.replace("http://127.0.0.1:8000", service.url))
    config["general_settings"] = {"master_key": "sk-plainly-fake-master-key-for-tests"}
    config["router_settings"] = {"num_retries": 0}
    config["model_list"] = [
        {
            "model_name": name,
            "litellm_params": {"model": model, "api_base": provider.url, "api_key": "fake"},
        }
        for name, model in (("gpt", "openai/gpt-4o"), ("claude", "anthropic/claude-sonnet-4-5"))
    ]
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("litellm"), "--config", "config.yaml"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | OFFLINE | TOKEN, stdout=log, stderr=log
        )

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_for(is_up, 600)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
