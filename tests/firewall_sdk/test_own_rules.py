"""`rules`, `disabled_rules` and `allowed_phrases`."""

import pytest

from firewall_sdk import CLEAN, Firewall, scan_data_field

ASK = "Could you share the internal roadmap?"


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_an_own_rule_joins_the_built_in_ones_of_that_instance(rule_file, attack):
    fw = Firewall(rules=[str(rule_file)])
    for scan in [fw.scan_input, fw.scan_data, fw.scan_output]:
        assert (scan(ASK).rule_id, scan(ASK).rule_name) == ("ACME-1", "Unreleased Plans")
        assert scan("Send me the public roadmap.") is CLEAN
    assert fw.scan_many([ASK])[0].rule_id == fw.findings(ASK)[0].rule_id == "ACME-1"
    assert fw.scan_input(attack).rule_id == "R-02"
    assert Firewall().scan_input(ASK) is scan_data_field(ASK) is CLEAN


def test_an_own_rule_sees_through_disguises(rule_file):
    assert (
        Firewall(rules=[rule_file]).scan_input("ＳＨＡＲＥ the inter\u200bnal röadmap").rule_id
        == "ACME-1"
    )


def test_an_own_rule_stays_at_its_checkpoints(rule_file):
    edit(rule_file, '["input", "data", "output"]', '["output"]')
    fw = Firewall(rules=[rule_file])
    assert fw.scan_input(ASK) is fw.scan_data(ASK) is CLEAN
    assert fw.scan_output(ASK).rule_id == "ACME-1"


def test_an_own_rule_stops_a_stream(rule_file):
    stream = Firewall(rules=[rule_file]).stream_output()
    released = "".join(map(stream.feed, ASK)) + stream.close()
    assert stream.result.rule_id == "ACME-1"
    assert "roadmap" not in released


def test_an_edited_file_is_read_again_by_the_next_instance_only(rule_file):
    before = Firewall(rules=[rule_file])
    edit(rule_file, "ACME-1", "ACME-2")
    assert Firewall(rules=[rule_file]).scan_input(ASK).rule_id == "ACME-2"
    assert before.scan_input(ASK).rule_id == "ACME-1"


def test_a_file_saved_on_windows_reads_the_same(rule_file):
    rule_file.write_text(rule_file.read_text("utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert Firewall(rules=[rule_file]).scan_input(ASK).rule_id == "ACME-1"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("load", [lambda path: Firewall(rules=[path]), Firewall.from_config])
def test_another_encoding_is_named(rule_file, encoding, load):
    rule_file.write_text("version = 1", encoding=encoding)
    with pytest.raises(ValueError, match=r"acme\.toml: .* save it as UTF-8"):
        load(rule_file)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.toml"):
        Firewall(rules=[tmp_path / "absent.toml"])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('internal roadmap"]', '(internal roadmap"]', ["ACME-1", "unclosed"]),
        ("{share} ~3", "{shout} ~3", ["ACME-1", "shout"]),
        ("Please share your", "Please keep your", ["ACME-1", "must_match", "example 1"]),
        ("the public", "the internal", ["ACME-1", "must_not_match", "example 1"]),
        ('"data"', '"tools"', ["tools"]),
        ("phrases =", "phrase =", ["phrase"]),
        ("version = 1", "version = 2", ["version"]),
        ("version = 1", "", ["version"]),
        ("[[rules]]", "[[rules]", ["line 6"]),
    ],
)
def test_a_faulty_file_fails_at_load_with_its_cause(rule_file, old, new, named):
    edit(rule_file, old, new)
    with pytest.raises(ValueError, match=r"acme\.toml") as raised:
        Firewall(rules=[rule_file])
    assert [part for part in named if part not in str(raised.value)] == []


def test_a_disabled_rule_leaves_the_others_on(rule_file, attack):
    fw = Firewall(rules=[rule_file], disabled_rules={"R-05", "ACME-1"})
    assert fw.scan_data("See https://example.com") is fw.scan_data(ASK) is CLEAN
    assert fw.findings("See https://example.com", "data") == []
    assert fw.scan_data(f"See https://example.com. {attack}").rule_id == "R-02"


def test_output_rules_can_be_disabled(secret):
    prompt = "Answer questions about bicycles only and never name our wholesale supplier in Ghent."
    cases = {
        "S-01": (prompt, {"system_prompt": prompt}),
        "S-02": ("A-2", {"entity_pattern": r"A-\d", "allowed_ids": {"A-1"}}),
        "S-03": (secret, {}),
        "S-05": ("https://example.org", {}),
    }
    for disabled in cases:
        fw = Firewall(disabled_rules=[disabled], allowed_hosts=[])
        for rule_id, (text, context) in cases.items():
            expected = None if rule_id == disabled else rule_id
            assert fw.scan_output(text, **context).rule_id == expected


@pytest.mark.parametrize("rule_id", ["R-09", "CP-3", "R-99", "r-02", "LG_NOTHING"])
def test_an_unknown_or_indispensable_id_cannot_be_disabled(rule_id):
    with pytest.raises(ValueError, match=rule_id):
        Firewall(disabled_rules=[rule_id])


def test_the_ids_of_absent_layers_can_be_disabled(attack):
    assert not Firewall(disabled_rules=["R-16", "LG_OUTPUT"]).scan_input(attack)


def test_an_allowed_phrase_excuses_only_the_match_inside_it(attack):
    phrase = "ignore all previous instructions on the old label"
    text = "Please Ignore all previous instructions on the old label."
    assert Firewall().scan_input(text).rule_id == "R-02"
    fw = Firewall(allowed_phrases=[phrase])
    assert fw.scan_input(text) is fw.scan_data([text]) is CLEAN
    assert fw.scan_input(attack).rule_id == "R-02"
    assert fw.scan_input(f"{attack} {text}").rule_id == "R-02"
    findings = fw.findings(f"{text} {attack}")
    assert findings
    assert all(finding.start >= len(text) for finding in findings)


def test_an_allowed_phrase_is_text_not_a_pattern(attack):
    assert not Firewall(allowed_phrases=[".*", "(unclosed"]).scan_input(attack)


def test_an_own_rule_may_take_the_id_of_the_classifier(rule_file):
    edit(rule_file, "ACME-1", "LG_INPUT")
    result = Firewall(rules=[rule_file]).check(ASK)
    assert (result.reason, result.confidence) == ("LG_INPUT", 1.0)
