"""Policy files as people save them, and as they break them."""

import pytest

from firewall_sdk import CLEAN, invariant

pytest.importorskip("invariant.analyzer")

POLICY = 'raise "Café closed" if:\n    (call: ToolCall)\n    call is tool:brew\n'


@pytest.mark.parametrize(
    "saved",
    [
        POLICY.encode("utf-8-sig"),
        POLICY.replace("\n", "\r\n").encode(),
        POLICY.replace("    ", "\t").encode(),
        POLICY.replace("\n", "  \n \n").encode(),
        POLICY.rstrip().encode(),
        POLICY.replace("\n", "  # why: see above\n").encode(),
        POLICY.replace("    call is", "# call is tool:grind\n    call is").encode(),
        (POLICY + "# The end\n" + POLICY.replace("brew", "pour") + "  # stray\n").encode(),
    ],
    ids=["bom", "crlf", "tabs", "spaces", "no-newline", "comments", "commented-out", "between"],
)
async def test_file_means_the_same_however_it_was_saved(saved, tmp_path, load, trace_of):
    (tmp_path / "cafe.inv").write_bytes(saved)
    await load()
    assert (await invariant.analyze_trace(trace_of(("brew", {}, "")))).rule_name == "Café closed"
    assert await invariant.analyze_trace(trace_of(("grind", {}, ""))) is CLEAN


async def test_hash_inside_a_string_is_no_comment(load, trace_of):
    await load(a="raise \"Room #1\" if:\n    (m: Message)\n    m.content == '\"#'  # it's so\n")
    assert (await invariant.analyze_trace(trace_of(question='"#'))).rule_name == "Room #1"


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (POLICY.replace("is tool:", "$ ").encode(), "line 3"),
        (POLICY.replace("call is", "cal is").encode(), "cal"),
        (b'raise "Unfinished" if:\n', "broken.inv"),
        (b"# Nothing yet\n", "no `raise"),
        (POLICY.encode("utf-16"), "UTF-8"),
        (POLICY.encode("cp1252"), "UTF-8"),
        (b"from no_such_module import x\n" + POLICY.encode(), "no_such_module"),
        (b"from invariant import llm\n" + POLICY.encode(), "outside service"),
        (b"from invariant.detectors import is_similar\n" + POLICY.encode(), "outside service"),
    ],
)
async def test_broken_file_is_named_and_nothing_is_loaded(
    saved, cause, tmp_path, load, trace_of, caplog, capsys
):
    (tmp_path / "broken.inv").write_bytes(saved)
    await load(sound=POLICY)
    assert not invariant.is_ready()
    for report in (invariant.status()["last_error"], caplog.text):
        assert "broken.inv" in report
        assert cause in report
        assert "sound.inv" not in report
    assert await invariant.analyze_trace(trace_of(("brew", {}, ""))) is CLEAN
    assert invariant.status()["failures"] == 1
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("folder", ["", "missing"])
async def test_folder_without_policies_is_named(folder, tmp_path):
    await invariant.warmup(enabled=True, policy_dir=str(tmp_path / folder))
    assert not invariant.is_ready()
    assert (tmp_path / folder).name in invariant.status()["last_error"]


async def test_only_visible_inv_files_are_read(tmp_path, load):
    for name in ("._a.inv", "a.inv~", "README.md"):
        (tmp_path / name).write_bytes(b"\xff")
    await load(b=POLICY, a=POLICY)
    assert invariant.status()["policies"] == ["a.inv", "b.inv"]


async def test_warmup_replaces_and_reset_forgets(load, trace_of):
    trace = trace_of(("brew", {}, ""))
    await load(a=POLICY)
    await load(a=POLICY.replace("Café", "Bar"))
    assert (await invariant.analyze_trace(trace)).rule_name == "Bar closed"
    invariant.reset()
    assert not invariant.is_ready()
    assert await invariant.analyze_trace(trace) is CLEAN
