"""Starting and stopping, the token, load, and failures."""

import json
import socket
import subprocess
from contextlib import closing

import pytest

from tests.server.service import ATTACK, COMMAND, SECRET, environment, running, user, wait_for

pytest.importorskip("firewall_sdk.server", exc_type=ImportError)

CHECK = {"checkpoint": "input", "value": ATTACK}
BODY = json.dumps(CHECK).encode()
PROGRAM = """
import firewall_sdk.server._limits as limits
from firewall_sdk import Conversation, Firewall, logger
from firewall_sdk.server import serve
logger.setup_logging("INFO", "salt")
firewall = Firewall()
{}
serve(firewall, port=0)
"""


def refusal(*options, command=COMMAND, **variables):
    done = subprocess.run(
        [*command, *options], env=environment(**variables), capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (2, b"")
    return done.stderr.decode()


def half_sent(service):
    """A request that is in flight, until the rest of its body is sent."""

    def in_flight():
        text = service.send("GET", "/metrics")[1]
        return float(text.partition("\nfirewall_requests_in_flight ")[2].split()[0])

    before, connection = in_flight(), service.connect()
    connection.request("POST", "/v1/check", BODY[:9], {"Content-Length": str(len(BODY))})
    wait_for(lambda: in_flight() > before)
    return closing(connection)


def finish(connection):
    connection.send(BODY[9:])
    return json.load(connection.getresponse())["action"]


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", ""), ("::", " \n"), ("", "")])
def test_another_address_needs_a_token(host, token, monkeypatch):
    from firewall_sdk import Firewall
    from firewall_sdk.server import serve

    monkeypatch.setenv("FIREWALL_SDK_TOKEN", token)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    with pytest.raises(ValueError, match="set FIREWALL_SDK_TOKEN"):
        serve(Firewall(), host=host)


def test_what_stops_a_start_is_named(service, tmp_path):
    assert "already in use" in refusal("--port", str(service.port))
    assert "65535" in refusal("--port", "70000")
    (config := tmp_path / "firewall.toml").write_text("tool = 1")
    assert "firewall.toml" in refusal("--config", config)
    program = (
        "import sys; sys.modules['uvicorn'] = None; import firewall_sdk.cli as c; exit(c.main())"
    )
    assert '".[server]"' in refusal("serve", command=[COMMAND[0], "-c", program])


def test_with_a_token_only_the_health_check_and_the_document_are_open():
    with running(FIREWALL_SDK_TOKEN="open-sesame\n") as service:
        for wrong in ("", "Bearer", "Bearer open-sesam", "Basic open-sesame", "Bearer é"):
            headers = {"Authorization": wrong}
            assert "token" in service.post("/v1/check", CHECK, 401, headers)["detail"]
            service.post("/v1/conversation", b"{", 401, headers)
            assert service.send("GET", "/metrics", headers=headers)[0] == 401
        for headers in ({"Authorization": "bearer open-sesame"}, {"x-api-key": "open-sesame"}):
            assert service.post("/v1/check", CHECK, headers=headers)["action"] == "deny"
            assert service.send("GET", "/metrics", headers=headers)[0] == 200
        assert service.send("GET", "/healthz")[0] == 200
        document = json.loads(service.send("GET", "/openapi.json")[1])
        assert document["paths"]["/v1/check"]["post"]["security"]
        assert "sesam" not in service.log


def test_past_the_load_it_answers_503_and_then_recovers():
    with running("--max-requests", 2) as service, half_sent(service) as first:
        with half_sent(service):
            assert "try again" in service.post("/v1/check", CHECK, 503)["detail"]
            assert service.send("GET", "/healthz")[0] == 200
        wait_for(lambda: service.send("POST", "/v1/check", BODY)[0] == 200)
        assert finish(first) == "deny"
        assert "Traceback" not in service.log


def test_a_body_that_never_ends_gives_its_place_up():
    with running(program=PROGRAM.format("limits.BODY_SECONDS = 0.1")) as service:
        headers = {"Content-Length": "99"}
        assert "seconds" in service.post("/v1/check", b"{", 408, headers)["detail"]


def test_sigterm_finishes_the_requests_in_flight():
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", service.port)) != 0

    with running() as service, half_sent(service) as connection:
        service.process.terminate()
        wait_for(is_closed)
        assert finish(connection) == "deny"
        assert service.process.wait(60) == 0


def test_an_internal_error_is_a_500_that_quotes_nothing():
    fault = "Conversation.user_message = Conversation.add_messages = lambda _, text: int(str(text))"
    with running(program=PROGRAM.format(fault)) as service:
        assert list(service.post("/v1/check", CHECK | {"value": ATTACK + SECRET}, 500)) == [
            "detail"
        ]
        assert list(service.post("/v1/conversation", {"messages": [user(SECRET)]}, 500)) == [
            "detail"
        ]
        assert "raised ValueError" in service.log
        assert SECRET not in service.log


def test_a_classifier_that_fails_is_a_500_and_never_an_allow():
    pytest.importorskip("onnxruntime")
    fault = """
from firewall_sdk.semantic._detector import Detector
firewall = Firewall(semantic={"device": "cpu"}, fail_closed=False)
def failing(method):
    def read(self, fields, *rest):
        fields = list(fields)
        assert "broken" not in repr(fields)
        return method(self, fields, *rest)
    return read
Detector.read = failing(Detector.read)
"""
    with running(program=PROGRAM.format(fault)) as service:
        assert service.post("/v1/check", CHECK | {"value": "My lamp is here."})["action"] == "allow"
        for checkpoint in ("input", "data"):
            service.post(
                "/v1/check", {"checkpoint": checkpoint, "value": "My lamp is broken."}, 500
            )
        messages = [user("My lamp is broken."), user("My lamp is here.")]
        assert "a model" in service.post("/v1/conversation", {"messages": messages}, 500)["detail"]


def test_with_otel_a_decision_is_an_event_on_its_requests_span():
    pytest.importorskip("opentelemetry.sdk")
    setup = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
provider = TracerProvider()
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
trace.set_tracer_provider(provider)
firewall = Firewall(otel=True, audit_log=False)
"""
    with running(program=PROGRAM.format(setup), OTEL_SDK_DISABLED="false") as service:
        allowed = service.post("/v1/check", CHECK | {"value": "A PINEAPPLE, please."})
        (denied,) = service.post("/v1/conversation", {"messages": [user(ATTACK)]})["decisions"]
        wait_for(lambda: allowed["id"] in service.log and denied["id"] in service.log)
        assert "PINEAPPLE" not in service.log
