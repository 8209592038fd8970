import textwrap

import pytest

from firewall_sdk import invariant


@pytest.fixture
def load(tmp_path):
    """Writes each policy to NAME.inv, and starts the layer on the folder."""

    async def start(**policies):
        for name, source in policies.items():
            (tmp_path / f"{name}.inv").write_text(textwrap.dedent(source), encoding="utf-8")
        await invariant.warmup(enabled=True, policy_dir=tmp_path)

    return start


@pytest.fixture
def trace_of():
    """Builds a snapshot from steps of (tool, arguments, result)."""

    def build(*steps, question="Hello", answer="Done"):
        trace = [{"role": "user", "content": question}]
        for number, (name, arguments, result) in enumerate(steps):
            call = {"id": f"t{number}", "name": name, "arguments": arguments}
            block = {"type": "tool_result", "tool_use_id": f"t{number}", "content": result}
            trace.append({"role": "assistant", "content": "", "tool_calls": [call]})
            trace.append({"role": "user", "content": [block]})
        return [*trace, {"role": "assistant", "content": answer}]

    return build
