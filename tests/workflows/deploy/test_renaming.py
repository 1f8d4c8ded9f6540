"""Nothing gets past unfinished work, or a lock, by a change of name."""

import pytest

from tests.support.service import step
from tests.support.team import Team, eventually
from twiceshy_core.model import InputError

pytestmark = pytest.mark.heavy


def environment(service):
    environments = service.playbook["environments"]
    environments["stage"] = environments.pop("staging")
    return {"environment": "stage"}


def playbook(service):
    service.config["playbooks"] = {"store": service.playbook}
    return {"playbook": "store"}


def both(service):
    return environment(service) | playbook(service)


def lock(service):
    service.playbook["environments"]["staging"] = service.playbook["environments"]["staging"] | {"lock": "db"}
    return {}


@pytest.fixture(autouse=True)
def two_environments(service):
    service.config["trials"]["max"] = 1
    service.playbook["environments"]["other"] = service.playbook["environments"]["staging"]
    service.fail("run-migrate", "no", unless='[ "$value" != r1 ]')


@pytest.mark.parametrize("rename", [environment, playbook, both, lock])
async def test_a_ticket_under_the_new_name_waits_for_the_run_under_the_old(team, service, engine, rename):
    first = (await team.run(1)).run.id
    names = rename(service)
    later = Team(service, engine)
    second = await later.follow(await later.submit(2, worker=False, **names))
    assert (second.run.status, later.runs.blocker(second.run).id) == ("queued", first)
    elsewhere = await later.submit(3, worker=False, **names | {"environment": "other"})
    assert (await later.follow(elsewhere)).run.status == "deployed"
    await team.answer(first, "abort")
    assert (await later.follow(second.run.id)).run.status == "deployed"
    assert later.report(await later.submit(4, worker=False, **names)).run.lock != "shop/staging"


@pytest.mark.exhaustive
async def test_a_ticket_that_may_overlap_with_two_open_runs_is_refused(team, service, engine):
    runs = [(await team.run(1, environment=name)).run.id for name in ("staging", "other")]
    service.playbook["environments"] = {"merged": service.playbook["environments"]["staging"]}
    with pytest.raises(InputError, match="twiceshy abort") as refusal:
        await Team(service, engine).submit(2, worker=False, environment="merged")
    assert all(run_id in str(refusal.value) for run_id in runs)


@pytest.mark.exhaustive
async def test_a_doubt_follows_the_environment_to_its_new_name(team, service, engine):
    first = (await team.run(1)).run.id
    await team.client.get_workflow_handle(first).terminate()
    assert not await team.runs.recovery.is_alive(first)
    names = both(service)
    second = await Team(service, engine).submit(2, worker=False, **names)
    assert first in (await team.follow(second)).run.question.why


@pytest.mark.usefixtures("shared_temporal")
async def test_a_lock_holds_under_the_new_name_until_it_is_lifted_by_the_old(team, service, twiceshy):
    await twiceshy("lock", "shop", "staging", "--note", "audit")
    names = environment(service)
    held = (await team.run(2, **names)).run
    assert ("twiceshy unlock shop staging" in held.doing, service.ledger) == (True, [])
    assert (await team.run(3, environment="other")).run.status == "deployed"
    refused = await twiceshy("unlock", "shop", "stage")
    assert (refused.code, "twiceshy unlock shop staging" in refused.out) == (1, True)
    assert (await twiceshy("unlock", "shop", "staging")).code == 0
    await eventually(lambda: team.report(held.id).run.status == "deployed")


async def test_a_half_applied_step_does_not_run_again_under_a_new_name(team, service):
    fill = step("fill", stop_on=["partly done"])
    service.playbook |= {"steps": {"fill": fill}, "plan": ["fill", "deploy"]}
    service.fail("run-fill", "partly done", unless="[ -f mended ]")
    run_id = (await team.run()).run.id
    ran = service.ledger
    service.playbook |= {"steps": {"backfill": fill}, "plan": ["backfill", "deploy"]}
    service.save()
    for _ in range(2):
        assert "has not undone fill" in (await team.answer(run_id, "resume")).run.question.why
    assert service.ledger == ran

    service.playbook |= {"steps": {}, "plan": ["deploy"]}  # dropping it is no rename
    service.save()
    assert (await team.answer(run_id, "resume")).run.status == "deployed"
    assert service.ledger == [*ran, "run deploy r1"]
