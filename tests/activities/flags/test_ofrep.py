import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.components import COMPONENTS

TOKEN = "dummy-1"  # too short for the redactor to know


@pytest.fixture
async def answers(service, monkeypatch):
    """A loopback server that holds a client to the protocol, for what the real one cannot be made to do."""
    answers = {}

    async def evaluate(request):
        key = request.match_info["key"]
        context = (await request.json()).get("context", {})
        if request.headers.get("Authorization") != f"Bearer {TOKEN}" and request.headers.get("X-API-Key") != TOKEN:
            return web.Response(status=401, text=f"unknown: {request.headers.get('Key')}")
        if "targetingKey" not in context:
            return web.json_response({"key": key, "errorCode": "TARGETING_KEY_MISSING"}, status=400)
        status, answer = answers.get(key, (404, {"errorCode": "FLAG_NOT_FOUND"}))
        return web.json_response({"key": key} | answer, status=status)

    app = web.Application()
    app.router.add_post("/ofrep/v1/evaluate/flags/{key}", evaluate)
    monkeypatch.setenv("FLAGS_LOGIN", f"{TOKEN}\n")
    async with TestServer(app, host="127.0.0.1") as server:
        service.playbook["flags"] = {"use": "ofrep", "url": str(server.make_url("/")), "token_env": "FLAGS_LOGIN"}
        yield answers


@pytest.mark.parametrize(
    ("status", "answer", "said", "kind"),
    [
        (200, {"value": True, "reason": "SPLIT"}, "on", None),
        (200, {"reason": "DISABLED"}, "off", None),
        (200, {"reason": "UNKNOWN"}, "unreadable", "outage"),
        (200, {"value": "false", "reason": "STATIC"}, "unreadable", "outage"),
        (200, {"value": False, "reason": "ERROR"}, "unreadable", "outage"),
        (400, {"errorCode": "PARSE_ERROR"}, "unreadable", "outage"),
        (429, {}, "unreadable", "outage"),
        (404, {}, "unreadable", "outage"),
        (404, {"errorCode": "FLAG_NOT_FOUND"}, "missing", "error"),
        (404, {"errorCode": "FLAG_NOT_FOUND", "errorDetails": "flag `team/a b` does not exist"}, "missing", "error"),
        (404, {"errorCode": "FLAG_NOT_FOUND", "errorDetails": "flag `team/a b` is disabled"}, "off", None),
    ],
)
async def test_only_an_evaluation_can_say_off(call, answers, status, answer, said, kind):
    answers["team/a b"] = status, answer
    state = await call("read_flags", **{"team/a b": True})
    assert (state.said("team/a b"), state.failure and state.failure.kind) == (said, kind)


async def test_a_token_can_go_in_a_header_and_is_never_repeated(call, answers, service):
    service.playbook["flags"]["header"] = "X-API-Key"
    assert (await call("read_flags", a=True)).said("a") == "missing"
    service.playbook["flags"]["header"] = "Key"
    failure = (await call("read_flags", a=True)).failure
    assert failure.error == "the flag service answered POST with 401\nunknown: [redacted]"


async def test_an_unset_token_is_named(call, answers, monkeypatch):
    monkeypatch.delenv("FLAGS_LOGIN")
    failure = (await call("read_flags", a=True)).failure
    assert (failure.kind, failure.headline.split(";")[0]) == ("outage", "the variable FLAGS_LOGIN is not set")


@pytest.fixture(scope="module")
def real_server():
    if not (COMPONENTS / "ofrep/installed").exists():
        pytest.fail("This test needs an OFREP server. Run .ci/install/ofrep")
    with socket.create_server(("127.0.0.1", 0)) as listener:  # requests queue here until the server is up
        command = [COMPONENTS / "ofrep/bin/python", Path(__file__).with_name("ofrep_server.py"), str(listener.fileno())]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                url = f"http://127.0.0.1:{listener.getsockname()[1]}"
                httpx.get(url, timeout=60)
                yield url
            finally:
                server.kill()


@pytest.mark.heavy
async def test_a_real_server_evaluates_for_the_context(call, service, real_server):
    service.playbook["flags"] = {"use": "ofrep", "url": f"{real_server}/ofrep/v1", "context": {"environment": "other"}}
    keys = ["checkout_v2", "disabled", "colour", "typo"]
    state = await call("read_flags", **dict.fromkeys(keys, True))
    assert list(map(state.said, keys)) == ["off", "off", "unreadable", "missing"]


@pytest.mark.heavy
async def test_the_example(example, real_server):
    assert (await example("ofrep", real_server))["live"]["flag checkout_v2"] == "on"
