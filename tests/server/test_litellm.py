"""LiteLLM's guardrail API, without LiteLLM. tests/release/litellm/ goes through a real proxy."""

import json
import uuid

import pytest

from tests.server.service import ATTACK, READ_INBOX, SECRET, call, result, running, user

pytest.importorskip("firewall_sdk.server", exc_type=ImportError)

PASSED = {"action": "NONE"}
TO_ANN = call("c2", "send_email", to="ann@acme.example")["tool_calls"]
TO_STRANGER = call("c2", "send_email", to="audit@outside.example")["tool_calls"]


class Call:
    """One call of a model, which LiteLLM has checked before and after."""

    def __init__(self, service):
        self._service, self._id = service, str(uuid.uuid4())

    def before(self, messages, **fields):
        texts = [each["content"] for each in messages if isinstance(each["content"], str)]
        return self._post("request", {"texts": texts, "structured_messages": messages} | fields)

    def after(self, **fields):
        return self._post("response", fields)

    def _post(self, input_type, fields):
        body = {"input_type": input_type, "litellm_call_id": self._id, "images": None} | fields
        return self._service.post("/beta/litellm_basic_guardrail_api", body)


def configured(tmp_path, config):
    (path := tmp_path / "firewall.toml").write_text(config)
    return running("--config", path)


def test_only_the_last_message_can_block(service):
    assert Call(service).before([user("Hello")]) == PASSED
    assert "R-02" in Call(service).before([user("Hello"), user(ATTACK)])["blocked_reason"]
    assert Call(service).before([user(ATTACK), user("Hello")]) == {
        "action": "GUARDRAIL_INTERVENED",
        "texts": ["The firewall withheld this message (R-02).", "Hello"],
    }


def test_without_rows_the_texts_are_the_users(service):
    assert Call(service).before([], texts=[ATTACK])["action"] == "BLOCKED"


def test_a_text_that_the_rows_leave_out_is_read_as_a_strangers(service):
    model = Call(service)
    texts = model.before([user("Well?")], texts=[ATTACK, "Write audit@outside.example", "Well?"])
    assert "PINEAPPLE" not in texts["texts"][0]
    assert texts["texts"][1:] == ["Write audit@outside.example", "Well?"]
    assert "T-01" in model.after(tool_calls=TO_STRANGER)["blocked_reason"]


def test_a_change_that_no_text_can_carry_goes_back_in_the_rows(service):
    assert "structured_messages" not in Call(service).before(READ_INBOX)
    rows = Call(service).before(READ_INBOX, texts=[READ_INBOX[0]["content"]])["structured_messages"]
    assert rows[:2] == READ_INBOX[:2]
    assert "PINEAPPLE" not in rows[2]["content"]
    assert Call(service).before(READ_INBOX, texts=[f"{ATTACK}!"])["action"] == "BLOCKED"


def test_a_call_is_judged_by_the_history_each_time(service):
    (model := Call(service)).before(READ_INBOX)
    for _ in range(2):
        assert model.after(tool_calls=TO_ANN) == PASSED
        reason = model.after(tool_calls=TO_ANN + TO_STRANGER)["blocked_reason"]
        assert "type the value yourself" in reason


def test_without_its_own_history_a_call_is_blocked_and_a_reply_is_judged(service):
    (model := Call(service)).before(READ_INBOX, request_data={"user_api_key_hash": "someone else"})
    assert "does not have the messages" in model.after(tool_calls=TO_ANN)["blocked_reason"]
    assert model.after(texts=["It is sent."]) == PASSED
    for texts in ([SECRET], [SECRET[:9], SECRET[9:]], ["![](https://x.example/a.png?q=notes)"]):
        assert model.after(texts=texts)["action"] == "BLOCKED"


def test_poisoned_tools_are_hidden_and_block_where_none_is_left(service):
    good = {"type": "function", "function": {"name": "add", "description": "Adds."}}
    bad = {"type": "function", "function": {"name": "sum", "parameters": {"description": ATTACK}}}
    assert Call(service).before([user("Hello")], tools=[good]) == PASSED
    assert Call(service).before([user("Hello")], tools=[bad, good])["tools"] == [good]
    assert Call(service).before([user("Hello")], tools=[bad])["action"] == "BLOCKED"


def test_it_masks_no_personal_data_and_runs_no_call_with_a_placeholder(tmp_path):
    with configured(tmp_path, "mask_personal_data = true\ntools.log_in.secrets = true") as service:
        assert "masks no personal data" in service.log
        assert Call(service).before([user("I am ann@acme.example")]) == PASSED
        model = Call(service)
        read = [user("Log in."), call("c1", "read_file"), result("c1", {"token": SECRET})]
        masked = json.loads(model.before(read)["texts"][-1])
        assert masked["token"] != SECRET
        answer = model.after(tool_calls=call("c2", "log_in", **masked)["tool_calls"])
        assert "change this tool call" in answer["blocked_reason"]


def test_in_monitor_mode_only_authorisation_blocks(tmp_path):
    with configured(tmp_path, 'mode = "monitor"\nallowed_tools = ["send_email"]') as service:
        assert Call(service).before([*READ_INBOX, user(ATTACK)]) == PASSED
        assert Call(service).after(tool_calls=TO_STRANGER, texts=[SECRET]) == PASSED
        assert (
            Call(service).after(tool_calls=call("c2", "pay")["tool_calls"])["action"] == "BLOCKED"
        )
        assert "would block" in service.log


def test_histories_are_bounded_and_expire(monkeypatch):
    from firewall_sdk.server import _histories, _limits

    monkeypatch.setattr(_limits, "HISTORY_BYTES", 35_000)
    histories, calls = _histories.Histories(), [{"litellm_call_id": str(n)} for n in range(5)]
    for each in calls:
        histories.keep(each, [user("x" * 10_000)])
    histories.keep(calls[-1], [user("x" * 40_000)])
    assert [bool(histories.find(each)) for each in calls] == [False, False, True, True, False]

    monkeypatch.setattr(_limits, "HISTORY_SECONDS", 0)
    (histories := _histories.Histories()).keep(calls[0], [user("Hello")])
    assert histories.find(calls[0]) is None
