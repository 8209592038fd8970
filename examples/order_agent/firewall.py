"""The thin wrapper: it feeds the shop's configuration to the SDK, and logs each block."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import firewall_sdk as sdk
from firewall_sdk import CLEAN, ScanResult, invariant, llm_guard, logger
from firewall_sdk.agent_helpers import needs_llm_guard

from . import shop

MAX_INPUT_LENGTH = 2000
ALLOWED_TOOLS = {"get_order_status"}
ORDER_ID = re.compile(r"ORD-\d+")
POLICY_DIR = Path(__file__).with_name("policies")


def resolve_ids(name: str, args: Mapping[str, Any]) -> set[str]:
    """The orders that a call touches. If this raises, the call is denied."""
    return {args["order_id"]}


@dataclass(frozen=True)
class Checkpoints:
    """For one signed-in customer. `a and b` is the first block, since only CLEAN is truthy."""

    email: str
    ip: str | None = None

    async def scan_input(self, text: str) -> ScanResult:
        result = sdk.scan_input(text, max_input_length=MAX_INPUT_LENGTH)
        return self._logged("CP-1", result and await llm_guard.scan_input(text))

    async def scan_data_field(self, text: str) -> ScanResult:
        result = sdk.scan_data_field(text)
        if result and needs_llm_guard(text):
            result = await llm_guard.scan_data_field(text)
        return self._logged("CP-2", result)

    def scan_tool_call(self, name: str, args: Mapping[str, Any]) -> ScanResult:
        own_orders = shop.order_ids(self.email)
        result = sdk.scan_tool_call(
            name, args, own_orders, allowed_tools=ALLOWED_TOOLS, id_resolver=resolve_ids
        )
        return self._logged("CP-3", result)

    async def scan_output(self, question: str, text: str, system_prompt: str) -> ScanResult:
        result = sdk.scan_output(
            text,
            system_prompt,
            self.email,
            shop.order_ids(self.email),
            shop.CUSTOMERS,
            entity_pattern=ORDER_ID,
            leakage_label="Cross-User Data Leakage",
        )
        return self._logged("CP-4", result and await llm_guard.scan_output(question, text))

    async def scan_trace(self, trace: list[dict[str, Any]]) -> ScanResult:
        """Every violation is logged. Only those in `BLOCKING_RULES` end the request."""
        result = self._logged("invariant", await invariant.analyze_trace(trace))
        return result if result.rule_id in invariant.BLOCKING_RULES else CLEAN

    def _logged(self, checkpoint: str, result: ScanResult) -> ScanResult:
        if not result:
            logger.log_firewall_event(checkpoint, result, self.email, self.ip)
        return result
