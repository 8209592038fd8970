"""An async check leaves the event loop for much text, however that is wrapped, and only then."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from firewall_sdk import CLEAN, Firewall

PAGE = "The weather was mild all week. " * 5000


@dataclass
class Page:
    body: bytes


class CountingExecutor(ThreadPoolExecutor):
    jobs = 0

    def submit(self, *args):
        self.jobs += 1
        return super().submit(*args)


@pytest.fixture
async def executor():
    executor = CountingExecutor()
    asyncio.get_running_loop().set_default_executor(executor)
    return executor


@pytest.mark.parametrize(
    "value",
    [PAGE, {"body": PAGE}, {PAGE: 1}, [Page(PAGE.encode())], PAGE.split("."), [0] * 100_000],
    ids=["text", "field", "key", "dataclass", "many texts", "many numbers"],
)
async def test_a_large_value_is_scanned_in_a_thread(executor, value, attack):
    fw = Firewall(allowed_hosts=[])
    assert await fw.acheck_data(value) is CLEAN
    assert (await fw.acheck_data([value, attack])).rule_id == "R-02"
    assert await fw.acheck_tool_call("save", {"value": value}) is CLEAN
    assert executor.jobs == 3


async def test_a_long_message_or_reply_is_too(executor):
    fw = Firewall(max_input_length=len(PAGE))
    assert await fw.acheck(PAGE) == fw.check(PAGE)
    assert await fw.acheck_output(PAGE) is CLEAN
    assert executor.jobs == 2


async def test_a_small_value_needs_no_thread(executor):
    assert await Firewall().acheck_data([{"note": "Left with the neighbour"}] * 20) is CLEAN
    assert executor.jobs == 0
