"""Reading at the end of the activity before saves round trips, and must cost nothing else."""

import json
import os
import signal
from pathlib import Path

from tests.support.team import eventually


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
