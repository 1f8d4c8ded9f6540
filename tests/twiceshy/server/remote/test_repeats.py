"""A connection that drops, or a server that stops, loses nothing and does nothing twice."""

import asyncio
import json

import pytest

from tests.support.components import free_port
from tests.support.team import eventually

TICKET = {"id": "T-1", "playbook": "shop", "environment": "staging", "revision": "r1"}


def sent_by(user, key):
    return {"Authorization": f"Bearer {user}-token-for-the-tests", "Idempotency-Key": key}


@pytest.fixture
async def dropping(cli, remote):
    """Aims `cli` at a proxy that passes each request on, and drops the first answer to each kind of them."""
    seen = []

    async def start():
        web = await remote()

        async def relay(reader, writer):
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(head.lower().partition(b"content-length:")[2].partition(b"\r")[0] or 0)
            answers, onward = await asyncio.open_connection("127.0.0.1", web.base_url.port)
            onward.write(head + await reader.readexactly(length))
            answer = await answers.read()
            seen.append(head.partition(b" HTTP")[0].partition(b"?")[0].decode())
            writer.write(answer if seen.count(seen[-1]) > 1 else answer[:-1])
            writer.close()
            onward.close()

        start.proxy = await asyncio.start_server(relay, "127.0.0.1")
        cli.aim(f"http://127.0.0.1:{start.proxy.sockets[0].getsockname()[1]}")
        return seen

    yield start
    start.proxy.close()


@pytest.mark.heavy
async def test_an_answer_that_is_lost_is_asked_for_again(cli, dropping, team, service):
    service.playbook |= {"steps": {"reindex": {"run": ["true"], "approval": True}}, "plan": ["reindex", "deploy"]}
    seen = await dropping()
    waiting = await cli("deploy", "shop", "staging", "r1", "--id", "T-1", "--again")
    assert (waiting.code, "Trying again" in waiting.err) == (3, True)
    assert (await cli("approve", "T-1")).code == 0
    assert (await cli("lessons", "add", "shop", "Mind the gap")).code == 0
    [run] = team.workspace.runs.latest(9)
    assert (seen.count("POST /api/tickets"), seen.count("POST /api/lessons")) == (2, 2)
    assert (len((await team.follow(run.id)).decisions), len(team.lessons())) == (1, 1)


async def test_a_request_that_a_server_left_unanswered_is_not_done_twice(remote, team, service, monkeypatch):
    service.playbook |= {"steps": {"reindex": {"run": ["true"], "approval": True}}, "plan": ["reindex", "deploy"]}
    web = await remote()
    monkeypatch.setattr(team.services.requests, "answer", lambda *_: None)  # as if it had stopped just before

    async def post(path, body, user="ci", key="one"):
        return await web.post(f"/api/{path}", json=body, headers=sent_by(user, path + key))

    run_id = (await post("runs?again=true", TICKET)).json()["workflow_id"]
    await team.follow(run_id)
    assert (await post("runs/T-1/decisions", {"verb": "abort"})).json()["accepted"]
    assert (await team.follow(run_id)).run.status == "aborted"
    assert (await post("runs/T-1/decisions", {"verb": "abort"})).json()["accepted"]
    assert (await post("runs?again=true", TICKET)).json()["workflow_id"] == run_id
    assert len(team.report(run_id).decisions) == 1

    lesson = {"playbook": "shop", "text": "Mind the gap"}
    assert [(await post("lessons", lesson)).status_code for _ in range(2)] == [200, 409]
    assert "another request" in (await post("lessons", lesson | {"text": "Other"})).json()["detail"]
    assert (await post("lessons", lesson | {"text": "Other"}, user="oncall")).status_code == 200
    assert [(await post("lessons", lesson | {"rule": "?"}, key="two")).status_code for _ in range(2)] == [422, 422]


@pytest.mark.heavy
async def test_deploy_outlasts_a_killed_server(cli, twiceshy, service, shared_temporal):
    port = free_port()
    release = service.hold("deploy")

    async def serve():
        server = await twiceshy.start("serve", "--port", port)
        while b"Listening" not in (line := await server.stderr.readline()):
            assert line
        return server

    server = await serve()
    cli.aim(f"http://127.0.0.1:{port}")
    deploying = asyncio.create_task(cli("deploy", "shop", "staging", "r1", "--json"))
    await eventually(lambda: "run deploy r1" in service.ledger)
    server.kill()
    await server.wait()
    await serve()
    release()
    done = await deploying
    assert (done.code, json.loads(done.out)["status"]) == (0, "deployed")
    assert service.ledger == ["run migrate r1", "run deploy r1"]
