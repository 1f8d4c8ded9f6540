import json

import pytest

from tests.support.components import free_port
from tests.support.team import eventually


@pytest.mark.heavy
@pytest.mark.usefixtures("shared_temporal")
async def test_tickets_that_are_filed_meanwhile_start_once_and_in_order(twiceshy, service, team, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{free_port()}")
        for command, number, code in (("submit", 1, 0), ("run", 2, 3), ("submit", 1, 0)):
            submitted = await twiceshy(command, service.ticket(number), "--json")
            assert (submitted.code, "starts it by itself" in json.loads(submitted.out)["detail"]) == (code, True)
    workers = [await twiceshy.start("worker") for _ in range(2)]
    await eventually(lambda: team.workspace.runs.find("T-2").status == "deployed")
    assert service.ledger == [f"run {step} r{number}" for number in (1, 2) for step in ("migrate", "deploy")]
    assert [worker.returncode for worker in workers] == [None, None]


@pytest.mark.usefixtures("shared_temporal")
async def test_a_server_that_refuses_is_no_outage(twiceshy, service, team, monkeypatch):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "absent")
    assert ((await twiceshy("submit", service.ticket())).code, team.workspace.runs.latest(1)) == (1, [])


@pytest.mark.heavy
@pytest.mark.usefixtures("shared_temporal")
async def test_a_warning_from_the_sdk_spoils_neither_the_json_nor_the_messages(twiceshy, service, team):
    finish = service.hold("run-migrate")
    running = await twiceshy.start("run", service.ticket(), "--json")
    await eventually(lambda: "run migrate r1" in service.ledger)
    await team.client.get_workflow_handle(team.workspace.runs.find("T-1").id).terminate()
    finish()
    out, err = await running.communicate()
    assert json.loads(out)["ticket"] == "T-1"
    assert b"WARN" not in err
