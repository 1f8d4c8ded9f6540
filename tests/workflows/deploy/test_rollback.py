import asyncio

import pytest
from aiohttp import web
from temporalio.worker import Replayer

from activities.leases import Queue
from tests.support.team import eventually
from tests.support.temporal import STRICT
from twiceshy_core.model import InputError
from twiceshy_core.runs.renames import Name
from workflows.deploy.workflow import DeployWorkflow
from workflows.lease import LeaseWorkflow

STAGING = Name("shop", "staging")


async def roll_back(team, place=STAGING, **asked):
    run, _ = await team.services.roll_back(place, "oncall", **asked)
    return run.id


def deploys(service):
    return [line.removeprefix("run deploy ") for line in service.ledger if line.startswith("run deploy")]


async def test_it_takes_over_from_a_failed_run_goes_ahead_of_the_queue_and_leaves_the_schema(team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "error: no", unless='[ "$value" != r3 ]')
    for number in (1, 2):
        await team.run(number)
    failed = (await team.run(3)).run.id
    queued = (await team.run(4)).run.id
    lock = team.services.environments.lock(*STAGING, "oncall", "an outage").after
    [rollback] = set(await asyncio.gather(roll_back(team), roll_back(team)))

    report = await team.follow(rollback)
    assert (report.run.status, service["deploy"], service["migrate"]) == ("deployed", "r1", "r2")
    assert "it reads r2, and read r1 when r1 passed" in report.run.rollback.warning
    taken = team.report(failed)
    assert (taken.run.status, taken.decisions[0].by) == ("aborted", "oncall")
    assert report.run.ticket.id in taken.decisions[0].note
    await eventually(lambda: team.report(queued).run.hold)
    await team.unlock(lock)
    assert (await team.follow(queued)).run.status == "deployed"
    assert (deploys(service), team.services.status.one(STAGING).revision) == (["r1", "r2", "r1", "r4"], "r4")

    service.put(deploy="r9")
    [status] = await team.services.check_status()
    assert status.check.drift == ("deploy reads 'r9', but the record has 'r4'",)


async def test_a_hotfix_waits_for_an_unsafe_run_but_ahead_of_the_queue(team, service):
    service.playbook["migrate"]["stop_on"] = ["half done"]
    service.fail("run-migrate", "half done", unless='[ "$value" != r1 ]')
    unsafe = (await team.run(1)).run.id
    queued = await team.submit(2)
    with pytest.raises(InputError, match="not as a hotfix"):
        await team.submit(2, hotfix=True)
    hotfix = await team.submit(3, hotfix=True)
    await eventually(lambda: "T-1 keeps it, because its state is unsafe" in team.report(hotfix).run.doing)
    await team.client.get_workflow_handle(unsafe).signal("wanted", team.report(hotfix).run)  # as if it had just failed
    assert (await team.decide(unsafe, "approve")).refusal == "no plan is waiting for approval"
    await team.answer(unsafe, "abort", keep=True)
    await team.runs.follow([hotfix, queued], lambda reports: None)
    assert deploys(service) == ["r3", "r2"]


@pytest.mark.heavy
async def test_a_promotion_that_waits_steps_aside_and_cannot_act_until_it_has_the_lease_again(team, service):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "staging"}
    production = Name("shop", "production")
    for number in (1, 2):
        await team.run(number)
        waiting = (await team.run(number, environment="production")).run.id
        if number == 1:
            await team.answer(waiting, "approve")
    with pytest.raises(InputError, match="r0 has not passed in staging"):
        await roll_back(team, production, to="r0")

    finish = service.hold("run-deploy")
    rollback = await roll_back(team, production, to="r1")
    await eventually(lambda: len(deploys(service)) == 4)
    await team.client.get_workflow_handle(waiting).signal("lease_granted", Queue(runs=(waiting,)))  # a late copy
    await team.decide(waiting, "approve")
    await eventually(lambda: "waiting for its turn" in team.report(waiting).run.doing)
    finish()
    assert (await team.follow(rollback)).run.questions == ()
    assert (await team.follow(waiting)).run.status == "needs_human"  # what it would replace has changed
    assert (await team.answer(waiting, "approve")).run.status == "deployed"
    assert deploys(service)[3:] == ["r1", "r2"]


@pytest.mark.heavy
async def test_a_rollback_that_fails_is_undone_teaches_nothing_and_gets_one_trial(team, service):
    for number in (1, 2):
        await team.run(number)
    service.fail("run-deploy", "connection reset by peer")
    report = await team.follow(await roll_back(team))
    assert report.run.question.why == "deploy failed. A rollback gets no second trial."
    assert (service["deploy"], team.lessons()) == ("r2", [])
    service.hook("run-deploy")
    assert (await team.answer(report.run.id, "resume")).run.status == "deployed"


@pytest.mark.heavy
async def test_it_goes_back_from_a_release_that_is_too_broken_to_say_what_it_is(team, service):
    for number in (1, 2):
        await team.run(number)
    service.fail("read-deploy", "connection refused", unless="grep -q r1 state/deploy")
    healthy = service.health
    service.health = lambda revision: healthy(revision) if revision == "r1" else web.Response(status=403)
    report = await team.follow(await roll_back(team))
    assert (report.run.status, report.run.questions, service["deploy"]) == ("deployed", (), "r1")


@pytest.mark.exhaustive
async def test_a_hotfix_takes_over_during_a_backoff_from_a_worker_that_was_restarted_and_all_of_it_replays(
    team, service
):
    service.config["trials"]["backoff"]["first"] = "5m"
    service.fail("run-deploy", "connection reset by peer", unless='[ "$value" != r1 ]')
    failing = await team.submit(1)
    await eventually(lambda: "backing off" in team.report(failing).run.doing)
    queued = await team.submit(2)
    await team.stop_worker()
    hotfix = await team.submit(3, hotfix=True, worker=False)
    await team.start_worker()
    reports = await team.runs.follow([failing, hotfix, queued], lambda reports: None)
    assert [report.run.status for report in reports] == ["aborted", "deployed", "deployed"]
    assert deploys(service) == ["r1", "r3", "r2"]
    replayer = Replayer(
        workflows=[DeployWorkflow, LeaseWorkflow], data_converter=team.client.data_converter, workflow_runner=STRICT
    )
    for each in (failing, hotfix, queued, "lease:shop/staging"):
        await replayer.replay_workflow(await team.history(each))


@pytest.mark.exhaustive
@pytest.mark.timeout(300)
@pytest.mark.parametrize("has_failed", [True, False], ids=["aborted", "stepping aside"])
async def test_the_worker_can_be_killed_at_each_stage_of_a_handover(
    shared_temporal, twiceshy, team, service, has_failed
):
    service.config["trials"]["max"] = 1
    service.hook("run-deploy", "mkdir busy || touch overlapped; sleep 1; rmdir busy")
    worker = await twiceshy.start("worker")
    for number in (1, 2):
        await team.run(number, worker=False)
    lock = None if has_failed else team.services.environments.lock(*STAGING, "oncall", "an outage").after
    if has_failed:
        service.fail("run-migrate", "error: no", unless='[ "$value" != r3 ]')
    holder = (await team.run(3, worker=False)).run.id
    queued = await team.submit(4, worker=False)
    rollback = await roll_back(team)
    run = team.workspace.runs.get
    for stage in (
        lambda: run(holder).stepped_aside or team.report(holder).decisions,
        lambda: run(holder).status == "aborted" or run(rollback).has_lease,
        lambda: len(deploys(service)) > 2 or (service.folder / "busy").exists(),
    ):
        await eventually(stage, 90)
        worker.kill()
        await worker.wait()
        worker = await twiceshy.start("worker")
    if lock:
        await team.unlock(lock)
    await eventually(lambda: run(queued).status == "deployed", 120)
    assert deploys(service)[2:] == (["r1", "r4"] if has_failed else ["r1", "r3", "r4"])
    assert not (service.folder / "overlapped").exists()
