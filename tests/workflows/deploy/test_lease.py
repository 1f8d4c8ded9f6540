import asyncio

from tests.support.team import eventually


async def test_tickets_take_turns_in_order_of_arrival(team, service):
    ids = [await team.submit(number, worker=False) for number in (1, 2, 3, 4)]
    await team.start_worker()
    await team.runs.follow(ids, lambda reports: None)
    assert service.ledger == [f"run {step} r{number}" for number in (1, 2, 3, 4) for step in ("migrate", "deploy")]


async def test_environments_with_one_lock_take_turns_and_others_do_not_wait(team, service):
    staging = service.playbook["environments"]["staging"]
    service.playbook["environments"] = {
        "staging": staging | {"lock": "db"},
        "b": staging | {"lock": "db"},
        "c": staging,
    }
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no", unless='[ "$value" != r1 ]')
    first = await team.run(1)
    queued = await team.run(2, environment="b")
    assert (queued.run.status, team.runs.blocker(queued.run).id) == ("queued", first.run.id)
    assert (await team.run(3, environment="c")).run.status == "deployed"
    await team.answer(first.run.id, "abort")
    assert (await team.follow(queued.run.id)).run.status == "deployed"


async def test_a_ticket_has_one_run_unless_asked_again(team, service):
    ids = await asyncio.gather(team.submit(), team.submit(), team.submit(again=True))
    assert len(set(ids)) == 1
    await team.follow(ids[0])
    assert await team.submit(id="t-1") == ids[0]
    assert len(service.ledger) == 2
    assert (await team.run(again=True)).run.id != ids[0]
    assert len(service.ledger) == 4


async def test_after_a_holder_vanishes_the_next_ticket_waits_for_a_person(team, service):
    service.playbook |= {"steps": {"ready": {"until": ["test", "-f", "ready"]}}, "plan": ["migrate", "ready", "deploy"]}
    first = await team.submit(1)
    await eventually(lambda: team.report(first).run.doing == "waiting for ready")
    await team.client.get_workflow_handle(first).terminate()
    second = await team.run(2)
    assert second.run.question.reason == "unsafe_state"
    assert first in second.run.question.why
    assert (team.report(first).run.status, service.ledger) == ("aborted", ["run migrate r1"])
    (service.folder / "ready").touch()
    assert (await team.answer(second.run.id, "resume")).run.status == "deployed"


async def test_queued_runs_can_be_superseded_aborted_or_terminated_without_blocking_the_rest(team, service):
    finish = service.hold("run-migrate")
    ids = [await team.submit(number) for number in (1, 2, 3, 4)]
    await eventually(lambda: all("its turn" in team.report(each).run.doing for each in ids[1:]))
    await team.decide(ids[2], "abort")
    await team.client.get_workflow_handle(ids[3]).terminate()
    ids.append(await team.submit(2, revision="r5"))
    await eventually(lambda: team.report(ids[1]).run.status == "superseded")
    finish()
    reports = await team.runs.follow(ids, lambda reports: None)
    assert [report.run.status for report in reports] == ["deployed", "superseded", "aborted", "aborted", "deployed"]
    assert service.ledger == ["run migrate r1", "run deploy r1", "run migrate r5", "run deploy r5"]


async def test_a_waiting_run_that_was_terminated_blocks_nobody(team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no")
    await team.client.get_workflow_handle((await team.run(1)).run.id).terminate()
    assert (await team.run(2)).run.question.reason == "unsafe_state"


async def test_a_lease_that_was_terminated_is_restored_with_its_holder_and_its_queue(team, service):
    finish = service.hold("run-migrate")
    ids = [await team.submit(number) for number in (1, 2)]
    await eventually(lambda: service.ledger and "its turn" in team.report(ids[1]).run.doing)
    await team.client.get_workflow_handle("lease:shop/staging").terminate()
    await team.runs.restore_leases()
    finish()
    await team.runs.follow(ids, lambda reports: None)
    assert service.ledger == ["run migrate r1", "run deploy r1", "run migrate r2", "run deploy r2"]
