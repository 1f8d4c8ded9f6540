"""A run whose workflow vanishes leaves its environment in doubt."""

import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest

from tests.support.team import eventually
from twiceshy_core.store.doubts import Doubts

pytestmark = pytest.mark.heavy


@pytest.fixture
async def holder(team, service):
    """A run that has migrated, and waits between two steps."""
    service.playbook["environments"]["other"] = service.playbook["environments"]["staging"]
    service.playbook |= {"steps": {"ready": {"until": ["test", "-f", "ready"]}}, "plan": ["migrate", "ready", "deploy"]}
    run_id = await team.submit(1)
    await eventually(lambda: team.report(run_id).run.doing == "waiting for ready")
    return run_id


async def terminate(team, service, run_id):
    await team.client.get_workflow_handle(run_id).terminate()
    (service.folder / "ready").touch()


async def test_each_ticket_asks_until_a_person_resumes_one(team, service, holder):
    await terminate(team, service, holder)
    for number in (2, 3):
        asking = (await team.run(number)).run
        assert (holder in asking.question.why, f"twiceshy resume T-{number}" in asking.question.why) == (True, True)
        assert "smoke test failed" in (await team.answer(asking.id, "resolve")).run.question.why
        await team.answer(asking.id, "abort")
    assert service.ledger == ["run migrate r1"]
    assert (await team.run(4, environment="other")).run.status == "deployed"
    assert (await team.answer((await team.run(5)).run.id, "resume")).run.status == "deployed"
    assert (await team.run(6)).run.status == "deployed"


@pytest.mark.exhaustive
async def test_a_fix_by_hand_that_passes_the_smoke_test_clears_the_doubt(team, service, holder):
    await terminate(team, service, holder)
    asking = (await team.run(2)).run.id
    service.put(deploy="r2")
    assert (await team.answer(asking, "resolve")).run.status == "resolved"
    assert Doubts(team.workspace.database).all() == []


async def test_the_doubt_outlasts_its_lease_and_a_run_that_was_closed_with_nobody_queued(team, service, holder):
    await team.client.get_workflow_handle("lease:shop/staging").terminate()
    await terminate(team, service, holder)
    await team.runs.recovery.reconcile(["twiceshy"], thorough=True)
    assert team.report(holder).run.status == "aborted"
    assert holder in (await team.run(2)).run.question.why


async def test_a_holder_whose_history_is_lost_leaves_a_doubt(team, service, holder):
    for lost in ("lease:shop/staging", holder):
        execution = WorkflowExecution(workflow_id=lost)
        request = DeleteWorkflowExecutionRequest(namespace=team.client.namespace, workflow_execution=execution)
        await team.client.workflow_service.delete_workflow_execution(request)
    assert holder in (await team.run(2)).run.question.why


@pytest.mark.exhaustive
async def test_a_run_that_vanishes_from_the_queue_leaves_none(team, service, holder):
    queued = await team.submit(2)
    await eventually(lambda: "its turn" in team.report(queued).run.doing)
    await terminate(team, service, queued)
    assert (await team.run(3)).run.status == "deployed"
