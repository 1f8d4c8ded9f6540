import pytest
from aiohttp import web

from tests.support.samples import lesson
from tests.support.service import step
from tests.support.team import eventually


@pytest.fixture
async def waiting(team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no")
    report = await team.run()
    assert report.run.status == "needs_human"
    return report.run.id


async def taken_over_during_migrate(team, service):
    finish = service.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    await team.decide(run_id, "takeover", note="Ask the DBA at dba@example.com first")
    finish()
    return await team.follow(run_id)


async def test_takeover_lets_the_command_finish_and_resume_does_not_repeat_it(team, service):
    report = await taken_over_during_migrate(team, service)
    assert (report.run.question.reason, report.run.applied) == ("requested", ("migrate",))
    assert report.run.live == {"migrate": "r1", "deploy": "r0"}
    assert team.lessons() == [("advice", "Ask the DBA at [email] first")]
    assert (await team.answer(report.run.id, "resume")).run.status == "deployed"
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_resume_repeats_a_step_that_the_person_took_back(team, service):
    report = await taken_over_during_migrate(team, service)
    service.put(migrate="r0")
    await team.answer(report.run.id, "resolve")  # a second stop must not hide the change
    await team.answer(report.run.id, "resume")
    assert service.ledger == ["run migrate r1", "run migrate r1", "run deploy r1"]


async def test_resume_repeats_a_step_whose_state_cannot_be_read(team, service):
    service.playbook["migrate"] = {"run": ["./ops", "run", "migrate"]}
    await team.answer((await taken_over_during_migrate(team, service)).run.id, "resume")
    assert service.ledger == ["run migrate", "run migrate", "run deploy r1"]


async def test_an_undo_goes_back_to_what_the_person_made_and_no_further(team, service):
    service.config["trials"]["max"] = 1
    report = await taken_over_during_migrate(team, service)
    service.put(migrate="mended")
    service.fail("run-deploy", "no")
    await team.answer(report.run.id, "resume")
    assert service["migrate"] == "mended"


async def test_abort_does_not_repeat_an_undo_that_the_person_made(team, service):
    report = await taken_over_during_migrate(team, service)
    service.put(migrate="r0")
    await team.answer(report.run.id, "abort")
    assert service.ledger == ["run migrate r1"]


async def test_cancelling_the_reflection_leaves_the_run_waiting_for_a_person(team, service):
    service.config["trials"]["backoff"] = {"first": "1h", "max": "1h"}
    service.fail("run-migrate", "no")
    run_id = await team.submit()
    await eventually(lambda: any(trial.remark for trial in team.report(run_id).trials))
    await team.client.get_workflow_handle(f"reflection-1:{run_id}").cancel()
    assert (await team.follow(run_id)).run.status == "needs_human"


async def test_after_resume_the_undo_keeps_to_the_playbook_that_made_the_change(team, service):
    report = await taken_over_during_migrate(team, service)
    service.config["trials"]["max"] = 1
    service.playbook["migrate"]["undo"] = ["false"]
    service.playbook["deploy"]["run"] = ["./ops", "run", "edited"]
    service.fail("run-edited", "no")
    service.save()
    await team.answer(report.run.id, "resume")
    assert service.ledger == ["run migrate r1", "run edited", "undo migrate r0"]


@pytest.mark.parametrize(("keep", "schema"), [(False, "r0"), (True, "r1")])
async def test_abort_undoes_the_open_trial_unless_told_to_keep_it(team, service, keep, schema):
    report = await taken_over_during_migrate(team, service)
    assert (await team.answer(report.run.id, "abort", keep=keep)).run.status == "aborted"
    assert service["migrate"] == schema


@pytest.mark.parametrize("during", ["backoff", "wait", "smoke"])
async def test_takeover_interrupts_whatever_only_waits(team, service, during):
    if during == "backoff":
        service.config["trials"]["backoff"] = {"first": "1h", "max": "1h"}
        service.fail("run-migrate", "no")
    elif during == "wait":
        service.playbook |= {"steps": {"never": {"until": ["false"]}}, "plan": ["never", "deploy"]}
    else:
        service.playbook["smoke"]["within"] = "1h"
        service.health = lambda live: web.Response(status=503)
    run_id = await team.submit()
    doing = {"backoff": "backing off", "wait": "waiting for never", "smoke": "smoke test"}[during]
    await eventually(lambda: doing in team.report(run_id).run.doing)
    assert (await team.answer(run_id, "takeover")).run.question.reason == "requested"


@pytest.mark.parametrize("during", ["a command", "the smoke test", "a wait for a person"])
async def test_cancelling_the_workflow_means_abort(team, service, during):
    finish = service.hold("run-migrate")
    service.playbook["smoke"]["within"] = "1h"
    service.health = lambda live: web.Response(text="r0")
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    if during == "a wait for a person":
        await team.decide(run_id, "takeover")
    if during != "a command":
        finish()
        await eventually(lambda: team.report(run_id).run.doing.startswith(("smoke", "NEEDS")))
    handle = team.client.get_workflow_handle(run_id)
    await handle.cancel()
    await eventually(lambda: any(decision.verb == "abort" for decision in team.report(run_id).decisions))
    finish()
    assert (await handle.result())["status"] == "aborted"
    assert (service["migrate"], service["deploy"]) == ("r0", "r0")


async def test_resolve_closes_the_run_only_when_the_smoke_test_passes(team, service, waiting):
    assert "smoke test failed" in (await team.answer(waiting, "resolve")).run.question.why
    service.put(deploy="r1")
    assert (await team.answer(waiting, "resolve", note="deployed by hand")).run.status == "resolved"
    assert team.lessons() == [("advice", "deployed by hand")]


async def test_resume_with_a_broken_config_changes_nothing_and_says_why(team, service, waiting):
    service.config_path.write_text("playbookz: {}")
    assert "did you mean 'playbooks'" in (await team.answer(waiting, "resume")).run.question.why
    assert service.ledger == ["run migrate r1"]


async def test_approve_runs_the_plan_shown_once(team, service):
    service.playbook |= {"steps": {"reindex": step("reindex", approval=True)}, "plan": ["reindex", "deploy"]}
    service.fail("run-deploy", "connection reset by peer")
    report = await team.run()
    assert (report.run.question.reason, report.run.proposed.steps) == ("approval", ("reindex", "deploy"))
    assert (await team.answer(report.run.id, "resume")).run.question.reason == "approval"
    assert service.ledger == []

    again = await team.answer(report.run.id, "approve")
    assert again.run.question.reason == "approval"
    assert service.ledger.count("run reindex") == 1
    assert "q3 is open" in (await team.runs.decide(report.run, "approve")).refusal
    assert (await team.answer(report.run.id, "abort")).run.status == "aborted"


async def test_a_lesson_added_during_the_wait_voids_the_approved_plan(team, service):
    service.playbook["migrate"]["approval"] = True
    report = await team.run()
    team.workspace.lessons.save([lesson("deploy before migrate")])
    again = await team.answer(report.run.id, "approve")
    assert (again.run.proposed.steps[0], service.ledger) == ("deploy", [])


async def test_mistyped_signals_are_recorded_as_rejected_and_break_nothing(team, waiting):
    handle = team.client.get_workflow_handle(waiting)
    junk = [[42], [[1, 2]], [{"notes": "x"}], [{"keep": "no"}], [b"bytes"], ["two", "arguments"], [{"question": "q9"}]]
    for arguments in junk:
        await handle.signal("abort", args=arguments)
    await handle.signal("approve")
    await handle.signal("escalate", 42)
    await handle.signal("abrot")
    await eventually(lambda: len(team.report(waiting).decisions) == len(junk) + 1)
    assert all(decision.refusal for decision in team.report(waiting).decisions)
    assert team.report(waiting).run.question.id == "q1"
    await handle.signal("abort", "enough")
    assert (await handle.result())["status"] == "aborted"


async def test_an_approval_names_an_incident_on_its_revision(team, service):
    service.playbook["deploy"]["approval"] = True
    first = await team.answer((await team.run(1)).run.id, "approve")
    team.workspace.runs.save(first.run.but(incident="invoices were doubled"))
    waiting = await team.run(2, revision="r1")
    assert waiting.run.risk.incidents == ("T-1 in staging: invoices were doubled",)
