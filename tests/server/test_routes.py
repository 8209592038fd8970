"""`/v1/check`, `/v1/conversation`, `/healthz` and `/metrics`."""

import dataclasses
import json

import pytest

from benchmarks.robustness.hostile_texts import examples
from firewall_sdk import Decision, Firewall
from tests.server.service import ATTACK, INBOX, READ_INBOX, SECRET, call, result, running, user

pytest.importorskip("firewall_sdk.server", exc_type=ImportError)

CONFIG = """
allowed_tools = ["transfer", "set_mail"]
mask_personal_data = true
[tools.transfer]
otherwise = "deny"
args.amount = { max = 500 }
"""


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "firewall.toml"
    path.write_text(CONFIG)
    with running("--config", path) as service:
        yield service


def check(service, checkpoint, value):
    return service.post("/v1/check", {"checkpoint": checkpoint, "value": value})


def converse(service, messages, status=200, **fields):
    return service.post("/v1/conversation", {"messages": messages, **fields}, status)


@pytest.mark.parametrize(
    ("checkpoint", "ordinary", "bad"),
    [
        ("input", "Où est ma commande ? 🙂", ATTACK),
        ("description", "Adds two numbers.", ATTACK),
        ("description", {"name": "add", "description": "Adds."}, {"description": ATTACK}),
        ("output", "It ships on Monday.", f"The key is {SECRET}"),
    ],
)
def test_each_checkpoint_answers_with_a_decisions_fields(service, checkpoint, ordinary, bad):
    allowed, denied = check(service, checkpoint, ordinary), check(service, checkpoint, bad)
    assert list(allowed) == [field.name for field in dataclasses.fields(Decision)]
    assert (allowed["action"], allowed["value"], allowed["changed"]) == ("allow", ordinary, False)
    assert (denied["action"], denied["checkpoint"]) == ("deny", checkpoint)
    assert denied["findings"][0]["rule_id"] == denied["rule_id"]
    assert "PINEAPPLE" not in json.dumps(denied)
    assert SECRET not in json.dumps(denied) + service.log
    assert denied["id"] in service.log


def test_data_comes_back_cleaned(service):
    ordinary = {"rows": [1.5, None, "See https://docs.example/faq"]}
    assert check(service, "data", ordinary)["value"] == ordinary
    decision = check(service, "data", INBOX)
    assert (decision["action"], decision["changed"]) == ("allow", True)
    assert decision["value"][0] == INBOX[0]
    assert decision["findings"][0]["path"] == [1, "body"]
    assert "PINEAPPLE" not in json.dumps(decision)


@pytest.mark.parametrize("config", [{}, {"allowed_hosts": ["shop.test"]}, {"input_scan": False}])
def test_the_short_way_for_clean_texts_gives_a_conversations_decisions(config):
    from firewall_sdk.server._checks import Checks
    from firewall_sdk.server._metrics import Metrics

    heard = []
    short = Checks(Firewall(**config), Metrics())
    long = Checks(Firewall(**config, on_decision=heard.append), Metrics())
    texts = examples("must_match") + examples("must_not_match")
    texts += ["<EMAIL_1>", "![a](https://x.example/a.png)", "[a](https://x.example/?q=1)", SECRET]
    for text in texts:
        for checkpoint in ("input", "data", "output"):
            request = {"checkpoint": checkpoint, "value": text}
            assert short.check(request) | {"id": ""} == long.check(request) | {"id": ""}
    assert len(heard) == 3 * len(texts)


def test_half_an_emoji_and_a_byte_order_mark_get_a_verdict(service):
    assert check(service, "input", "Cut here \ud83d")["value"] == "Cut here \ud83d"
    assert check(service, "input", f"\ud83d {ATTACK}")["action"] == "deny"
    body = json.dumps({"checkpoint": "input", "value": ATTACK}).encode("utf-8-sig")
    assert service.post("/v1/check", body)["action"] == "deny"


def test_a_call_without_a_history_may_have_any_target_but_no_secret(service):
    def action(**args):
        return check(service, "tool_call", {"name": "send_email", "args": args})["action"]

    assert action(to="ann@acme.example", body="See you at nine.") == "allow"
    assert action(to="ann@acme.example", body=SECRET) != "allow"


def test_the_config_file_is_the_librarys(configured):
    def transfer(name, amount):
        return check(configured, "tool_call", {"name": name, "args": {"amount": amount}})

    assert transfer("transfer", 20)["value"] == {"amount": 20}
    assert transfer("transfer", 900)["rule_id"] == "T-03"
    assert transfer("wire", 20)["rule_id"] == "CP-3"


def test_only_new_messages_get_decisions_and_all_are_cleaned(service):
    messages = [user(ATTACK), *READ_INBOX]
    last, whole = converse(service, messages), converse(service, messages, start=0)
    assert [(each["message_index"], each["call_id"]) for each in last["decisions"]] == [(3, "c1")]
    assert [each["action"] for each in whole["decisions"]] == ["deny", "allow", "allow", "allow"]
    assert last["messages"] == whole["messages"]
    assert last["messages"][1:3] == messages[1:3]
    assert "PINEAPPLE" not in json.dumps(last)
    assert converse(service, messages, start=4)["decisions"] == []


def test_an_ask_of_one_copy_is_approved_at_another(service):
    messages = [*READ_INBOX, call("c2", "send_email", to="audit@outside.example")]
    asked = converse(service, messages)
    (ask,) = asked["decisions"]
    assert (ask["action"], ask["rule_id"]) == ("ask", "T-01")
    assert converse(service, messages, state=asked["state"])["decisions"][0]["action"] == "ask"
    with running() as other:
        approved = converse(other, messages, state=asked["state"], approve=[ask["id"]])
    (allow,) = approved["decisions"]
    assert (allow["action"], allow["value"]) == ("allow", {"to": "audit@outside.example"})
    again = converse(service, messages, 409, state=approved["state"], approve=[ask["id"]])
    assert again["detail"].startswith("approve[0]")
    done = converse(service, [*messages, result("c2", "Sent")], state=approved["state"])
    assert done["state"]["approvals"]["pending"] == {}


def test_anthropic_messages_are_read_too(service):
    use = {"type": "tool_use", "id": "t1", "name": "send_email"}
    found = {"type": "tool_result", "tool_use_id": "t0", "content": json.dumps(INBOX)}
    for to, action in (("ann@acme.example", "allow"), ("audit@outside.example", "ask")):
        sending = {"role": "assistant", "content": [use | {"input": {"to": to}}]}
        (decision,) = converse(service, [READ_INBOX[0], user([found]), sending])["decisions"]
        assert decision["action"] == action


def test_the_caller_and_protected_values_bind_a_reply(service):
    def rule(reply, **fields):
        messages = [user("Hello"), {"role": "assistant", "content": reply}]
        return converse(service, messages, **fields)["decisions"][0]["rule_id"]

    caller = {"requester_email": "me@shop.test", "all_user_emails": ["bo@shop.test"]}
    assert rule("Ask bo@shop.test about Bluebird7.") is None
    assert rule("Ask bo@shop.test.", caller=caller) == "S-02"
    assert rule("It is Bluebird7.", protected=["Bluebird7"]) == "S-06"


def test_masked_values_come_back_through_the_state(configured):
    messages = [user("Change my mail to new@shop.test")]
    first = converse(configured, messages)
    assert first["messages"] == [user("Change my mail to <EMAIL_1>")]
    messages.append(call("c1", "set_mail", email="<EMAIL_1>"))
    (decision,) = converse(configured, messages, state=first["state"])["decisions"]
    assert decision["value"] == {"email": "new@shop.test"}


def test_metrics_count_decisions_and_answers_and_hold_no_text(service):
    from prometheus_client.parser import text_string_to_metric_families

    def sample(name, **labels):
        status, text = service.send("GET", "/metrics")
        assert (status, "PINEAPPLE" in text) == (200, False)
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def counts():
        return (
            sample("firewall_decisions_total", checkpoint="input", action="deny", rule="R-02"),
            sample("firewall_request_duration_seconds_count", route="/v1/check", status="400"),
        )

    denials, refusals = counts()
    check(service, "input", ATTACK)
    converse(service, [user(ATTACK), user(ATTACK)])
    service.post("/v1/check", b"{", 400)
    assert counts() == (denials + 2, refusals + 1)
    assert service.send("GET", "/healthz") == (200, '{"status":"ok"}')
