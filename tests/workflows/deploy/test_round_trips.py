"""Reading at the end of the activity before saves round trips, and must cost nothing else."""

import asyncio
import json
import os
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from temporalio.common import RetryPolicy

from activities.brain.rules import RulesActivities
from activities.checks import read_ahead
from activities.leases import Leases, Queue
from tests.support.team import eventually
from workflows import policies

pytestmark = pytest.mark.heavy


async def activities(team, report):
    events = (await team.history(report.run.id)).events
    return [name for event in events if (name := event.activity_task_scheduled_event_attributes.activity_type.name)]


async def test_a_passing_ticket_takes_six_activities_and_still_says_what_is_live(team, service):
    service.flags["theirs"] = True
    report = await team.run(flags={"theirs": True})
    expected = ["fetch_context", "read_flags", "check_health", "migrate", "deploy", "smoke_test"]
    assert await activities(team, report) == expected
    assert report.run.live == {"migrate": "r1", "deploy": "r1", "flag theirs": "on"}


async def test_an_undo_aims_at_what_the_step_before_left(team, service):
    service.config["trials"]["max"] = 1
    service.hook("run-migrate", "echo r0b > state/deploy")
    service.fail("run-deploy", "no", unless="{ echo half > state/deploy; false; }")
    await team.run()
    assert "undo deploy r0b" in service.ledger


async def test_what_could_not_be_read_in_passing_is_read_again(team, service):
    service.playbook["deploy"]["current"] = ["sh", "-c", "! rm blind 2>/dev/null && cat state/deploy"]
    service.hook("run-migrate", "touch blind")
    report = await team.run()
    assert report.run.status == "deployed"
    assert (await activities(team, report))[2:5] == ["migrate", "read_current", "deploy"]


async def test_killing_the_supervisors_parent_loses_no_command(team, service):
    finish = service.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    (record,) = team.workspace.home.glob("commands/*/*migrate.json")
    supervisor = json.loads(record.read_text())["pid"]
    os.kill(int(Path(f"/proc/{supervisor}/stat").read_text().split()[3]), signal.SIGKILL)
    finish()
    assert (await team.follow(run_id)).run.status == "deployed"
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_a_command_that_outlived_its_supervisor_is_not_taken_for_a_persons_change(team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-deploy", "no")
    finish = service.hold("run-migrate")
    before = service["migrate"]
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    (record,) = team.workspace.home.glob("commands/*/*migrate.json")
    os.kill(json.loads(record.read_text())["pid"], signal.SIGKILL)
    finish()
    assert (await team.follow(run_id)).run.question.reason == "unsafe_state"
    await team.answer(run_id, "resume")
    assert service["migrate"] == before


async def test_a_supervisor_is_used_again_unless_it_has_been_killed(team, service):
    def supervisors():
        return {json.loads(each.read_text())["pid"] for each in team.workspace.home.glob("commands/*/*.json")}

    await team.follow(await team.submit())
    (first,) = supervisors()
    os.kill(first, signal.SIGKILL)
    assert (await team.follow(await team.submit(id="T-2", revision="r2"))).run.status == "deployed"
    assert service.ledger == ["run migrate r1", "run deploy r1", "run migrate r2", "run deploy r2"]
    assert len(supervisors()) == 2


async def test_what_was_read_before_a_workers_restart_is_read_again(team, service, monkeypatch):
    monkeypatch.setattr(read_ahead, "_FRESH", timedelta(seconds=0.5))
    service.config["trials"]["max"] = 1
    service.fail("run-deploy", "no", unless="{ echo half > state/deploy; false; }")
    finish = service.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    draining = asyncio.create_task(team.stop_worker())
    await asyncio.sleep(0.5)
    finish()
    await draining
    service.put(deploy="hotfix")
    await asyncio.sleep(0.5)
    await team.start_worker()
    await team.follow(run_id)
    assert service["deploy"] == "hotfix"


async def test_a_plan_that_cannot_be_made_goes_to_a_person(team, monkeypatch):
    monkeypatch.setattr(RulesActivities, "propose", lambda *_: 1 / 0)
    monkeypatch.setitem(policies.LOCAL, "retry_policy", RetryPolicy(maximum_attempts=1))
    question = (await team.run()).run.question
    assert question.reason == "unsafe_state"
    assert "could not complete plan" in question.why


async def test_a_run_that_took_the_lease_and_never_heard_so_is_granted_it(team, monkeypatch):
    start = Leases._start

    async def lose_the_answer(self, run, queue, joining=None):
        await start(self, run, queue, joining)
        if not joining:
            raise ConnectionResetError

    monkeypatch.setattr(Leases, "_start", lose_the_answer)
    assert (await team.run()).run.status == "deployed"


@pytest.mark.parametrize("is_granted", [False, True])
async def test_a_revision_that_was_replaced_before_a_worker_came_is_not_deployed(team, service, is_granted):
    ids = [await team.submit(1, worker=False), await team.submit(1, revision="r5", worker=False)]
    if is_granted:
        await Leases(team.client, team.workspace).grant_lease(Queue(runs=(ids[0],)))
    await team.start_worker()
    reports = await team.runs.follow(ids, lambda reports: None)
    assert [report.run.status for report in reports] == ["superseded", "deployed"]
    assert service.ledger == ["run migrate r5", "run deploy r5"]


async def test_a_trial_is_in_the_store_before_a_temporary_step_is_released(team, service):
    undo = "touch releasing; while [ ! -f go ]; do sleep 0.1; done; echo off > p"
    pause = {"run": ["sh", "-c", "echo on > p"], "current": ["sh", "-c", "cat p || echo off"], "temporary": True}
    service.playbook |= {"steps": {"pause": pause | {"undo": ["sh", "-c", undo]}}}
    service.playbook["plan"] = ["pause", "migrate", "deploy"]
    finish = service.hold("run-deploy")
    run_id = await team.submit()
    await eventually(lambda: len(service.ledger) == 2)
    await team.decide(run_id, "takeover")
    finish()
    await team.follow(run_id)
    await team.decide(run_id, "resume")
    await eventually((service.folder / "releasing").exists)
    trials = team.report(run_id).trials
    (service.folder / "go").touch()
    await team.follow(run_id)
    assert len(trials) == 2


async def test_slack_that_is_set_up_after_a_ticket_was_filed_hears_its_ending(slack, team, service):
    settings = service.config.pop("slack")
    run_id = await team.submit(worker=False)
    service.config["slack"] = settings
    del team.workspace, team.services
    await team.start_worker()
    await team.follow(run_id)
    assert team.workspace.posts.of(run_id)
    assert team.printed == []
