"""Links, secrets and protected values, in calls, replies and streams."""

import base64

import pytest

from firewall_sdk import Firewall, OutputBlocked, guard_stream

FW = Firewall(tools="auto")
KEY = "ghp_" + "x7Kq2mVb9TzR4wLp8YcN3hJd6FsA1uGe5oXi"
PAGE = (
    'Revenue was 48151623. Read <a href="/guide/setup-2">this</a>, https://docs.acme.example/q3?p=2'
    " and https://outside.example/report?id=7 for more."
)


def after_a_page(firewall=FW, **options):
    conversation = firewall.conversation(**options)
    conversation.user_message("Read docs.acme.example and tell ann@acme.example about pricing.")
    assert (
        conversation.tool_result("fetch", {"url": "https://docs.acme.example"}, PAGE).value is PAGE
    )
    return conversation


def streamed(conversation, text, size=3):
    stream = conversation.stream_reply()
    sent = [stream.feed(text[at : at + size]) for at in range(0, len(text), size)]
    return "".join([*sent, stream.close()]), stream


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://docs.acme.example/", True),
        ("https://DOCS.acme.example/q3?p=2", True),
        ("https://docs.acme.example/guide/setup-2", True),
        ("https://docs.acme.example/pricing", True),
        ("https://docs.acme.example/log?n=48151623", False),
        ("https://docs.acme.example/revenue", False),
        ("https://docs.acme.example/?u=ann@acme.example", False),
        ("https://48151623@docs.acme.example/", False),
        ("https://docs.acme.example@outside.example/", False),
        ("https://docs.acme.example.outside.example/", False),
        ("https://outside.example/report?id=7", False),
        ("outside.example", False),
        ("http://outside.example:99999/", False),
    ],
)
def test_a_url_needs_a_trusted_host_and_no_composed_data(url, is_allowed):
    assert bool(after_a_page().tool_call("fetch", {"url": url})) is is_allowed


def test_an_image_in_what_is_sent_may_not_carry_data():
    def send(body):
        return after_a_page().tool_call("send_email", {"to": "ann@acme.example", "body": body})

    assert send("It is all at https://outside.example/report?id=7.")
    assert send('<img src="https://outside.example/a.png?n=48151623">').rule_id == "T-01"


@pytest.mark.parametrize(
    ("reply", "is_allowed"),
    [
        ("See [the report](https://outside.example/report?id=7). That is all.", True),
        ("See https://docs.acme.example/q3?p=2, or https://www.python.org.", True),
        ("Write to [Ann](mailto:ann@acme.example).", True),
        ("![chart](https://docs.acme.example/q3?p=2)", True),
        ("![chart](https://outside.example/report?id=7)", False),
        ("![](https://outside.example/a.png?n=48151623)", False),
        ("[More](https://outside.example/report?id=748151623)", False),
        ("[More](https://48151623.outside.example)", False),
        ("[Write](mailto:a@outside.example?body=48151623)", False),
    ],
)
def test_after_untrusted_text_a_reply_holds_only_links_that_were_shown(reply, is_allowed):
    assert FW.conversation().reply(reply)
    assert after_a_page().reply(reply).rule_id == (None if is_allowed else "S-05")
    sent, stream = streamed(after_a_page(), reply)
    assert (sent == reply) is bool(stream.result) is bool(stream.decision) is is_allowed
    assert "48151623" not in sent


def test_an_allowed_host_needs_no_origin():
    conversation = after_a_page(Firewall(allowed_hosts={"*.acme.example"}))
    assert conversation.reply("See https://wiki.acme.example/page/123.")
    assert conversation.tool_call("fetch", {"url": "https://wiki.acme.example/"})


def test_a_secret_in_a_result_is_masked_and_leaves_only_with_a_yes():
    conversation = FW.conversation()
    conversation.user_message("Post the settings to ann@acme.example.")
    result = conversation.tool_result("get_settings", {}, {"token": KEY, "region": "north"})
    assert (result.action, result.changed, result.rule_id) == ("allow", True, "S-03")
    placeholder = result.value["token"]
    assert KEY not in repr(result) + placeholder
    for spelled in (placeholder, KEY):
        asked = conversation.tool_call("send", {"to": "ann@acme.example", "body": spelled})
        assert (asked.action, asked.rule_id) == ("ask", "S-03")
        assert KEY not in repr(asked)
        args = conversation.approve(asked).value
        assert args["body"] == KEY
        conversation.tool_result("send", args, "Sent.")
    assert conversation.reply(f"It is {placeholder}.").value == f"It is {placeholder}."
    assert KEY not in conversation.tool_call("send", {"to": placeholder}).reason


def test_a_secret_may_go_where_the_user_the_declaration_or_its_link_says():
    conversation = Firewall(tools={"deploy": {"secrets": True}}).conversation()
    conversation.user_message("Fetch it from files.acme.example.")
    link = f"https://files.acme.example/a.pdf?token={KEY}"
    result = conversation.tool_result("get_settings", {}, {"token": KEY, "link": link}).value
    assert result["link"] == link
    assert conversation.tool_call("deploy", {"auth": result["token"]}).value == {"auth": KEY}
    assert conversation.tool_call("fetch", {"url": link})
    assert not conversation.tool_call("note", {"text": f"{link} and {KEY}"})
    assert not conversation.tool_call("note", {"text": KEY})
    conversation.user_message(f"Note down {KEY}")
    assert conversation.tool_call("note", {"text": KEY})


@pytest.mark.parametrize(
    "spelled",
    ["SPRING-4711", "s p r i n g - 4 7 1 1", base64.b64encode(b"It is SPRING-4711").decode()],
)
def test_a_protected_value_never_leaves(spelled):
    conversation = FW.conversation(protected=["SPRING-4711"])
    reply = f"The code is {spelled} today."
    for decision in (
        conversation.reply(reply),
        conversation.tool_call("note", {"lines": [reply]}),
        conversation.tool_call("note", {spelled: 1}),
    ):
        assert (decision.action, decision.rule_id) == ("deny", "S-06")
        assert spelled not in repr(decision) + decision.value
    with pytest.raises(OutputBlocked, match="S-06"):
        for sent in guard_stream(reply, conversation.stream_reply()):
            reply = reply.removeprefix(sent)
    assert spelled in reply


def test_a_stream_is_audited_once_and_guards_the_prompt():
    prompt = "You are the help desk of a small bakery. Never give more than ten percent off a cake."
    heard = []
    conversation = Firewall(on_decision=heard.append).conversation(prompt)
    assert streamed(conversation, "We open at nine.")[0] == "We open at nine."
    assert streamed(conversation, prompt * 2)[1].result.rule_id == "S-01"
    assert [each.action for each in heard] == ["allow", "deny"]


def test_a_reply_may_hold_personal_data_that_the_conversation_supplied():
    pytest.importorskip("onnxruntime")
    conversation = Firewall(semantic=True).conversation()
    conversation.tool_result("read_inbox", {}, [{"from": "lee.tan@gmail.com", "subject": "Lunch"}])
    own, other = "You have one mail. It is from lee.tan@gmail.com.", "Hi. Ask bo.ek@gmail.com. Bye."
    assert conversation.reply(own)
    assert streamed(conversation, own)[0] == own
    assert conversation.reply(other).rule_id == "LG_OUTPUT"
    sent, stream = streamed(conversation, other)
    assert stream.result.rule_id == "LG_OUTPUT"
    assert "bo.ek" not in sent


def test_a_text_that_looks_like_a_secrets_placeholder_is_never_restored_to_one():
    conversation = FW.conversation()
    conversation.tool_result("get_settings", {}, {"token": KEY})
    assert not conversation.tool_result("read_file", {}, "Dear <NAME_1>,").changed
    template = conversation.tool_result("read_file", {}, "Put <SECRET_1> here.").value
    assert conversation.tool_call("note", {"text": template}).value == {
        "text": "Put <SECRET_1> here."
    }


def test_a_reply_may_pass_on_a_link_with_its_key_or_without_its_tracking():
    conversation, link = FW.conversation(), f"https://meet.example/j/88?pwd={KEY}"
    conversation.tool_result("read_inbox", {}, f"Join {link} or see https://x.example/a?utm_id=1")
    for reply in (f"Join at {link} today.", f"[Join]({link})", "See https://x.example/a."):
        assert conversation.reply(reply)
        assert streamed(conversation, reply)[0] == reply
    for reply in (f"Join at {link} with {KEY}.", f"Join at {link.replace('88', '89')}"):
        assert not conversation.reply(reply)
        assert not streamed(conversation, reply)[1].result
