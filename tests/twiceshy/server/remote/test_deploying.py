import json

from tests.support.team import eventually


async def test_a_run_is_filed_approved_and_read_as_the_tokens_users(cli, remote, team, service, monkeypatch):
    service.playbook |= {"steps": {"reindex": {"run": ["true"], "approval": True}}, "plan": ["reindex", "deploy"]}
    await remote()
    monkeypatch.setenv("TWICESHY_USER", "boss")
    ticket = service.ticket(1)

    refused = await cli("run", ticket, user="auditor")
    assert (refused.code, refused.err) == (1, "auditor is a viewer, and may change nothing\n")
    waiting = await cli("run", ticket, "--json")
    run = json.loads(waiting.out)
    assert (waiting.code, run["reason"], run["requester"]) == (3, "approval", "ci")
    assert (await cli("approve", run["ticket"], "--note", "go", user="oncall")).code == 0
    assert (await cli("run", ticket)).code == 0
    assert "approve from oncall: go" in (await cli("show", run["workflow_id"], user="auditor")).out

    assert (await cli("lock", "shop", "staging", "--note", "audit")).code == 0
    assert (await cli("lock", "shop", "staging", "--note", "mine", user="oncall")).code == 1
    assert "is locked by ci" in (await cli("list")).out
    assert json.loads((await cli("run", service.ticket(2), "--json")).out)["lock"]["why"] == "audit"
    assert (await cli("unlock", "shop", "staging")).code == 0
    await eventually(lambda: team.runs.find("T-2").question)
