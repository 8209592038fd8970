"""One `Firewall` serves every user. What differs between users is passed with each call."""

from collections.abc import Mapping
from typing import Any

from firewall_sdk import Firewall, ScanResult, llm_guard, logger
from firewall_sdk.agent_helpers import needs_llm_guard

from .auth import User, allowed_tools
from .clinic import Clinic

_firewall = Firewall(
    max_input_length=2000,
    id_resolver=lambda name, args: {args["patient_id"]},
    entity_pattern=r"PAT-\d+",
    leakage_label="Cross-Patient Data Leakage",
)


async def scan_input(user: User, text: str) -> ScanResult:
    return _logged(user, "CP-1", _firewall.scan_input(text) and await llm_guard.scan_input(text))


async def scan_data(user: User, value: object, as_text: str) -> ScanResult:
    """The rules walk the tool's own objects. The classifier reads what the model would."""
    result = _firewall.scan_data(value)
    if result and needs_llm_guard(as_text):
        result = await llm_guard.scan_data_field(as_text)
    return _logged(user, "CP-2", result)


def scan_tool_call(user: User, name: str, args: Mapping[str, Any]) -> ScanResult:
    result = _firewall.scan_tool_call(
        name, args, allowed_tools=allowed_tools(user), allowed_ids=user.patient_ids
    )
    return _logged(user, "CP-3", result)


async def scan_output(
    user: User, clinic: Clinic, question: str, text: str, system_prompt: str
) -> ScanResult:
    result = _firewall.scan_output(
        text,
        system_prompt=system_prompt,
        requester_email=user.email,
        allowed_ids=user.patient_ids,
        all_user_emails={patient.email for patient in clinic.patients.values()},
    )
    return _logged(user, "CP-4", result and await llm_guard.scan_output(question, text))


def _logged(user: User, checkpoint: str, result: ScanResult) -> ScanResult:
    if not result:
        logger.log_firewall_event(checkpoint, result, user.email)
    return result
