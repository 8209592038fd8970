"""The iterator wrappers around `stream_output`."""

import asyncio
import pickle

import pytest

from firewall_sdk import Firewall, OutputBlocked, aguard_stream, guard_stream


def drain_sync(chunks, stream, sent):
    for text in guard_stream(chunks, stream):
        sent.append(text)


def drain_async(chunks, stream, sent):
    async def source():
        for chunk in chunks:
            yield chunk

    async def drain():
        async for text in aguard_stream(source(), stream):
            sent.append(text)

    asyncio.run(drain())


pytestmark = pytest.mark.parametrize("drain", [drain_sync, drain_async])


def tokens(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


def test_a_clean_reply_arrives_whole_and_as_it_comes(drain):
    reply = "Your parcel left the depot on Monday, and should reach the café by noon 😀. " * 5
    sent = []
    drain(["", *tokens(reply)], Firewall().stream_output(), sent)
    assert "".join(sent) == reply
    assert len(sent) > 10
    assert all(sent)


def test_a_block_raises_and_reads_no_further(drain, secret):
    chunks = iter(tokens(f"The token is {secret} and " + "so on and " * 200))
    stream, sent = Firewall().stream_output(), []
    with pytest.raises(OutputBlocked, match="S-03") as raised:
        drain(chunks, stream, sent)
    assert "The token is ".startswith("".join(sent))
    assert next(chunks, None) is not None
    assert raised.value.result == stream.result
    assert pickle.loads(pickle.dumps(raised.value)).result == stream.result


def test_a_match_at_the_very_end_raises_without_showing_itself(drain):
    stream = Firewall().stream_output(all_user_emails={"bo@shop.test"})
    sent = []
    with pytest.raises(OutputBlocked, match="S-02") as raised:
        drain(tokens("Write to bo@shop.test"), stream, sent)
    assert "Write to ".startswith("".join(sent))
    assert "bo@" not in str(raised.value)


def test_a_failing_source_releases_nothing_held_back(drain, secret):
    def chunks():
        yield f"The token is {secret[:20]}"
        raise ConnectionError

    sent = []
    with pytest.raises(ConnectionError):
        drain(chunks(), Firewall().stream_output(), sent)
    assert "The token is ".startswith("".join(sent))


def test_a_chunk_that_is_not_text_is_an_error(drain):
    with pytest.raises(TypeError, match="chunk"):
        drain([b"hello"], Firewall().stream_output(), [])


def test_a_firewall_in_place_of_its_stream_is_named(drain):
    with pytest.raises(TypeError, match="stream must be the result of"):
        drain(["Hello"], Firewall(), [])
