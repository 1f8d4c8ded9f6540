import asyncio
import json

import pytest
from aiohttp import web

from tests.support.rehearsing import aimed
from tests.support.service import step
from tests.support.team import eventually
from twiceshy.services.run_json import as_json
from twiceshy_core.config.copies import Copy
from twiceshy_core.messages.summary import summarise
from twiceshy_core.runs.renames import Name

FLAG = {"invoices_v2": True}
ONE_COPY = ["destroy", "create", "destroy"]
NEEDS_THE_FLAG = ("run-migrate", "refusing to run while invoices_v2 is off", "grep -qs on state/invoices_v2")


def handle_of_the_copy(team):
    return team.client.get_workflow_handle(Copy("shop", team.workspace.playbook("shop"), "staging").id)


async def test_a_lesson_is_learned_on_a_copy_and_proven_by_the_real_pass(team, service, copy, slack):
    service.config["trials"] = {"max": 1, "backoff": {"first": "1h"}}
    copy.rehearsal["trials"] = {"max": 2}
    copy.fail(*NEEDS_THE_FLAG)
    report = await team.run(flags=FLAG)

    assert service.ledger == ["run migrate r1", "run deploy r1"]
    assert copy.ledger == ["run migrate r1", "run migrate r1", "run deploy r1"]
    assert copy.lives() == ONE_COPY * 2
    assert team.lessons() == [("proven", "flags before migrate")]
    shown = as_json(report)
    assert [[each["passed"] for each in shown[key]] for key in ("rehearsals", "trials")] == [[False, True], [True]]
    assert "flags before migrate" in shown["rehearsals"][0]["lesson"]
    told = [message["text"].partition(":")[0] for message in slack.messages[1:]]
    assert told == ["Rehearsal 1", "Lesson", "Rehearsal 2", "Trial 1", "Deployed"]
    team.services.reports.count_all()
    figures = team.services.reports.scorecard("", "", "").total
    assert (figures.caught_in_rehearsal, figures.caught_for_real) == (1, 0)


async def test_a_broken_revision_never_reaches_the_real_environment(team, service, copy):
    copy.health = lambda revision: web.json_response({"revision": revision}, status=200 if revision == "r0" else 500)
    service.playbook["smoke"]["within"] = "100ms"
    report = await team.run()
    assert (report.run.status, report.trials, service.ledger) == ("needs_human", (), [])
    assert {each.failure.step for each in report.rehearsals} == {"smoke"}
    assert not any(line.startswith("undo") for line in copy.ledger)
    assert dict(summarise(report).facts)["Changed"] == "no step has run on the real environment, only on a copy"
    assert (await team.answer(report.run.id, "abort")).run.status == "aborted"
    assert (await team.run(2, revision="r1")).run.question.reason == "approval"


async def test_after_a_real_failure_the_next_plan_is_rehearsed_too(team, service, copy):
    service.fail(*NEEDS_THE_FLAG)
    report = await team.run(flags=FLAG)
    order = [(each.name, each.plan.steps[0], each.passed) for each in report.attempts]
    assert order == [
        ("rehearsal 1", "migrate", True),
        ("trial 1", "migrate", False),
        ("rehearsal 2", "flags", True),
        ("trial 2", "flags", True),
    ]


async def test_a_pass_on_the_copy_outlasts_a_failed_precheck_and_a_takeover(team, service, copy):
    once_after_the_copy = "[ ! -s copies ] || [ -f failed ] || { touch failed; echo connection reset by peer; exit 1; }"
    service.playbook["prechecks"] = {"room": {"run": ["sh", "-c", once_after_the_copy]}}
    release = service.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: service.ledger)
    await team.decide(run_id, "takeover")
    release()
    await team.follow(run_id)
    report = await team.answer(run_id, "resume")
    assert (report.run.status, report.trials[0].failure.precheck) == ("deployed", "room")
    assert (copy.lives(), service.ledger) == (ONE_COPY, ["run migrate r1", "run deploy r1"])


async def test_a_protected_environment_learns_on_its_copy_and_asks_with_the_difference(team, service, copy):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "staging"}
    del environments["staging"]["rehearsal"]
    await team.run(flags=FLAG)
    service.put(migrate="r0", deploy="r0", invoices_v2="off")
    service.flags["invoices_v2"] = False
    copy.fail(*NEEDS_THE_FLAG)

    report = await team.run(environment="production", flags=FLAG, by="developer")
    assert (report.run.question.reason, report.trials) == ("approval", ())
    assert "This plan runs flags before migrate" in report.run.question.why
    assert "passed on a copy" in dict(summarise(report).facts)["Rehearsal"]
    report = await team.answer(report.run.id, "approve", by="oncall")
    assert [(each.plan.steps[0], each.passed) for each in report.trials] == [("flags", True)]
    assert len(report.rehearsals) == 2
    assert team.lessons() == [("proven", "flags before migrate")]


async def test_a_fix_that_the_copy_cannot_test_goes_to_a_person(team, service, copy):
    copy.rehearsal["steps"] = ["migrate"]
    copy.fail(*NEEDS_THE_FLAG)
    report = await team.run(flags=FLAG)
    assert "only in what is not rehearsed" in report.run.question.why
    assert [each.left_out for each in report.rehearsals] == [("deploy", "flags", "smoke")]
    assert (service.ledger, copy.flags["invoices_v2"]) == ([], False)


async def test_a_copy_that_cannot_be_made_teaches_nothing_and_is_cleared_away(team, service, copy):
    service.fail("create", "no space left on device")
    report = await team.run()
    assert "The copy could not be made" in report.run.question.why
    assert (copy.lives(), service.ledger, team.lessons()) == (["destroy", "destroy"], [], [])
    assert [each.failure for each in report.rehearsals] == [None]
    service.hook("create")
    assert (await team.answer(report.run.id, "resume")).run.status == "deployed"


async def test_a_step_that_reaches_the_real_environment_is_the_last_to_run(team, service, copy):
    copy.hook("run-migrate", "echo r1 >../state/migrate")
    report = await team.run()
    assert report.run.question.reason == "unsafe_state"
    assert "The real staging changed during the rehearsal (migrate r0 → r1)" in report.run.question.why
    assert (copy.ledger, copy.lives(), report.rehearsals[0].passed) == (["run migrate r1"], ONE_COPY, False)


async def test_a_copy_that_is_the_real_one_under_another_name_is_never_touched(team, service, copy):
    (service.folder / "alias").symlink_to(service.folder)
    copy.rehearsal["vars"]["place"] = "alias"
    report = await team.run()
    assert "migrate.run would be the same on the copy as in staging" in report.run.question.why
    assert (service.ledger, copy.lives()) == ([], [])


@pytest.mark.parametrize("ending", ["abort", "terminate the run", "terminate the rehearsal", "restart the worker"])
async def test_the_copy_is_destroyed_however_the_rehearsal_is_cut_short(team, service, copy, ending):
    release = copy.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: copy.ledger)
    if ending == "abort":
        await team.decide(run_id, "abort")
    elif ending == "restart the worker":
        release()
        await team.stop_worker()
        await team.start_worker()
    else:
        await (
            handle_of_the_copy(team) if "rehearsal" in ending else team.client.get_workflow_handle(run_id)
        ).terminate()
    release()
    await eventually(lambda: copy.lives() == ONE_COPY)
    if ending != "terminate the run":
        status = {"abort": "aborted", "restart the worker": "deployed"}.get(ending, "needs_human")
        assert (await team.follow(run_id)).run.status == status
    assert bool(service.ledger) == (ending == "restart the worker")


async def test_a_rollback_does_not_wait_for_another_tickets_rehearsal(team, service, copy):
    release = copy.hold("run-migrate")
    run_id = await team.submit()
    await eventually(lambda: copy.ledger)
    rollback, _ = await team.services.roll_back(Name("shop", "staging"), "oncall", to="r7")
    await eventually(lambda: team.report(run_id).decisions)
    release()
    assert (await team.follow(rollback.id)).run.status == "deployed"
    assert (team.report(run_id).run.status, service.ledger, copy.lives()) == ("aborted", ["run deploy r7"], ONE_COPY)


@pytest.mark.heavy
async def test_a_copy_that_cannot_be_destroyed_is_named_and_holds_nothing_up(team, service, copy):
    service.fail("destroy", "permission denied", unless="[ ! -s copy/ledger ]")
    report = await team.run()
    assert report.run.status == "deployed"
    assert "permission denied" in dict(summarise(report).facts)["Copy"]


async def test_a_temporary_step_is_undone_on_the_copy_and_real_logs_are_no_evidence(team, service, copy):
    service.playbook |= {"steps": {"pause": aimed(step("pause", temporary=True))}, "plan": ["pause", "deploy"]}
    service.playbook |= {"logs": ["touch", "read-the-real-logs"], "probes": {"real": {"run": ["touch", "probed"]}}}
    service.config["trials"]["max"] = 1
    copy.health = lambda revision: web.Response(text="r0")
    service.playbook["smoke"]["within"] = "100ms"
    await team.run()
    assert copy.ledger == ["run pause", "run deploy r1", "undo pause"]
    assert not {"read-the-real-logs", "probed"} & {each.name for each in service.folder.iterdir()}


@pytest.mark.heavy
async def test_rehearse_changes_nothing_else_and_takes_turns_at_the_copy(
    team, service, copy, twiceshy, shared_temporal
):
    release = copy.hold("run-migrate")
    run_id = await team.submit(2)
    await eventually(lambda: copy.ledger)
    copy.fail("run-deploy", "no such image: r1", unless='[ "$value" != r1 ]')
    rehearsing = asyncio.create_task(twiceshy("rehearse", service.ticket(1), "--json"))
    while not [each async for each in team.client.list_workflows("WorkflowType = 'TicketRehearsalWorkflow'")]:
        await asyncio.sleep(0.2)
    await team.decide(run_id, "takeover")
    release()

    ran = await rehearsing
    shown = json.loads(ran.out)
    assert (ran.code, shown["passed"], shown["rehearsals"][0]["failed_step"]) == (1, False, "deploy")
    assert "no such image: r1" in ran.err
    assert (copy.lives(), service.ledger, team.lessons()) == (ONE_COPY * 2, [], [])
    assert [run.ticket.id for run in team.workspace.runs.latest(5)] == ["T-2"]
    assert (await twiceshy("rehearse", service.ticket(3))).code == 0
