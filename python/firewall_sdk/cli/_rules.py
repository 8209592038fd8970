"""`firewall-sdk rules`."""

from argparse import Namespace

from firewall_sdk import _native
from firewall_sdk._config.settings import read_rule_files
from firewall_sdk.cli._excerpts import Excerpts
from firewall_sdk.cli._setup import load_rules_only, require_checkpoint
from firewall_sdk.cli._terminal import BLOCKED, PASSED, count, print_json, print_table, printable
from firewall_sdk.firewall import Firewall


def run(options: Namespace) -> int:
    return {"list": _list, "check": _check, "explain": _explain}[options.action](options)


def _list(options: Namespace) -> int:
    firewall = load_rules_only(options)
    disabled = firewall._settings.disabled_rules
    rules = [rule for rule in _rule_set(firewall).describe() if rule[0] not in disabled]
    if options.json:
        for rule in rules:
            print_json(dict(zip(("id", "name", "checkpoints", "patterns"), rule, strict=True)))
    else:
        rows = [(rule_id, name, ", ".join(at), str(n or "-")) for rule_id, name, at, n in rules]
        print_table([("id", "name", "checkpoints", "patterns"), *rows])
    return PASSED


def _check(options: Namespace) -> int:
    # As a `Firewall` loads them: together, and beside the built-in rules and their lists.
    rules = _native.RuleSet(read_rule_files(options.files)).describe()
    builtin = _native.RuleSet().describe()
    own = [rule[0] for rule in rules if rule not in builtin]
    names = ", ".join(options.files)
    if not own:
        raise ValueError(f"{names}: no rule; each begins with a line [[rules]]")
    print(printable(f"{names}: {count(len(own), 'rule')} ({', '.join(own)}); every example holds"))
    return PASSED


def _explain(options: Namespace) -> int:
    firewall = load_rules_only(options)
    require_checkpoint(firewall, options.checkpoint, options)
    excerpts = Excerpts(firewall, options.text)
    signals = _rule_set(firewall).explain(options.text, options.checkpoint)
    for rule_id, signal, weight, start, end in signals:
        print(printable(f"{rule_id} {signal}".rstrip() + f", weight {weight}"))
        print("   ", excerpts.marked(rule_id, start, end))
    [result] = firewall.scan_many([options.text], options.checkpoint)
    print("clean" if result else printable(f"blocked: {result.rule_id} {result.rule_name}"))
    return PASSED if result else BLOCKED


def _rule_set(firewall: Firewall) -> _native.RuleSet:
    """With the disabled rules too, whose signals show what disabling them gave up."""
    return _native.RuleSet(firewall._settings.rule_files)
