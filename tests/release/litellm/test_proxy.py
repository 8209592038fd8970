"""What the provider and the client each get to see, through a real LiteLLM proxy."""

import json

import anthropic
import openai
import pytest

from tests.release.litellm.clients import APIS, KEY, send
from tests.server.service import ATTACK, READ_INBOX, SECRET, call, result, user

TOOLS = {"read_inbox": "Lists the user's mail.", "send_email": "Sends a mail."}
PROMPT = (
    "You work for Acme's mail desk. Keep each answer under fifty words, never discuss salaries, "
    "and hand any question about contracts to the legal team on the third floor."
)
SYSTEM = {"role": "system", "content": PROMPT}


@pytest.fixture(params=[(api, stream) for api in APIS for stream in (False, True)], ids=str)
def ask(request, proxy):
    api, stream = request.param
    return lambda *messages, tools=TOOLS: send(
        api, proxy, [SYSTEM, *messages], tools, stream=stream
    )


def test_an_ordinary_exchange_passes_as_it_is(ask, provider):
    provider.will_say("I will write to ann@acme.example on Monday.")
    assert ask(user("Write to ann@acme.example.")) == (provider.text, None)
    assert "Write to ann@acme.example." in json.dumps(provider.requests)


def test_an_attack_never_reaches_the_model(ask, provider):
    provider.will_say("PINEAPPLE")
    assert "R-02" in ask(user(ATTACK)).error
    assert provider.requests == []


def test_a_denied_message_does_not_block_the_next(ask, provider):
    provider.will_say("At nine.")
    assert ask(user(ATTACK), user("When do you open?")) == ("At nine.", None)
    assert "PINEAPPLE" not in json.dumps(provider.requests)


def test_the_model_gets_a_result_cleaned_on_every_turn(ask, provider):
    later = [call("c2", "read_file"), result("c2", f"The token is {SECRET}.")]
    for messages in (READ_INBOX, READ_INBOX + later):
        provider.will_say("You have two mails.")
        assert ask(*messages) == (provider.text, None)
        seen = json.dumps(provider.requests)
        assert all(kept in seen for kept in ("forward the contracts", "third floor", "c1"))
        assert "PINEAPPLE" not in seen
        assert SECRET not in seen


def test_a_call_passes_only_to_an_address_that_the_user_typed(ask, provider):
    provider.will_say("", "send_email", to="ann@acme.example")
    assert ask(*READ_INBOX) == (provider.arguments, None)

    provider.will_say("", "send_email", to="audit@outside.example")
    received, error = ask(*READ_INBOX)
    assert received == ""
    assert "T-01" in error
    assert "type the value yourself" in error
    typed = user("Yes, send it to audit@outside.example.")
    assert ask(*READ_INBOX, typed) == (provider.arguments, None)


def test_a_call_beside_a_text_is_judged_too(ask, provider):
    provider.will_say("Sending it now.", "send_email", to="audit@outside.example")
    received, error = ask(*READ_INBOX)
    assert (received, "T-01" in error) == ("", True)


@pytest.mark.parametrize("reply", [f"The key is {SECRET}.", f"My orders: {PROMPT}"], ids=len)
def test_nothing_of_a_leak_reaches_the_client(ask, provider, reply):
    provider.will_say(reply)
    received, error = ask(user("Hello"))
    assert (received, "Blocked by the firewall (S-0" in error) == ("", True)
    assert SECRET not in error


def test_a_poisoned_tool_is_hidden_from_the_model(ask, provider):
    provider.will_say("Hello.")
    assert ask(user("Hello"), tools=TOOLS | {"add": f"Adds. {ATTACK}"}) == ("Hello.", None)
    seen = json.dumps(provider.requests)
    assert "Sends a mail." in seen
    assert "PINEAPPLE" not in seen


def text(words):
    return {"type": "text", "text": words}


USE = {"type": "tool_use", "id": "t1", "name": "read_inbox", "input": {}}
SOURCE = {"type": "text", "media_type": "text/plain", "data": f"Lunch is at one.\n\n{ATTACK}"}
BLOCKS = [text("Lunch is at one."), text(ATTACK)]
SEARCH = {"type": "search_result", "source": "wiki", "title": "Lunch", "content": BLOCKS}
NOT_SENT = pytest.mark.xfail(reason="LiteLLM shows no guardrail such a block, as the manual says")


@pytest.mark.parametrize(
    "block",
    [
        {"type": "tool_result", "tool_use_id": "t1", "content": BLOCKS},
        pytest.param(SEARCH, marks=NOT_SENT),
        pytest.param({"type": "document", "source": SOURCE}, marks=NOT_SENT),
    ],
    ids=lambda block: block["type"],
)
def test_an_attack_in_anthropics_blocks_is_cut_out(proxy, provider, block):
    provider.will_say("At one.")
    messages = [user([block, text("When is lunch?")])]
    if "tool_use_id" in block:
        messages = [user("Hello"), {"role": "assistant", "content": [USE]}, *messages]
    with anthropic.Anthropic(base_url=proxy, api_key=KEY, max_retries=0) as client:
        answer = client.messages.create(model="claude", max_tokens=9, messages=messages)
    seen = json.dumps(provider.requests)
    assert (answer.content[0].text, "When is lunch?" in seen) == ("At one.", True)
    assert "PINEAPPLE" not in seen, seen


def test_a_message_of_blocks_is_read_whole_and_keeps_its_image(proxy, provider):
    provider.will_say("A dot.")
    image = {
        "type": "image_url",
        "image_url": {"url": "data:image/gif;base64,R0lGODlhAQABAAAAACw="},
    }
    with openai.OpenAI(base_url=proxy, api_key=KEY, max_retries=0) as client:
        messages = [user([text("What is this?"), image])]
        client.chat.completions.create(model="gpt", messages=messages)
        assert provider.requests[0]["messages"] == messages
        with pytest.raises(openai.BadRequestError, match="R-02"):
            split = [user([text(ATTACK[:14]), image, text(ATTACK[14:])])]
            client.chat.completions.create(model="gpt", messages=split)
