import json
import os
import signal

from aiohttp import web

from tests.support.service import step
from tests.support.team import eventually
from twiceshy_core.messages.summary import summarise


def break_revision(service, revision="r1"):
    service.config["trials"]["max"] = 1
    service.health = lambda live: web.Response(text=live, status=500 if live == revision else 200)


async def test_a_failed_smoke_test_undoes_everything_in_reverse_with_temporary_steps_in_force(team, service):
    service.playbook["steps"]["pause"] = step("pause", temporary=True)
    service.playbook["plan"] = ["flags", "pause", "migrate", "deploy"]
    break_revision(service)
    report = await team.run(flags={"invoices_v2": True})
    assert service.ledger == [
        *("run pause", "run migrate r1", "run deploy r1", "undo pause"),
        *("run pause", "undo deploy r0", "undo migrate r0", "undo pause"),
    ]
    assert service.flags["invoices_v2"] is False
    assert report.run.live == {"migrate": "r0", "deploy": "r0", "flag invoices_v2": "off"}
    assert report.run.applied == ()


async def test_a_failed_step_is_undone_only_if_it_changed_something(team, service):
    service.config["trials"]["max"] = 1
    service.hook("run-migrate", "echo half >state/migrate; exit 1")
    await team.run()
    assert service.ledger == ["run migrate r1", "undo migrate r0"]


async def test_a_step_without_undo_stays_applied_and_the_report_says_so(team, service):
    del service.playbook["migrate"]["undo"]
    break_revision(service)
    report = await team.run()
    assert (service["migrate"], service["deploy"]) == ("r1", "r0")
    assert report.run.applied == report.trials[0].kept == ("migrate",)


async def test_a_failed_undo_goes_to_a_person_at_once_but_temporary_steps_are_released(team, service):
    service.playbook["steps"]["pause"] = step("pause", temporary=True)
    service.playbook["plan"] = ["pause", "migrate", "deploy"]
    service.fail("run-deploy", "no")
    service.fail("undo-migrate", "error: irreversible")
    report = await team.run()
    assert (report.run.question.reason, len(report.trials)) == ("unsafe_state", 1)
    assert "irreversible" in report.run.question.why
    assert (service["pause"], report.run.applied) == ("off", ("migrate",))

    again = await team.answer(report.run.id, "abort")
    assert again.run.question.reason == "unsafe_state"
    service.put(migrate="r0")
    assert (await team.answer(report.run.id, "abort")).run.status == "aborted"
    assert service.ledger.count("undo migrate r0") == 2


async def test_an_undo_that_exits_0_without_working_is_unsafe(team, service):
    service.fail("run-deploy", "no")
    service.hook("undo-migrate", "exit 0")
    assert "migrate is 'r1', not 'r0'" in (await team.run()).run.question.why


async def test_an_old_revision_that_does_not_come_back_healthy_is_unsafe(team, service):
    service.health = lambda live: web.Response(text=live, status=500 if service.ledger else 200)
    assert (await team.run()).run.question.reason == "unsafe_state"


async def test_an_old_revision_that_was_unhealthy_before_need_not_be_healthy_after(team, service):
    service.config["trials"]["max"] = 1
    service.health = lambda live: web.Response(status=500)
    report = await team.run()
    assert report.trials[0].rolled_back
    assert report.run.question.reason != "unsafe_state"


async def test_nothing_changes_while_the_state_cannot_be_read(team, service):
    service.fail("read-migrate", "could not connect")
    report = await team.run()
    assert (report.run.question.reason, service.ledger) == ("unsafe_state", [])
    assert report.run.live["migrate"] == "unreadable"


async def test_an_unknown_outcome_is_neither_rerun_nor_undone(team, service):
    finish = service.hold("run-deploy")
    run_id = await team.submit()
    await eventually(lambda: "run deploy r1" in service.ledger)
    [record] = team.workspace.home.glob("commands/*/*-deploy.json")
    os.kill(json.loads(record.read_text())["pid"], signal.SIGKILL)
    finish()
    assert (await team.follow(run_id)).run.question.reason == "unsafe_state"
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_a_flag_that_does_not_exist_is_not_created(team, service):
    service.config["trials"]["max"] = 1
    report = await team.run(flags={"invoices_typo": True})
    assert report.trials[0].failure.headline == "the flag invoices_typo does not exist"
    assert "invoices_typo" not in service.flags


async def test_a_flag_outside_may_set_is_waited_for(team, service):
    service.playbook["flags"]["timeout"] = "20s"
    run_id = await team.submit(flags={"theirs": True, "invoices_v2": True})
    await eventually(lambda: service.flags["invoices_v2"])
    assert (service.flags["theirs"], team.report(run_id).run.status) == (False, "running")
    service.flags["theirs"] = True
    assert (await team.follow(run_id)).run.status == "deployed"


async def test_a_flag_that_could_not_be_set_does_not_block_the_rollback(team, service):
    service.config["trials"]["max"] = 1
    service.flag_errors = [403] * 9
    assert (await team.run(flags={"invoices_v2": True})).trials[0].rolled_back
    assert (service["migrate"], service["deploy"]) == ("r0", "r0")


async def test_a_failed_step_that_can_be_neither_read_nor_undone_counts_as_applied(team, service):
    service.config["trials"]["max"] = 1
    service.playbook["deploy"] = {"run": ["false"]}
    assert (await team.run()).run.applied == ("deploy",)


async def test_abort_with_keep_ends_the_run_even_if_a_temporary_step_cannot_be_released(team, service):
    service.playbook |= {"steps": {"pause": step("pause", temporary=True)}, "plan": ["pause", "deploy"]}
    service.fail("undo-pause", "error: stuck")
    report = await team.answer((await team.run()).run.id, "abort", keep=True)
    assert report.run.status == "aborted"
    assert "stuck" in report.run.doing


async def test_a_teams_own_downgrade_is_not_run_when_the_schema_did_not_move(team, service):
    service.put(migrate="r1")
    break_revision(service)
    await team.run()
    assert service.ledger == ["run migrate r1", "run deploy r1", "undo deploy r0"]


async def test_a_run_that_broke_the_old_revision_does_not_forget_it(team, service):
    service.health = lambda live: web.Response(text=live, status=500 if service.ledger else 200)
    run_id = (await team.run()).run.id
    resumed = await team.answer(run_id, "resume")
    assert (resumed.run.question.reason, len(resumed.trials)) == ("unsafe_state", 2)
    assert "Not healthy" in dict(summarise(await team.answer(run_id, "abort")).facts)
