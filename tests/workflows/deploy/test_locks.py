from datetime import UTC, datetime, timedelta

from tests.support.team import eventually


async def test_a_locked_environment_holds_its_runs_which_can_still_be_superseded(team, service):
    hold = team.lock()
    first = await team.run(1)
    second = await team.run(2)
    assert (first.run.status, first.run.hold, team.runs.blocker(second.run).id) == ("queued", hold, first.run.id)
    assert "locked by dba until it is unlocked: vacuum" in first.run.doing
    third = await team.submit(1, revision="r3")
    await eventually(lambda: team.report(first.run.id).run.status == "superseded")
    assert service.ledger == []
    await team.unlock(hold)
    assert (await team.follow(third)).run.status == "deployed"
    assert service.ledger == ["run migrate r2", "run deploy r2", "run migrate r3", "run deploy r3"]


async def test_a_lock_that_is_set_while_a_run_looks_is_seen_before_its_first_change(team, service):
    finish = service.hold("read-deploy")
    run_id = await team.submit()
    await eventually(lambda: team.report(run_id).run.doing == "fetching context")
    hold = team.lock()
    finish()
    assert ((await team.follow(run_id)).run.hold, service.ledger) == (hold, [])
    report = await team.answer(run_id, "abort")
    assert (report.run.status, report.run.hold) == ("aborted", None)


async def test_a_lock_that_is_set_while_a_first_step_waits_is_seen_before_the_first_change(team, service):
    service.playbook |= {
        "steps": {"ready": {"until": ["test", "-f", "ready"], "every": "50ms"}},
        "plan": ["ready", "deploy"],
    }
    run_id = await team.submit()
    await eventually(lambda: team.report(run_id).run.doing == "waiting for ready")
    hold = team.lock()
    (service.folder / "ready").touch()
    assert ((await team.follow(run_id)).run.hold, service.ledger) == (hold, [])
    await team.unlock(hold)
    assert ((await team.follow(run_id)).run.status, service.ledger) == ("deployed", ["run deploy r1"])


async def test_a_lock_ends_by_itself_at_its_time(team):
    hold = team.lock(until=datetime.now(UTC) + timedelta(seconds=3))
    run_id = await team.submit()
    await eventually(lambda: team.report(run_id).run.status == "deployed")
    assert team.report(run_id).trials[0].started_at >= hold.until
