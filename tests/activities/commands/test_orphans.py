"""A command whose supervisor has been killed."""

import asyncio
import json
import os
import signal
import subprocess
import time

import pytest
from temporalio.common import RetryPolicy

from activities.commands import orphans
from activities.commands.descendants import MARK, Process
from activities.commands.records import Record
from tests.support.team import eventually
from workflows import policies

pytestmark = pytest.mark.heavy

SECRET = "a-long-secret-value"


async def open_record(team):
    def found():
        records = [Record(path) for path in team.workspace.home.glob("commands/*/*.json")]
        return next((each for each in records if each.is_open and "command_pid" in each.read()), None)

    return await eventually(found)


async def kill_supervisor(record):
    """And return once another has taken over."""
    killed = record.read()["pid"]
    os.kill(killed, signal.SIGKILL)
    await eventually(lambda: record.read()["pid"] != killed)


def until(name):
    return f"i=0; while [ ! -f {name} ] && [ $((i += 1)) -lt 2400 ]; do sleep 0.05; done"


async def test_it_prints_on_with_no_worker_and_leaves_no_secret_on_disk(team, service, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    child = "python -c 'import os; os.system(\"seq 100; echo $SHOP_TOKEN >&2; echo $SHOP_TOKEN\")'"
    service.hook("run-migrate", f"set -e; {until('go')}; {child}; touch printed; {until('flood')}; seq 200000")
    run_id = await team.submit()
    record = await open_record(team)
    await team.stop_worker()
    os.kill(record.read()["pid"], signal.SIGKILL)
    await eventually(lambda: not Process.of(record.read()["pid"]))
    (service.folder / "go").touch()
    await eventually((service.folder / "printed").exists)
    (service.folder / "flood").touch()
    await team.start_worker()

    report = await team.follow(run_id)
    assert (report.run.question.reason, service["migrate"]) == ("unsafe_state", "r1")
    assert "200000" in report.trials[0].failure.output
    assert not any(pipe.exists() for pipe in record.pipes)
    assert not [
        path for path in team.workspace.home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize("sent", ["abort", "cancel"])
async def test_it_is_waited_for_whatever_a_person_sends(team, service, sent):
    service.hook("run-deploy", f"exec >/dev/null 2>&1; {until('go')}; echo ended >>ledger")
    run_id = await team.submit()
    await eventually(lambda: len(service.ledger) == 2)
    record = await open_record(team)
    await kill_supervisor(record)
    await kill_supervisor(record)
    handle = team.client.get_workflow_handle(run_id)
    await (handle.cancel() if sent == "cancel" else handle.signal("abort"))
    await eventually(lambda: team.report(run_id).decisions)
    (service.folder / "go").touch()
    assert (await team.follow(run_id)).run.question.reason == "unsafe_state"
    assert (await team.answer(run_id, "abort")).run.status == "aborted"
    assert service.ledger[2:] == ["ended", "undo deploy r0", "undo migrate r0"]


async def test_it_is_stopped_at_its_timeout_even_after_its_run_was_terminated(team, service):
    service.playbook["migrate"]["timeout"] = "5s"
    service.hook("run-migrate", "trap 'echo told >>ledger; exit 1' TERM; env -i sleep 120 & echo $! >child; wait")
    run_id = await team.submit()
    record = await open_record(team)
    await team.client.get_workflow_handle(run_id).terminate()
    await asyncio.sleep(1.5)  # the activity hears of it by a heartbeat
    os.kill(record.read()["pid"], signal.SIGKILL)
    await eventually(lambda: not record.is_open)
    assert service.ledger == ["run migrate r1", "told"]
    assert not Process.of(int((service.folder / "child").read_text()))


@pytest.mark.exhaustive
async def test_the_next_ticket_waits_for_a_terminated_runs_command(team, service):
    service.hook("run-deploy", f"{until('go')}; echo ended $value >>ledger")
    first = await team.submit(1)
    await eventually(lambda: len(service.ledger) == 2)
    await kill_supervisor(await open_record(team))
    await team.client.get_workflow_handle(first).terminate()
    second = await team.submit(2)
    await team.follow(second)
    await team.decide(second, "resume")
    await eventually(lambda: "./ops run deploy r1 (process" in team.report(second).run.doing)
    (service.folder / "go").touch()
    report = await team.follow(second)
    assert (report.run.status, report.run.before["deploy"]) == ("deployed", "r1")
    assert service.ledger[2:] == ["ended r1", "run migrate r2", "run deploy r2", "ended r2"]


async def test_a_step_waits_for_the_environments_command_even_if_no_lease_knows_of_it(team, service, caplog):
    service.hook("run-migrate", f"{until('go')}; echo ended $value >>ledger")
    first = await team.submit(1)
    await open_record(team)
    run = team.report(first).run
    for workflow_id in (first, f"lease:{run.lock}"):
        await team.client.get_workflow_handle(workflow_id).terminate()
    team.workspace.runs.save(run.but(status="resolved"))
    second = await team.submit(2)
    await eventually(lambda: "Waiting for the command of" in caplog.text)
    (service.folder / "go").touch()
    assert (await team.follow(second)).run.status == "deployed"
    assert service.ledger[:3] == ["run migrate r1", "ended r1", "run migrate r2"]


@pytest.mark.exhaustive
async def test_an_abort_waits_for_a_command_whose_activity_was_given_up(team, service, monkeypatch):
    monkeypatch.setattr(policies, "_LIMITED", RetryPolicy(maximum_attempts=1))
    finish = service.hold("run-migrate")
    run_id = await team.submit()
    await open_record(team)
    (pending,) = (await team.client.get_workflow_handle(run_id).describe()).raw_description.pending_activities
    execution = team.report(run_id).run.execution
    activity = team.client.get_async_activity_handle(
        workflow_id=run_id, run_id=execution, activity_id=pending.activity_id
    )
    await activity.fail(RuntimeError("its worker was lost"))
    await team.follow(run_id)
    await team.decide(run_id, "abort")
    await eventually(lambda: "waiting for an earlier command" in team.report(run_id).run.doing)
    finish()
    assert (await team.follow(run_id)).run.status == "aborted"
    assert service.ledger == ["run migrate r1", "undo migrate r0"]


@pytest.fixture
def stranger():
    with subprocess.Popen(["sleep", "120"], env={MARK: "another"}, start_new_session=True) as process:
        yield process
        process.kill()


def record_of(process, folder, **fields):
    path = folder / "record.json"
    path.write_text(json.dumps({"argv": ["sleep"], "pid": 1, "command_pid": process.pid} | fields))
    return Record(path)


@pytest.mark.parametrize("fields", [{"birth": "another-boot 5", "mark": "ours"}, {}], ids=["now", "0.3.0"])
async def test_a_process_that_was_given_its_id_is_left_alone(stranger, tmp_path, fields):
    record = record_of(stranger, tmp_path, started_at=time.time() - 3600, **fields)
    assert (await orphans.see_out(record, 1, grace=1)).code == 0
    assert stranger.poll() is None


async def test_one_that_0_3_0_recorded_is_stopped_at_the_steps_timeout(stranger, tmp_path):
    assert (await orphans.see_out(record_of(stranger, tmp_path, started_at=time.time()), 0.3, grace=1)).code is None
    assert stranger.wait(10) == -signal.SIGTERM
