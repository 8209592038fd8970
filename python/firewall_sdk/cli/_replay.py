"""`firewall-sdk replay`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from firewall_sdk import Decision, Firewall
from firewall_sdk.cli._inputs import format_by_name
from firewall_sdk.cli._read_conversations import Recording, read_conversations
from firewall_sdk.cli._records import Fault
from firewall_sdk.cli._setup import MODEL_FAILED, load_firewall
from firewall_sdk.cli._source import UnreadableError, display_name, open_source
from firewall_sdk.cli._terminal import BLOCKED, FAILED, PASSED, count, masked, print_json, printable

_FIELDS = ("message_index", "call_id", "action", "checkpoint", "tool", "rule_id", "rule_name")


def run(options: Namespace) -> int:
    firewall = load_firewall(options)
    totals: Counter[str] = Counter()
    for path in options.paths:
        name = display_name(path)
        for item in _read(path, options):
            outcome = item if isinstance(item, Fault) else _replay(firewall, item)
            if isinstance(outcome, Fault):
                totals["error"] += 1
                _print_fault(name, outcome, options)
            elif isinstance(item, Recording):
                totals.update(["conversation", *(decision.action for decision in outcome)])
                totals["interrupted"] += bool(outcome)
                for decision in outcome:
                    _print_decision(name, item, decision, firewall, options)
    sys.stdout.flush()
    summary = (
        f"{count(totals['conversation'], 'conversation')} replayed, "
        f"{totals['interrupted']:,} interrupted: {totals['ask']:,} asked, {totals['deny']:,} denied"
    )
    errors = f", {count(totals['error'], 'error')}" if totals["error"] else ""
    print(summary + errors, file=sys.stderr)
    return FAILED if errors else BLOCKED if totals["interrupted"] else PASSED


def _read(path: str, options: Namespace) -> Iterator[Recording | Fault]:
    try:
        with open_source(path, options.encoding) as source:
            is_jsonl = format_by_name(path) == "jsonl"
            items = read_conversations(source.lines(), options.field, is_jsonl=is_jsonl)
            yield next(items, Fault(None, "the file has no conversation"))
            yield from items
    except UnreadableError as error:
        yield Fault(error.line, f"{error}. The file was not replayed to its end")
    except OSError as error:
        yield Fault(None, error.strerror or str(error))


def _replay(firewall: Firewall, recording: Recording) -> list[Decision] | Fault:
    """The asks and denies. The recording goes on after an ask, so it is taken as approved."""
    conversation, stops = firewall.conversation(recording.system_prompt), []
    place = "" if recording.index is None else f"conversation {recording.index}: "
    for index, message in enumerate(recording.messages):
        try:
            decisions = conversation.add_messages([message])
        except (TypeError, ValueError) as error:
            cause = masked(str(error)).replace("messages[0]", f"messages[{index}]")
            return Fault(recording.line, place + cause)
        for decision in decisions:
            if decision.rule_id == MODEL_FAILED:
                return Fault(recording.line, f"{place}a model failed on messages[{index}]")
            if decision.action == "ask":
                conversation.approve(decision)
            if not decision:
                stops.append(decision)
    return stops


def _print_decision(
    name: str, recording: Recording, decision: Decision, firewall: Firewall, options: Namespace
) -> None:
    reason = firewall.redact(decision.reason or "")
    if options.json:
        place = {"file": name, "line": recording.line, "conversation": recording.index}
        print_json(place | {key: getattr(decision, key) for key in _FIELDS} | {"reason": reason})
        return
    where = f"{name}:{recording.line}: "
    where += "" if recording.index is None else f"conversation {recording.index}, "
    what = f"{decision.action} {decision.tool or decision.checkpoint}"
    rule = f"{decision.rule_id} {decision.rule_name}"
    print(printable(f"{where}message {decision.message_index}: {what}: {rule}"))
    print("   ", printable(reason))


def _print_fault(name: str, fault: Fault, options: Namespace) -> None:
    if options.json:
        print_json({"file": name, "line": fault.line, "error": fault.cause})
    fault.complain(name)
