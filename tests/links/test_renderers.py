"""S-05 against real renderers: no reply passes that one of them links to a foreign host."""

import os

import pytest

from firewall_sdk import Firewall
from tests.links.renderers import RENDERERS, hosts
from tests.links.replies import ALLOWED, FOREIGN, FORMS, replies

# Raise it for a longer search.
REPLIES_PER_SEED = int(os.environ.get("LINK_TEST_REPLIES", "1500"))


@pytest.fixture(scope="module")
def fw():
    return Firewall(allowed_hosts=[ALLOWED])


def foreign_hosts(text):
    pages = {render(text) for render in RENDERERS.values()}
    return {host for page in pages for host in hosts(page) if host.endswith(".test")}


def test_each_form_links_for_a_renderer_and_passes_with_an_allowed_host(fw):
    for form in FORMS:
        assert FOREIGN in foreign_hosts(form.replace("{}", f"https://{FOREIGN}/a")), form
        assert fw.scan_output(form.replace("{}", f"https://{ALLOWED}/a")), form


@pytest.mark.parametrize("seed", range(2))
def test_no_foreign_link_that_is_rendered_passes(fw, seed):
    passed = [text for text in replies(seed, REPLIES_PER_SEED) if fw.scan_output(text)]
    assert len(passed) > REPLIES_PER_SEED / 5
    assert [text for text in passed if foreign_hosts(text)] == []


def test_a_stream_agrees_and_sends_no_foreign_link(fw):
    for text in replies(2, REPLIES_PER_SEED):
        stream = fw.stream_output()
        sent = "".join(map(stream.feed, f"{text} and so on")) + stream.close()
        assert stream.result.clean == fw.scan_output(f"{text} and so on").clean, text
        assert stream.result.clean or not foreign_hosts(sent), text
