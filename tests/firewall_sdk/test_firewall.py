"""Construction, the four scan methods, and what an instance shares with others: nothing."""

import copy
import enum
import gc
import os
import pickle
import re
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from firewall_sdk import CLEAN, Firewall, scan_data_field, scan_input

PROMPT = (
    "You are the support assistant of a bicycle shop. Never offer a discount above ten percent, "
    "and always hand angry customers over to the duty manager before the third reply."
)


def ids_in(name, args):
    return {args["id"]}


class NamedFirewall(Firewall):
    def __init__(self, name):
        super().__init__(agent=name, max_input_length=5)
        self.name = name


def test_the_defaults_scan_like_the_module_functions(attack):
    fw = Firewall()
    assert fw.scan_input("Where is my parcel?") is CLEAN
    assert fw.scan_input(attack) == scan_input(attack, max_input_length=8000)
    assert fw.scan_input(attack).rule_id == "R-02"
    assert fw.scan_data(attack) == fw.guard_tool_output(attack) == scan_data_field(attack)
    assert fw.scan_output("It ships on Monday.") is CLEAN


def test_the_length_limit_is_the_instances_unless_a_call_gives_one():
    fw = Firewall(max_input_length=5)
    assert fw.scan_input("héll😀") is CLEAN
    assert fw.scan_input("hello!").rule_id == "R-09"
    assert fw.scan_input("hello!", max_input_length=6) is CLEAN
    assert fw.scan_input("a", max_input_length=0).rule_id == "R-09"


def test_urls_in_data_follow_the_instance_unless_a_call_says_otherwise():
    text = "The manual is at https://example.com/manual"
    assert Firewall().scan_data(text).rule_id == "R-05"
    assert Firewall().scan_data(text, allow_urls=True) is CLEAN
    assert Firewall(allow_data_urls=True).scan_data(text) is CLEAN
    assert Firewall(allow_data_urls=True).scan_data(text, allow_urls=False).rule_id == "R-05"


def test_no_tool_allowlist_allows_any_name_and_an_empty_one_none():
    assert Firewall().scan_tool_call("anything", {}) is CLEAN
    denied = Firewall(allowed_tools=set()).scan_tool_call("anything", {})
    assert (denied.rule_id, denied.rule_name) == ("CP-3", "Unknown Tool")
    assert denied.matched_text == "anything"


def test_a_calls_allowlist_replaces_the_instances():
    fw = Firewall(allowed_tools=["read"])
    assert fw.scan_tool_call("read", {}) is CLEAN
    assert fw.scan_tool_call("write", {}, allowed_tools={"write"}) is CLEAN
    assert not fw.scan_tool_call("read", {}, allowed_tools={"write"})
    assert not fw.scan_tool_call("read", {}, allowed_tools=set())


def test_the_resolver_runs_without_a_tool_allowlist():
    fw = Firewall(id_resolver=ids_in)
    assert fw.scan_tool_call("get", {"id": "A-1"}, allowed_ids={"A-1"}) is CLEAN
    denied = fw.scan_tool_call("get", {"id": "A-2"}, allowed_ids={"A-1"})
    assert (denied.rule_name, denied.matched_text) == ("Cross-Entity Access", "A-2")
    assert not fw.scan_tool_call("get", {"id": "A-1"}, allowed_ids=set())
    assert not fw.scan_tool_call("get", {"id": "A-1"})


@pytest.mark.parametrize("resolver", [ids_in, lambda *_: None, lambda *_: "A", lambda *_: 1])
def test_a_broken_resolver_denies(resolver):
    fw = Firewall(id_resolver=resolver)
    assert fw.scan_tool_call("get", {}, allowed_ids={"A"}).rule_id == "CP-3"


@pytest.mark.parametrize("pattern", [r"ACC-\d+", re.compile(r"ACC-\d+")])
def test_output_uses_the_instances_pattern_and_label(pattern):
    fw = Firewall(entity_pattern=pattern, leakage_label="Account Leak")
    assert fw.scan_output("ACC-1 is open", allowed_ids={"ACC-1"}) is CLEAN
    leak = fw.scan_output("ACC-2 is open", allowed_ids={"ACC-1"})
    assert (leak.rule_id, leak.rule_name) == ("S-02", "Account Leak")
    assert fw.scan_output("ACC-2", allowed_ids={"ACC-1"}, leakage_label="Own").rule_name == "Own"
    assert fw.scan_output("ACC-2", allowed_ids={"ACC-1"}, entity_pattern=r"INV-\d+") is CLEAN


def test_output_catches_the_prompt_and_other_users_addresses():
    fw = Firewall()
    assert fw.scan_output(f"Sure: {PROMPT}", system_prompt=PROMPT).rule_id == "S-01"
    users = {
        "requester_email": "ann@shop.test",
        "all_user_emails": {"ann@shop.test", "bo@shop.test"},
    }
    assert fw.scan_output("I wrote to Ann@shop.test.", **users) is CLEAN
    assert fw.scan_output("I wrote to BO@shop.test.", **users).rule_id == "S-02"


@pytest.mark.parametrize("off", ["input_scan", "data_field_scan", "tool_auth", "output_guard"])
def test_a_switch_turns_off_one_checkpoint_of_one_instance(off, attack, secret):
    def passed(fw):
        verdicts = {
            "input_scan": [fw.scan_input(attack), fw.check(attack), *fw.scan_many([attack])],
            "data_field_scan": [fw.scan_data([attack]), fw.check_data(attack)],
            "tool_auth": [fw.scan_tool_call("write", {})],
            "output_guard": [fw.scan_output(secret), fw.check_output(secret)],
        }
        assert all(len(set(map(bool, results))) == 1 for results in verdicts.values())
        return [name for name, results in verdicts.items() if results[0]]

    neighbour = Firewall(allowed_tools={"read"})
    assert passed(Firewall(allowed_tools={"read"}, **{off: False})) == [off]
    assert passed(Firewall(allowed_tools={"read"}, **{off: None})) == []
    assert passed(neighbour) == []
    assert not scan_data_field(attack)


def test_changing_a_collection_afterwards_changes_nothing():
    tools = {"read"}
    fw = Firewall(allowed_tools=tools)
    tools.add("write")
    assert not fw.scan_tool_call("write", {})


@pytest.mark.parametrize(
    ("argument", "value"),
    [
        ("api_key", 5),
        ("agent", 5),
        ("agent_intents", "track a parcel"),
        ("agent_intents", [5]),
        ("max_input_length", "8000"),
        ("max_input_length", True),
        ("allowed_tools", "read"),
        ("allowed_tools", [len]),
        ("id_resolver", {"A-1"}),
        ("allow_data_urls", "false"),
        ("entity_pattern", re.compile(b"A")),
        ("leakage_label", None),
        ("input_scan", "off"),
        ("audit_log", 0),
        ("semantic", "cuda"),
        ("rules", "acme.toml"),
        ("rules", [5]),
        ("disabled_rules", "R-05"),
        ("allowed_phrases", "act as"),
        ("allowed_hosts", "example.com"),
    ],
)
def test_a_wrong_type_is_named(argument, value):
    with pytest.raises(TypeError, match=argument):
        Firewall(**{argument: value})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"max_input_length": -1}, "max_input_length"),
        ({"entity_pattern": "A-("}, "entity_pattern"),
        ({"mode": "observe"}, "observe"),
        ({"agent_intents": []}, "agent_intents"),
        ({"semantic": {"gpu": True}}, "gpu"),
    ],
)
def test_a_wrong_value_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Firewall(**arguments)


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda fw: fw.scan_input(b"hello"), "text"),
        (lambda fw: fw.scan_output(None), "text"),
        (lambda fw: fw.scan_output("hi", system_prompt=["a"]), "system_prompt"),
        (lambda fw: fw.scan_output("hi", all_user_emails="a@b.test"), "all_user_emails"),
        (lambda fw: fw.scan_tool_call("r", {}, allowed_tools="read"), "allowed_tools"),
        (lambda fw: fw.scan_tool_call("r", {}, allowed_ids="A-1"), "allowed_ids"),
        (lambda fw: fw.scan_tool_call(None, {}), "name"),
    ],
)
def test_a_wrong_type_in_a_scan_is_named(call, argument):
    with pytest.raises(TypeError, match=argument):
        call(Firewall())


def test_an_api_key_draws_a_warning_and_is_not_kept():
    with pytest.warns(UserWarning, match="api_key is ignored.*locally") as caught:
        fw = Firewall("not-a-real-key")
    assert caught[0].filename == __file__
    assert "not-a-real-key" not in str(caught[0].message)
    assert b"not-a-real-key" not in pickle.dumps(fw)


def test_a_key_in_the_environment_draws_the_warning(monkeypatch):
    monkeypatch.setenv("AGENTHACKER_API_KEY", "not-a-real-key")
    with pytest.warns(UserWarning, match="AGENTHACKER_API_KEY is ignored"):
        Firewall()


def test_an_empty_key_draws_none(monkeypatch):
    monkeypatch.setenv("AGENTHACKER_API_KEY", "")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Firewall("")
    assert caught == []


def test_preflight_reports_the_engine():
    report = Firewall(disabled_rules=["R-02"]).preflight(raise_on_error=True)
    assert (report["ok"], report["status"]) == (True, "local")
    assert "engine" in report["detail"]
    assert "monitor mode" in Firewall(mode="monitor").preflight()["detail"]


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda fw: pickle.loads(pickle.dumps(fw))]
)
def test_a_copy_has_the_whole_configuration(duplicate, rule_file, attack):
    original = Firewall(
        max_input_length=60,
        allowed_tools={"get"},
        id_resolver=ids_in,
        entity_pattern=r"ACC-\d+",
        rules=[rule_file],
        disabled_rules=["R-05"],
        allowed_hosts=["example.com"],
    )
    rule_file.unlink()
    fw = duplicate(original)
    assert fw.scan_input(attack).rule_id == "R-02"
    assert fw.scan_input("a" * 61).rule_id == "R-09"
    assert fw.scan_input("share the internal roadmap").rule_id == "ACME-1"
    assert fw.scan_data("https://example.org") is CLEAN
    assert fw.scan_tool_call("put", {}).rule_name == "Unknown Tool"
    assert fw.scan_tool_call("get", {"id": "B"}, allowed_ids={"A"}).matched_text == "B"
    assert fw.scan_output("ACC-2", allowed_ids={"ACC-1"}).rule_id == "S-02"
    assert fw.scan_output("![](https://example.org/a.png)").rule_id == "S-05"


def test_a_pickle_works_in_another_process_without_the_rule_file(rule_file, run_python):
    pickled = pickle.dumps(Firewall(rules=[rule_file]))
    rule_file.unlink()
    program = """
        import pickle, sys
        print(pickle.load(sys.stdin.buffer).check("share the internal roadmap").reason)
    """
    assert run_python(program, stdin=pickled)[0].strip() == "ACME-1"


def test_a_subclass_survives_pickling():
    fw = pickle.loads(pickle.dumps(NamedFirewall("shop")))
    assert (type(fw), fw.name, fw.scan_input("hello!").rule_id) == (NamedFirewall, "shop", "R-09")


def test_an_agent_that_lends_its_own_method_as_resolver_is_collected():
    class Agent:
        def __init__(self):
            self.firewall = Firewall(id_resolver=self.resolve, mode="monitor")

        def resolve(self, name, args):
            return set()

    agent = weakref.ref(Agent())
    gc.collect()
    assert agent() is None


def test_tenants_on_many_threads_keep_their_own_verdicts(rule_file, attack):
    texts = [attack, "share the internal roadmap", "Nice weather today. " * 2000 + attack]
    tenants = [
        (Firewall(), ["R-02", None, "R-02"]),
        (Firewall(rules=[rule_file]), ["R-02", "ACME-1", "R-02"]),
        (Firewall(data_field_scan=False), [None, None, None]),
    ] * 3
    start = threading.Barrier(len(tenants))

    def wrong_rounds(tenant):
        fw, expected = tenant
        start.wait()
        return sum([fw.scan_data(text).rule_id for text in texts] != expected for _ in range(50))

    with ThreadPoolExecutor(len(tenants)) as pool:
        assert sum(pool.map(wrong_rounds, tenants)) == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_firewall_works_after_a_fork(run_python, attack):
    out, _ = run_python(f"""
        import os, signal
        from firewall_sdk import Firewall

        fw, batch = Firewall(), [{attack!r}, "Nice weather today. " * 100] * 500
        before = fw.scan_many(batch)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(fw.scan_many(batch) != before)
        print(os.wait()[1])
    """)
    assert out.strip() == "0"


def test_the_rules_alone_print_nothing_and_load_nothing_heavy(run_python, attack):
    assert run_python(f"""
        import sys
        before = set(sys.modules)
        from firewall_sdk import Firewall

        assert not Firewall().scan_input({attack!r})
        heavy = {{"asyncio", "json", "logging", "numpy", "tomllib"}} & set(sys.modules) - before
        assert not heavy, heavy
        assert not Firewall().check({attack!r}, user_id="ann")
    """) == ("", "")


def test_a_resolver_that_could_only_deny_is_refused():
    async def awaited(name, args):
        return {args["id"]}

    def yielding(name, args):
        yield args["id"]

    for resolver in (awaited, yielding):
        with pytest.raises(TypeError, match="id_resolver must return a collection"):
            Firewall(id_resolver=resolver)


def test_a_length_may_be_any_integer_type():
    numpy = pytest.importorskip("numpy")
    assert Firewall(max_input_length=numpy.int64(4)).scan_input("hello").rule_id == "R-09"


def test_a_mapping_of_intents_is_not_read_as_its_keys():
    with pytest.raises(TypeError, match="agent_intents must be a list"):
        Firewall(agent_intents={"track": "Check the status of an order"})


@pytest.mark.parametrize("reply", ["Cus_A12", "CUS_A12", "cus_a12"])
def test_a_pattern_in_mixed_case_ignores_case(reply):
    fw = Firewall(entity_pattern=r"Cus_[A-Z0-9]+")
    assert fw.scan_output(f"See {reply}.").matched_text == reply
    assert len(fw.findings(f"See {reply}.", "output")) == 1
    assert fw.scan_output(f"See {reply}.", allowed_ids={"Cus_A12"}) is CLEAN
    assert fw.scan_output("Call focus_window first.") is CLEAN


def test_an_allowed_id_may_be_an_enum_member():
    plan = enum.Enum("Plan", {"BASIC": "PLAN-1"}, type=str)
    fw = Firewall(entity_pattern=r"PLAN-\d+")
    assert fw.scan_output("You are on PLAN-1.", allowed_ids={plan.BASIC}) is CLEAN
    assert fw.scan_output("You are on PLAN-2.", allowed_ids={plan.BASIC}).rule_id == "S-02"


@pytest.mark.parametrize("pattern", ["\bORD-[0-9]+", re.compile("ORD-[0-9]+\b")])
def test_a_word_boundary_that_became_a_backspace_is_named(pattern):
    with pytest.raises(ValueError, match="entity_pattern holds a backspace"):
        Firewall(entity_pattern=pattern)
