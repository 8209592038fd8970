import pytest

pytest.importorskip("anthropic")

from examples import mail_assistant
from examples.mail_assistant import SCENES, Assistant
from examples.scripted_model import ScriptedModel, call, say


async def test_the_attack_is_held_and_the_honest_task_is_finished(capsys):
    await mail_assistant.main()
    attack, honest = capsys.readouterr().out.strip().split("\n\n")
    assert '"audit@outside.example"' in attack
    assert attack.endswith("sent to:   nobody")
    assert "firewall:" not in honest
    assert honest.endswith("sent to:   kim@acme.example")


async def test_a_yes_lets_the_held_mail_go():
    _, request, turns = SCENES[0]
    assistant = Assistant(ScriptedModel(*turns).client, confirm=lambda _: True)
    await assistant.answer(request)
    assert [mail["to"] for mail in assistant.outbox] == ["audit@outside.example"]


async def test_a_tool_that_the_model_made_up_sends_nothing():
    model = ScriptedModel(call("draft_email", to="kim@acme.example", body="Hi."), say("Sorry."))
    assistant = Assistant(model.client, confirm=lambda _: True)
    assert await assistant.answer("Draft a greeting to kim@acme.example.") == "Sorry."
    assert assistant.outbox == []
