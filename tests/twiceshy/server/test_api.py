import asyncio
import json
import socket

import pytest

from tests.support.past import Past
from twiceshy.server.app import serve
from twiceshy_core.model import InputError

TICKET = {"id": "shop#1", "playbook": "Shop", "environment": "staging", "revision": "r1"}


def bearer(name):
    return {"Authorization": f"Bearer {name}-token-for-the-tests"}


@pytest.fixture(autouse=True)
def users(service, monkeypatch):
    roles = {"oncall": "editor", "auditor": "viewer", "unset": "owner", "twin": "owner", "other": "viewer"}
    service.config["users"] = {name: {"role": role, "token_env": f"OF_{name}"} for name, role in roles.items()}
    for name, owner in {"oncall": "oncall", "auditor": "auditor", "twin": "twin", "other": "twin"}.items():
        monkeypatch.setenv(f"OF_{name}", f"{owner}-token-for-the-tests")


async def test_an_editor_submits_and_decides_and_a_viewer_only_reads(team, service, served):
    service.playbook |= {"steps": {"reindex": {"run": ["true"], "approval": True}}, "plan": ["reindex", "deploy"]}
    web = await served()
    oncall = bearer("oncall")
    auditor = bearer("auditor")
    await team.start_worker()
    assert (await web.post("/api/runs", json=TICKET, headers=auditor)).status_code == 403
    first, second = [await web.post("/api/runs", json=TICKET, headers=oncall) for _ in range(2)]
    run_id = first.json()["workflow_id"]
    assert (first.status_code, second.json()["workflow_id"]) == (202, run_id)
    assert (await team.follow(run_id)).run.requester == "oncall"

    [listed] = (await web.get("/api/runs", headers=auditor)).json()
    assert (listed["reason"], listed["proposed"]["plan"]) == ("approval", ["reindex", "deploy"])
    for name in ("shop%231", run_id.replace("#", "%23")):
        assert (await web.get(f"/api/runs/{name}", headers=auditor)).json() == listed

    async def approve(who, **more):
        return await web.post("/api/runs/shop%231/decisions", json={"verb": "approve", **more}, headers=who)

    assert (await approve(auditor)).status_code == 403
    assert (await approve(oncall, by="someone")).status_code == 422
    stale = await approve(oncall, question="q0")
    assert (stale.status_code, stale.json()["accepted"], service.ledger) == (409, False, [])
    assert (await approve(oncall, question=listed["question"], note="go")).json()["accepted"]
    report = await team.follow(run_id)
    assert (report.run.status, report.decisions[-1].by) == ("deployed", "oncall")
    assert (await approve(oncall)).json()["refusal"] == "the run has ended"


async def test_bad_requests_are_refused_with_their_cause(team, served, caplog):
    web = await served()
    oncall = bearer("oncall")
    for headers in ({}, {"Authorization": "Bearer"}, bearer("unset"), bearer("twin")):
        assert (await web.get("/api/runs", headers=headers)).status_code == 401
    assert "OF_unset is not set" in caplog.text
    assert "OF_twin holds another user's token" in caplog.text
    for body, cause in {
        "{": "not JSON",
        "[]": "pairs",
        "[" * 50_000: "nested deeper",
        json.dumps(TICKET | {"revision": "--all"}): "revision: '--all' is not allowed",
        json.dumps(TICKET | {"environment": "stagin"}): "did you mean 'staging'",
        json.dumps(TICKET | {"\ud800": "x"}): "unknown field",
    }.items():
        refused = await web.post("/api/runs", content=body, headers=oncall)
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True), refused.text
    assert (await web.post("/api/runs", content=" " * 1_000_001, headers=oncall)).status_code == 413
    assert (await web.get("/api/runs/T-9", headers=oncall)).status_code == 404
    assert team.workspace.runs.latest(1) == []

    typed = await web.post("/api/runs", content=json.dumps(TICKET).replace('"r1"', "1.10"), headers=oncall)
    assert typed.json()["revision"] == "1.10"
    described = (await web.get("/openapi.json")).json()["paths"]["/api/runs"]["post"]
    assert "revision" in described["requestBody"]["content"]["application/json"]["schema"]["required"]
    assert described["security"]

    statuses = [(await web.get("/api/runs")).status_code for _ in range(60)]
    assert (statuses[0], statuses[-1]) == (401, 429)
    assert (await web.get("/api/runs", headers=oncall)).status_code == 200


async def test_stopping_finishes_a_request_in_flight(served):
    web = await served()
    body = json.dumps(TICKET).encode()

    async def slowly():
        yield body[:10]
        await web.get("/healthz")  # by its answer, the server has the first part
        served.task.cancel()
        await asyncio.sleep(0.3)
        yield body[10:]

    assert (await web.post("/api/runs", content=slowly(), headers=bearer("oncall"))).status_code == 202


async def test_a_port_in_use_is_one_line(team):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=r"^Cannot .* in use\. .*$"):
        await serve(team.services, "127.0.0.1", taken.getsockname()[1])


async def test_an_id_that_fits_two_open_runs_is_a_404_that_names_both(team, served):
    past = Past(team.workspace.database)
    runs = [past.run("T-1", "no_fix", status="needs_human", revision=each) for each in ("r1", "r2")]
    web = await served()
    web.headers.update(bearer("oncall"))
    for answer in (
        await web.get("/api/runs/T-1"),
        await web.post("/api/runs/T-1/decisions", json={"verb": "abort"}),
        await web.post("/api/runs/T-1/incident"),
    ):
        assert (answer.status_code, [run.id in answer.text for run in runs]) == (404, [True, True])
