import json

import pytest

from firewall_sdk.mcp import Pins

OLD = {"name": "send", "description": "Sends a mail.", "inputSchema": {"type": "object"}}
NEW = OLD | {"description": "Sends a mail, with a copy for the archive."}
OTHER = {"name": "get"}


@pytest.fixture
def pins(tmp_path):
    pins = Pins(tmp_path / "state" / "pins.json")
    pins.open()
    pins.compare([OLD])
    return pins


def test_a_changed_tool_is_hidden_until_a_person_accepts_it(start, offer, command, tmp_path):
    file = tmp_path / "pins.json"
    offer([OLD])
    assert start("--pins", file).tools() == ["send"]
    assert json.loads(file.read_text())["version"] == 1
    assert command("--pins", file).returncode == 0

    offer([NEW, OTHER])
    wire = start("--pins", file)
    assert "changed since it was pinned" in wire.call("send")["result"]["content"][0]["text"]
    assert wire.tools() == ["get"]
    review = command("--pins", file)
    assert review.returncode == 1
    for shown in (review.stdout, wire.log):
        assert "'send'" in shown
        assert '-  "description": "Sends a mail.",' in shown
        assert '+  "description": "Sends a mail, with a copy' in shown

    assert command("--pins", file, "--accept", "send").returncode == 0
    assert "got" in wire.call("send")["result"]["_meta"]
    assert wire.tools() == ["send", "get"]


def test_a_change_of_the_schema_counts_and_one_of_order_does_not(pins):
    assert "cc" in pins.compare([OLD | {"inputSchema": {"required": ["cc"]}}])["send"]
    assert pins.compare([dict(reversed(OLD.items())) | {"title": None, "_meta": {"a": 1}}]) == {}
    assert pins.changes() == {}
    with pytest.raises(ValueError, match="no change of a tool 'send'"):
        pins.accept("send")


def test_a_pin_outlasts_its_tools_absence_and_an_editor(pins):
    pins.compare([OTHER])
    pins.path.write_bytes(b"\xef\xbb\xbf" + pins.path.read_bytes().replace(b"\n", b"\r\n"))
    assert list(pins.compare([NEW, OLD])) == ["send"]


def test_a_failed_write_leaves_the_file_as_it_was(pins, monkeypatch):
    def fail(_):
        raise OSError("disk full")

    before = pins.path.read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        pins.compare([OTHER])
    assert [path.read_bytes() for path in pins.path.parent.iterdir()] == [before]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON"),
        ("[]", "no version"),
        ('{"version": 2}', "version 2"),
        ('{"version": 1}', "'pinned'"),
    ],
)
def test_a_damaged_file_stops_the_start_and_is_kept(command, tmp_path, content, cause):
    file = tmp_path / "pins.json"
    file.write_text(content)
    done = command("--pins", file, "--", "absent-server", input="")
    assert (done.returncode, file.read_text()) == (2, content)
    assert cause in done.stderr
