"""Everything public is kept for good. A change here needs an entry in the changelog."""

import dataclasses
import importlib
import pkgutil
import tomllib
from operator import attrgetter
from pathlib import Path

import pytest

import firewall_sdk
from tests.compatibility.record import signature

EXPORTS = {
    "": "CLEAN Caller CheckResult Conversation Decision Finding Firewall Intent IntentGate "
    "IntentGateResult OutputBlocked ScanResult Tool Vault __version__ aguard_stream "
    "derive_user_hash engine_info "
    "guard_stream scan_data_field scan_input scan_output scan_tool_call",
    "agent_helpers": "needs_llm_guard normalize_refusal serialize_blocks serialize_message "
    "snapshot_trace wrap_tool_result",
    "firewall": "CheckResult Firewall",
    "intent_gate": "Intent IntentGate IntentGateResult",
    "invariant": "BLOCKING_RULES analyze_trace is_ready reset status warmup",
    "llm_guard": "inventory is_ready reset scan_data_field scan_input scan_output status warmup",
    "logger": "derive_user_hash hash_email log_agent_invocation log_firewall_event reset "
    "setup_logging",
    "output_guard": "scan_output",
    "scan_engine": "scan_data_field scan_input",
    "schemas": "CLEAN Finding ScanResult",
    "streaming": "OutputBlocked OutputStream aguard_stream guard_stream",
    "tool_guard": "scan_tool_call",
    "trace": "normalize_trace",
}
# Packages that export nothing themselves, or that need an extra.
OTHER_MODULES = {"cli", "conversation", "integrations", "mcp", "semantic", "server"}

REPLY_CONTEXT = (
    "system_prompt='', requester_email='', allowed_ids=None, all_user_emails=None, "
    "entity_pattern=None, leakage_label=None"
)
IDENTITY = "user_id=None, session_id=''"
CHECK_TOOL_CALL = f"(name, args, *, allowed_ids=None, {IDENTITY})"
SIGNATURES = {
    "": {
        "ScanResult": "(clean, rule_id=None, rule_name=None, matched_text=None)",
        "Finding": "(rule_id, rule_name, start, end, path=(), score=None)",
        "CheckResult": "(blocked, allowed, reason=None, confidence=0.0)",
        "scan_input": "(text, *, max_input_length)",
        "scan_data_field": "(text, *, allow_urls=False)",
        "scan_tool_call": "(name, args, allowed_ids=None, *, allowed_tools, id_resolver=None)",
        "scan_output": "(text, system_prompt='', requester_email='', allowed_ids=None, "
        "all_user_emails=None, *, entity_pattern=None, leakage_label='Cross-Entity Data Leakage')",
        "engine_info": "()",
        "derive_user_hash": "(email=None, session_id=None, ip=None)",
        "guard_stream": "(chunks, stream)",
        "aguard_stream": "(chunks, stream)",
        "OutputBlocked": "(result)",
        "Firewall": "(api_key=None, *, agent=None, agent_intents=None, max_input_length=8000, "
        "allowed_tools=None, id_resolver=None, allow_data_urls=False, entity_pattern=None, "
        "leakage_label='Cross-Entity Data Leakage', input_scan=True, data_field_scan=True, "
        "tool_auth=True, output_guard=True, audit_log=True, semantic=False, fail_closed=False, "
        "mode='enforce', rules=(), disabled_rules=(), allowed_phrases=(), allowed_hosts=None, "
        "on_decision=None, tools=None, mask_personal_data=False, otel=False)",
        "Firewall.from_config": "(path, **overrides)",
        "Firewall.scan_input": "(text, *, max_input_length=None)",
        "Firewall.scan_data": "(value, *, allow_urls=None)",
        "Firewall.guard_tool_output": "(value, *, allow_urls=None)",
        "Firewall.scan_tool_call": "(name, args, *, allowed_ids=None, allowed_tools=None, "
        "id_resolver=None)",
        "Firewall.scan_output": f"(text, *, {REPLY_CONTEXT})",
        "Firewall.stream_output": f"(*, {REPLY_CONTEXT})",
        "Firewall.scan_many": "(texts, checkpoint='input')",
        "Firewall.findings": "(text, checkpoint='input')",
        "Firewall.redact": "(text)",
        "Firewall.vault": "(state=None, values=None, recognizer=None)",
        "Firewall.conversation": "(system_prompt='', caller=None, protected=(), history=None, "
        "state=None, sees_user=True, vault=None)",
        "Vault.mask": "(value)",
        "Vault.restore": "(value)",
        "Vault.state": "()",
        "Firewall.check": f"(message, *, {IDENTITY})",
        "Firewall.acheck": f"async (message, *, {IDENTITY})",
        "Firewall.check_data": f"(value, *, allow_urls=None, {IDENTITY})",
        "Firewall.acheck_data": f"async (value, *, allow_urls=None, {IDENTITY})",
        "Firewall.check_output": f"(text, *, {REPLY_CONTEXT}, {IDENTITY})",
        "Firewall.acheck_output": f"async (text, *, {REPLY_CONTEXT}, {IDENTITY})",
        "Firewall.check_tool_call": CHECK_TOOL_CALL,
        "Firewall.acheck_tool_call": f"async {CHECK_TOOL_CALL}",
        "Firewall.check_many": "(texts, checkpoint='input')",
        "Firewall.explain": "(text, checkpoint='input')",
        "Firewall.describe_rules": "()",
        "Firewall.describe_config": "()",
        "Firewall.log": "(message=None, response=None, *, blocked=False, user_id=None, "
        "session_id=None, checkpoint=None, rule_id=None, rule_name=None, tokens=0, tool_calls=0, "
        "latency_ms=0.0)",
        "Firewall.preflight": "(*, raise_on_error=False)",
        "IntentGate.scan_sync": "(message, *, active_task=None, min_words=2)",
        "IntentGate.scan": "async (message, *, active_task=None, min_words=2)",
    },
    "streaming": {"OutputStream.feed": "(chunk)", "OutputStream.close": "()"},
    "logger": {
        "setup_logging": "(log_level, email_hash_salt)",
        "hash_email": "(email)",
        "log_firewall_event": "(checkpoint, scan_result, user_email=None, ip=None, agent=None, "
        "source='runtime', actor_role=None, invocation_id=None, session_id=None)",
        "log_agent_invocation": "(user_email, question, tool_calls, tokens, latency, blocked, "
        "checkpoint=None, rule_id=None, trace=None, agent=None, source='runtime', "
        "actor_role=None, invocation_id=None, *, session_id=None, ip=None)",
        "reset": "()",
    },
    "llm_guard": {
        "warmup": "(*, enabled, injection_threshold=0.9, use_onnx=True, workers=1, "
        "model_path=None, backend='onnx', device='auto', fail_closed=False, threshold=None, "
        "onnx=None, thorough=False)",
        "scan_input": "async (text)",
        "scan_data_field": "async (text)",
        "scan_output": "async (prompt, output_text)",
        "is_ready": "()",
        "status": "()",
        "reset": "()",
    },
    "invariant": {
        "warmup": "async (*, enabled, policy_dir)",
        "analyze_trace": "async (trace)",
        "is_ready": "()",
        "status": "()",
        "reset": "()",
    },
    "agent_helpers": {
        "needs_llm_guard": "(value)",
        "normalize_refusal": "(text, has_data, *, refusal_prefix, refusal_indicators=...)",
        "serialize_blocks": "(blocks)",
        "serialize_message": "(msg)",
        "snapshot_trace": "(messages, pending_response=None)",
        "wrap_tool_result": "(tool_name, raw_result)",
    },
    "trace": {"normalize_trace": "(trace)"},
}


def module(name):
    return importlib.import_module(f"firewall_sdk.{name}" if name else "firewall_sdk")


def test_the_public_modules():
    found = {entry.name for entry in pkgutil.iter_modules(firewall_sdk.__path__)}
    assert {name for name in found if name[0] != "_"} == set(EXPORTS) - {""} | OTHER_MODULES


@pytest.mark.parametrize("name", EXPORTS)
def test_a_modules_exports(name):
    exported = module(name).__all__
    assert sorted(exported) == EXPORTS[name].split()
    assert [export for export in exported if not hasattr(module(name), export)] == []


@pytest.mark.parametrize("name", sorted(set(EXPORTS) - {"", "llm_guard"}))
def test_a_name_is_one_object_wherever_it_is_exported(name):
    shared = set(module(name).__all__) & set(firewall_sdk.__all__)
    assert [n for n in shared if getattr(module(name), n) is not getattr(firewall_sdk, n)] == []


@pytest.mark.parametrize(("name", "path"), [(n, p) for n in SIGNATURES for p in SIGNATURES[n]])
def test_a_signature(name, path):
    assert signature(attrgetter(path)(module(name))) == SIGNATURES[name][path]


def test_a_firewall_has_no_other_public_member():
    members = {f"Firewall.{name}" for name in dir(firewall_sdk.Firewall()) if name[0] != "_"}
    assert members == {path for path in SIGNATURES[""] if path.startswith("Firewall.")}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("ScanResult", "clean rule_id rule_name matched_text"),
        ("Intent", "name description examples"),
        ("IntentGateResult", "blocked passed_intents failed_intents intent_name continuation scan"),
    ],
)
def test_a_dataclasss_fields(name, fields):
    assert [f.name for f in dataclasses.fields(getattr(firewall_sdk, name))] == fields.split()


def test_the_shared_clean_verdict_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        firewall_sdk.CLEAN.clean = False


def test_the_blocking_rules():
    rules = module("invariant").BLOCKING_RULES
    assert isinstance(rules, frozenset)
    assert rules == {"INV_BUDGET", "INV_DATAFLOW_POST_DENIAL", "INV_LOOP_DETECTION", "INV_SECRETS"}


def test_the_version_is_the_distributions():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    assert firewall_sdk.__version__ == project["project"]["version"]


def test_the_reference_names_everything_public():
    reference = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
    names = {name for exports in EXPORTS.values() for name in exports.split()}
    names |= {path.rpartition(".")[2] for paths in SIGNATURES.values() for path in paths}
    assert sorted(name for name in names if name not in reference) == []
