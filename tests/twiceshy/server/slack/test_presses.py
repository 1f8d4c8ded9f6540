import asyncio
import hmac
import json
import os
import time
from contextlib import suppress
from urllib.parse import urlencode

import httpx
import pytest
from fastapi import FastAPI

from tests.support.components import free_port
from tests.support.service import step
from tests.support.team import eventually
from twiceshy.server.slack import listen, router

STRAY = {"type": "block_actions", "user": {"id": "U0ONCALL"}, "actions": [{"action_id": "of_another_tool"}]}


def signed(payload, *, age=0, secret=None):
    body = urlencode({"payload": json.dumps(payload)})
    at = str(int(time.time()) - age)
    key = (secret or os.environ["SLACK_SIGNING_SECRET"]).encode()
    signature = "v0=" + hmac.new(key, f"v0:{at}:{body}".encode(), "sha256").hexdigest()
    headers = {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": signature}
    return {"content": body, "headers": headers | {"Content-Type": "application/x-www-form-urlencoded"}}


def web(team):
    app = FastAPI()
    app.include_router(router(team.services))
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test")


async def shown(slack, label):
    return await eventually(lambda: slack.buttons().get(label))


def decided(team, run_id):
    return [(decision.verb, decision.by, decision.refusal) for decision in team.report(run_id).decisions]


@pytest.fixture
async def listening(team):
    tasks = []
    yield lambda: tasks.append(asyncio.create_task(listen(team.services)))
    for task in tasks:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def test_only_an_editors_signed_press_of_a_current_button_decides_and_only_once(slack, team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "error: no")
    run_id = (await team.run()).run.id
    first = slack.buttons()
    async with web(team) as http:

        async def press(button, member="U0ONCALL", **signing):
            return (await http.post("/webhooks/slack", **signed(slack.press(button, member), **signing))).status_code

        assert [await press(first["Abort"], **fault) for fault in ({"secret": "wrong"}, {"age": 400})] == [401, 401]
        assert [await press(first["Abort"], member) for member in ("U0AUDITOR", "U0STRANGER")] == [200, 200]
        assert await asyncio.gather(press(first["Resume"]), press(first["Resume"])) == [200, 200]
        assert (await team.follow(run_id)).run.question.id == "q2"
        await press(first["Abort"])
        assert decided(team, run_id) == [("resume", "oncall", None)]
        await press(slack.buttons()["Abort"])

    assert (await team.follow(run_id)).run.status == "aborted"
    stale = "changed nothing: the run has had a decision since that button was shown (resume from oncall)."
    assert [(each["user"], each["text"]) for each in slack.ephemerals[:2]] == [
        ("U0AUDITOR", "Abort changed nothing: auditor is a viewer, and only editors and owners decide."),
        (
            "U0STRANGER",
            "Abort changed nothing: you are not among the config's `users`. Your entry needs `slack: U0STRANGER`.",
        ),
    ]
    assert sorted(each["text"] for each in slack.ephemerals[2:]) == [
        f"Abort {stale}",
        f"Abort was accepted for {run_id}.",
        f"Resume {stale}",
        f"Resume was accepted for {run_id}.",
    ]
    assert (slack.buttons(), slack.refusals, "response_url" in slack.calls) == ({}, [], False)


async def test_over_socket_mode_a_press_is_acknowledged_before_any_worker_takes_it(slack, team, service, listening):
    service.playbook |= {"steps": {"reindex": step("reindex", approval=True)}, "plan": ["reindex", "migrate", "deploy"]}
    slack.socket_mishaps = ["invalid_auth"]
    listening()
    run_id = (await team.run()).run.id
    approve = slack.buttons()["Approve"]
    assert "reindex → migrate → deploy" in approve["confirm"]["text"]["text"]
    await team.stop_worker()
    await eventually(lambda: slack.sockets)
    envelopes = [await slack.deliver(payload) for payload in (STRAY, slack.press(approve, "U0ONCALL"))]
    await eventually(lambda: slack.acknowledged == envelopes)
    assert slack.ephemerals == []

    await team.start_worker()
    assert (await eventually(lambda: slack.ephemerals))[0]["text"] == f"Approve was accepted for {run_id}."
    assert (await team.follow(run_id)).run.status == "deployed"
    assert decided(team, run_id) == [("approve", "oncall", None)]


@pytest.mark.heavy
async def test_socket_mode_outlasts_an_expired_address_a_drop_and_a_refresh(slack, listening):
    slack.socket_mishaps = ["expired"]
    listening()
    for mishap in (lambda socket: socket.close(), lambda socket: socket.send_json({"type": "disconnect"})):
        [old] = await eventually(lambda: slack.sockets)
        await mishap(old)
        await eventually(lambda old=old: slack.sockets and old not in slack.sockets)
    envelope = await slack.deliver(STRAY)
    await eventually(lambda: slack.acknowledged == [envelope])


async def test_what_is_not_a_press_of_ours_changes_nothing(slack, team):
    unknown = {"type": "button", "action_id": "abort", "text": {}, "value": '{"run":"x","question":null,"decisions":0}'}
    press = STRAY | {"channel": {"id": "C0DEPLOYS"}, "actions": [unknown]}
    async with web(team) as http:
        for payload in (STRAY, [], "text", press | {"actions": []}, press | {"actions": [unknown | {"value": "{"}]}):
            assert (await http.post("/webhooks/slack", **signed(payload))).status_code == 200
        assert (await http.post("/webhooks/slack", content=b"\xff")).status_code == 401
        assert slack.calls == []
        await http.post("/webhooks/slack", **signed(press))
    assert slack.ephemerals[0]["text"].startswith("Abort changed nothing: unknown ticket")


async def test_a_missing_secret_is_named_and_lets_nothing_in(slack, team, monkeypatch):
    monkeypatch.setenv("SLACK_SIGNING_SECRET", " ")
    monkeypatch.delenv("SLACK_APP_TOKEN")
    await listen(team.services)
    async with web(team) as http:
        assert (await http.post("/webhooks/slack", **signed(STRAY))).is_client_error
    assert [problem for problem in team.workspace.config.secret_problems() if "buttons" in problem] == [
        f"Slack's buttons will not work, because {name} is not set."
        for name in ("SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET")
    ]


@pytest.mark.heavy
async def test_serve_takes_over_a_running_run_by_socket_and_resumes_it_by_http(
    slack, team, service, twiceshy, shared_temporal
):
    release = service.hold("run-migrate")
    port = free_port()
    run_id = await team.submit(worker=False)
    server = await twiceshy.start("serve", "--port", port)
    await eventually(lambda: slack.sockets and service.ledger, 90)
    await slack.deliver(slack.press(await shown(slack, "Take over"), "U0ONCALL"))
    await eventually(lambda: slack.ephemerals)
    release()
    resume = slack.press(await shown(slack, "Resume"), "U0ONCALL")
    async with httpx.AsyncClient() as http:
        assert (await http.post(f"http://127.0.0.1:{port}/webhooks/slack", **signed(resume))).status_code == 200
    await eventually(lambda: slack.roots[0]["text"].endswith("deployed"))
    assert decided(team, run_id) == [("takeover", "oncall", None), ("resume", "oncall", None)]
    server.terminate()
    _, errors = await server.communicate()
    assert (server.returncode, b"Traceback" in errors) == (0, False), errors.decode()


async def test_a_press_rolls_back_once_and_only_from_the_revision_that_is_live(slack, team, service):
    presses = []
    for number in (1, 2):
        await team.run(number)
        presses.append(signed(slack.press(await shown(slack, "Roll back"), "U0ONCALL")))
    async with web(team) as http:

        async def told(press):
            count = len(slack.ephemerals)
            await http.post("/webhooks/slack", **press)
            return (await eventually(lambda: slack.ephemerals[count:]))[0]["text"]

        assert "T-2 has deployed r2" in await told(presses[0])
        assert "The schema is newer than the code" in await told(presses[1])
        report = await team.follow(team.workspace.runs.latest(1)[0].id)
        assert "changed nothing" in await told(presses[1])
    assert (report.run.requester, service.ledger[4:], slack.refusals) == ("oncall", ["run deploy r1"], [])
