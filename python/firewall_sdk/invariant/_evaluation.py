"""Applies every rule of every policy to one trace, and picks the verdict."""

import asyncio
from collections.abc import Sequence
from typing import Any

from firewall_sdk.invariant._context import Context
from firewall_sdk.invariant._policies import PolicyFile
from firewall_sdk.invariant._search import Search
from firewall_sdk.invariant._verdicts import BLOCKING_RULES, violation
from firewall_sdk.schemas import CLEAN, ScanResult


def evaluate(
    policies: Sequence[PolicyFile], events: list[dict[str, Any]], faults: dict[str, str]
) -> ScanResult:
    """The verdict on the events. Each rule that raised is noted in `faults`."""
    return asyncio.run(_verdict(policies, Context(events), faults))


async def _verdict(
    policies: Sequence[PolicyFile], context: Context, faults: dict[str, str]
) -> ScanResult:
    verdict = CLEAN
    with context.supervising(asyncio.get_running_loop()):
        for file in policies:
            for number, rule in enumerate(file.policy.rule_set.rules, start=1):
                search = Search(rule, context)
                message = await search.first_message({})
                if search.fault:
                    faults[f"{file.name}, rule {number}"] = search.fault
                if message is None:
                    continue
                result = violation(message, file.name)
                if result.rule_id in BLOCKING_RULES:
                    return result
                if verdict.clean:
                    verdict = result
    return verdict
