"""`firewall-sdk rules`."""

from argparse import Namespace

from firewall_sdk.cli._excerpts import Excerpts
from firewall_sdk.cli._setup import MODEL_FAILED, load_for_checkpoint, load_rules_only
from firewall_sdk.cli._terminal import BLOCKED, PASSED, count, print_json, print_table, printable
from firewall_sdk.firewall import Firewall


def run(options: Namespace) -> int:
    return {"list": _list, "check": _check, "explain": _explain}[options.action](options)


def _list(options: Namespace) -> int:
    rules = load_rules_only(options).describe_rules()
    if options.json:
        for rule in rules:
            print_json(rule)
    else:
        rows = [
            (rule["id"], rule["name"], ", ".join(rule["checkpoints"]), str(rule["patterns"] or "-"))
            for rule in rules
        ]
        print_table([("id", "name", "checkpoints", "patterns"), *rows])
    return PASSED


def _check(options: Namespace) -> int:
    builtin = Firewall().describe_rules()
    rules = Firewall(rules=options.files).describe_rules()
    own = [rule["id"] for rule in rules if rule not in builtin]
    names = ", ".join(options.files)
    if not own:
        raise ValueError(f"{names}: no rule; each begins with a line [[rules]]")
    print(printable(f"{names}: {count(len(own), 'rule')} ({', '.join(own)}); every example holds"))
    return PASSED


def _explain(options: Namespace) -> int:
    firewall = load_for_checkpoint(options)
    [result] = firewall.check_many([options.text], options.checkpoint)
    if result.rule_id == MODEL_FAILED:
        raise RuntimeError("a model failed on this text")
    excerpts = Excerpts(firewall, options.text)
    signals = firewall.explain(options.text, options.checkpoint)
    for signal in signals:
        name = f"{signal['rule_id']} {signal['signal']}".rstrip()
        print(printable(f"{name}, weight {signal['weight']}"))
        print("   ", excerpts.marked(signal["rule_id"], signal["start"], signal["end"]))
    if result.matched_text and all(signal["rule_id"] != result.rule_id for signal in signals):
        # A model or a limit has no signals.
        print(printable(f"{result.rule_id}: {excerpts.masked(result.matched_text)}"))
    print("clean" if result else printable(f"blocked: {result.rule_id} {result.rule_name}"))
    return PASSED if result else BLOCKED
