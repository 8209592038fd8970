import pytest

from firewall_sdk import CLEAN, Firewall

CONFIG = r"""
agent = "café"
max_input_length = 60
allowed_tools = ["get"]
allow_data_urls = true
entity_pattern = 'ACC-\d+'
leakage_label = "Account Leak"
rules = ["../acme.toml"]
disabled_rules = ["S-03"]
allowed_hosts = ["example.com"]
"""


@pytest.fixture
def config(tmp_path):
    def write(text, **how):
        path = tmp_path / "settings" / "firewall.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, **{"encoding": "utf-8"} | how)
        return path

    return write


@pytest.mark.parametrize("how", [{}, {"encoding": "utf-8-sig"}, {"newline": "\r\n"}])
def test_the_file_gives_the_constructors_arguments(config, rule_file, audit, secret, how):
    fw = Firewall.from_config(config(CONFIG, **how))
    assert fw.scan_input("a" * 61).rule_id == "R-09"
    assert fw.scan_input("share the internal roadmap").rule_id == "ACME-1"
    assert fw.scan_tool_call("put", {}).rule_id == "CP-3"
    assert fw.scan_data(["https://example.org", secret]) is CLEAN
    assert fw.scan_output("ACC-2", allowed_ids={"ACC-1"}).rule_name == "Account Leak"
    assert fw.scan_output("https://example.org").rule_id == "S-05"
    fw.log()
    assert audit()[0]["agent"] == "café"


def test_paths_are_relative_to_the_file_not_the_process(config, rule_file, tmp_path, monkeypatch):
    config(CONFIG)
    monkeypatch.chdir(tmp_path)
    assert not Firewall.from_config("settings/firewall.toml").check("share the internal roadmap")


def test_an_empty_file_gives_the_defaults_and_an_empty_list_allows_nothing(config):
    assert Firewall.from_config(config("")).scan_tool_call("get", {}) is CLEAN
    assert not Firewall.from_config(config("allowed_tools = []")).scan_tool_call("get", {})


def test_keywords_take_precedence_and_bring_the_resolver(config, attack):
    fw = Firewall.from_config(
        config('mode = "monitor"'), mode="enforce", id_resolver=lambda name, args: {args["id"]}
    )
    assert not fw.scan_input(attack)
    assert not fw.scan_tool_call("get", {"id": "B"}, allowed_ids={"A"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("allowed_host = []", "unknown key 'allowed_host'; did you mean 'allowed_hosts'"),
        ("[firewall]\nagent = 'a'", "unknown key 'firewall'; the keys are .*max_input_length"),
        ("id_resolver = 'app.resolve'", "id_resolver is a function"),
        ("input_scan = 'false'", "input_scan must be True or False"),
        ("allowed_tools = 'get'", "allowed_tools must be a collection"),
        ("rules = 'acme.toml'", "rules must be a collection"),
        ("[rules]\nid = 'A'", "rules cannot be a table"),
        ("[allowed_tools]\nget = true\nput = false", "allowed_tools cannot be a table"),
        ("max_input_length = 8e3", "max_input_length must be an int"),
        ("mode = 'Monitor'", "mode must be"),
        ("disabled_rules = ['R-99']", "R-99"),
        ("[semantic]\nthreshold = 0.5", "semantic has no option 'threshold'"),
        ("[[agent_intents]]\nname = 'track'", "agent_intents has no description"),
        ("[[agent_intents]]\nexample = []", "unknown key 'example' in agent_intents"),
        ("agent = 'a'\nmode = monitor", "line 2"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(config, text, cause):
    with pytest.raises(ValueError, match=rf"firewall\.toml: .*{cause}"):
        Firewall.from_config(config(text))


def test_another_encoding_is_named(config):
    with pytest.raises(ValueError, match=r"firewall\.toml: not UTF-8"):
        Firewall.from_config(config(CONFIG, encoding="cp1252"))


def test_a_missing_rule_file_is_named(config):
    with pytest.raises(FileNotFoundError, match=r"acme\.toml"):
        Firewall.from_config(config(CONFIG))
