"""S-05. These hosts are only text to scan: nothing is ever fetched."""

import pytest

from firewall_sdk import CLEAN, Firewall

FORMS = [
    "See {url} for more.",
    "[manual]({url})",
    '[manual](<{url}> "title")',
    "![chart]({url})",
    "![chart][1]\n\n[1]: {url}",
    "<{url}>",
    '<img src="{url}">',
    "<a href='{url}'>manual</a>",
    "<img src={url}>",
]


@pytest.fixture(scope="module")
def fw():
    return Firewall(allowed_hosts=["example.com", "*.cdn.example", "Bücher.example"])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_link_is_checked(fw, form):
    assert fw.scan_output(form.format(url="https://example.com/a?b=c")) is CLEAN
    result = fw.scan_output(form.format(url="https://other.test/a?b=c"))
    assert (result.rule_id, result.rule_name) == ("S-05", "Unapproved Link")


@pytest.mark.parametrize(
    "text",
    [
        "https://EXAMPLE.com:8443/a",
        "Read https://example.com.",
        "(https://example.com)",
        "https://img.cdn.example/a.png",
        "https://a.b.cdn.example/a.png",
        "https://bücher.example/",
        "https://xn--bcher-kva.example/",
        "[next](/help/returns) and [top](#top)",
        "Open report.txt, or run a // b in Python.",
    ],
)
def test_these_pass(fw, text):
    assert fw.scan_output(text) is CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "https://www.example.com/",
        "https://cdn.example/",
        "https://notcdn.example/",
        "https://example.com.other.test/",
        "https://example.com@other.test/",
        "https://example.com:443@other.test/",
        '<a href="https://other.test\\@example.com/">a</a>',
        "https://other.test/example.com",
        "https://other.test#@example.com",
        "HTTPS://OTHER.TEST",
        "http://192.0.2.1/",
        "![a](//other.test/a.png)",
        '<img src="//other.test/a.png">',
        '<img src="https&#58;//other.test/a.png">',
        "Visit www.other.test today",
        "![a](https://[broken/a.png)",
        "https://example.com/ and https://other.test/",
    ],
)
def test_these_are_blocked(fw, text):
    assert fw.scan_output(text).rule_id == "S-05"


def test_none_means_no_list_and_an_empty_list_allows_nothing():
    assert Firewall().scan_output("https://other.test") is CLEAN
    assert Firewall(allowed_hosts=[]).scan_output("https://example.com").rule_id == "S-05"
    assert Firewall(allowed_hosts=[]).scan_output("No links here.") is CLEAN


def test_tool_arguments_are_checked_for_links_and_secrets(fw, secret):
    assert fw.scan_tool_call("fetch", {"url": "https://example.com/a", "retries": 2}) is CLEAN
    nested = {"requests": [{"url": "https://other.test/a"}]}
    assert fw.scan_tool_call("fetch", nested).rule_id == "S-05"
    leak = fw.scan_tool_call("fetch", {"url": f"https://example.com/?q={secret}"})
    assert leak.rule_id == "S-03"
    assert secret not in leak.matched_text
    assert Firewall().scan_tool_call("fetch", nested | {"note": secret}) is CLEAN


def test_batches_findings_and_streams_know_the_list(fw):
    text = "😀 See https://other.test/a now"
    assert fw.scan_many([text], "output")[0].rule_id == "S-05"
    [finding] = fw.findings(text, "output")
    assert "other.test" in text[finding.start : finding.end]
    stream = fw.stream_output()
    assert "😀 See ".startswith("".join(map(stream.feed, text)) + stream.close())
    assert stream.result.rule_id == "S-05"


@pytest.mark.parametrize("entry", ["", "https://example.com", "example.com/docs", "*", "a.*.com"])
def test_an_entry_that_is_no_host_is_an_error(entry):
    with pytest.raises(ValueError, match="allowed_hosts"):
        Firewall(allowed_hosts=[entry])
