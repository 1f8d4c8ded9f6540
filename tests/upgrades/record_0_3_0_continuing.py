"""Records runs of 0.3.0 that continued as new. It runs only when copied into a checkout of 0.3.0."""

from tests.workflows.test_continuing import continued, temporal_address  # noqa: F401

from tests.support.service import step
from tests.upgrades.record import keep  # noqa: F401


async def test_continuing(keep, team, service):  # noqa: F811
    service.playbook["steps"] = {"pause": step("pause", temporary=True)}
    service.playbook["plan"] = ["pause", "migrate", "flags", "deploy"]
    service.playbook["deploy"]["stop_on"] = ["half done"]
    service.fail("run-deploy", "half done")
    undone = (await team.run(1, flags={"invoices_v2": True})).run.id
    await continued(team, undone)
    assert (await team.answer(undone, "abort")).run.status == "aborted"


async def test_continuing_at_an_approval(keep, team, service):  # noqa: F811
    service.playbook["migrate"]["approval"] = True
    run_id = (await team.run()).run.id
    await continued(team, run_id)
    await team.answer(run_id, "resume")
    await continued(team, run_id)
    assert (await team.answer(run_id, "approve")).run.status == "deployed"
