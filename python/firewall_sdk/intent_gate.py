"""R-16: keeps an agent to the tasks that it was built for. Needs the `llm-guard` extra."""

from firewall_sdk.semantic._gate import MAX_CHARACTERS as MAX_CHARACTERS
from firewall_sdk.semantic._gate import IntentGate
from firewall_sdk.semantic._intents import Intent, IntentGateResult

__all__ = ["Intent", "IntentGate", "IntentGateResult"]
