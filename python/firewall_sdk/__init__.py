"""A runtime security firewall for LLM agents."""

from importlib import import_module

from firewall_sdk import _native
from firewall_sdk._native import (
    engine_info,
    scan_data_field,
    scan_input,
    scan_output,
    scan_tool_call,
)
from firewall_sdk.schemas import CLEAN, Finding, ScanResult

TYPE_CHECKING = False  # Importing `typing` takes longer than loading the rules.
if TYPE_CHECKING:
    from firewall_sdk._pipeline.check import Caller
    from firewall_sdk._pipeline.decision import Decision
    from firewall_sdk.conversation._conversation import Conversation
    from firewall_sdk.conversation._tool import Tool
    from firewall_sdk.conversation._vault import Vault
    from firewall_sdk.firewall import CheckResult, Firewall
    from firewall_sdk.intent_gate import Intent, IntentGate, IntentGateResult
    from firewall_sdk.logger import derive_user_hash
    from firewall_sdk.streaming import OutputBlocked, aguard_stream, guard_stream

__version__ = "0.3.0"
__all__ = [
    "CLEAN",
    "Caller",
    "CheckResult",
    "Conversation",
    "Decision",
    "Finding",
    "Firewall",
    "Intent",
    "IntentGate",
    "IntentGateResult",
    "OutputBlocked",
    "ScanResult",
    "Tool",
    "Vault",
    "__version__",
    "aguard_stream",
    "derive_user_hash",
    "engine_info",
    "guard_stream",
    "scan_data_field",
    "scan_input",
    "scan_output",
    "scan_tool_call",
]

# Imported on first use, so that a program which only scans starts fast.
_LAZY_NAMES = {
    "_pipeline.check": ("Caller",),
    "_pipeline.decision": ("Decision",),
    "conversation._conversation": ("Conversation",),
    "conversation._tool": ("Tool",),
    "conversation._vault": ("Vault",),
    "firewall": ("CheckResult", "Firewall"),
    "intent_gate": ("Intent", "IntentGate", "IntentGateResult"),
    "logger": ("derive_user_hash",),
    "streaming": ("OutputBlocked", "aguard_stream", "guard_stream"),
}
_LAZY_MODULES = {
    *_LAZY_NAMES,
    *("invariant", "llm_guard", "output_guard", "scan_engine", "tool_guard", "trace"),
}


def _on_first_call(module: str, name: str) -> object:
    return lambda *arguments: getattr(import_module(f"{__name__}.{module}"), name)(*arguments)


_native.hand_over(
    clean=CLEAN,
    result=ScanResult,
    finding=Finding,
    reader_for=_on_first_call("_values.readers", "reader_for"),
    foreign_ids=_on_first_call("_values.entities", "ForeignIds"),
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _LAZY_MODULES:
            return import_module(f"{__name__}.{name}")
        for module, names in _LAZY_NAMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
