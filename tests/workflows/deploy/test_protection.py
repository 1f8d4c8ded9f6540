import pytest

from tests.support.samples import lesson
from tests.support.team import Team
from twiceshy_core.model import InputError
from twiceshy_core.runs import admission

FLAG = {"invoices_v2": True}


@pytest.fixture(autouse=True)
def production(service):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "Staging"}


async def promoted(team, service, **fields):
    """The environments share one service, which is put back between them."""
    assert (await team.run(**fields)).run.status == "deployed"
    service.put(migrate="r0", deploy="r0", invoices_v2="off")
    service.flags["invoices_v2"] = False
    (service.folder / "ledger").write_text("")
    return await team.run(environment="production", by="developer", **fields)


async def test_production_runs_the_plan_that_passed_once_someone_else_approves(team, service):
    service.fail("run-migrate", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    report = await promoted(team, service, flags=FLAG)
    run_id = report.run.id
    plan = ("flags", "migrate", "deploy")
    assert (report.run.question.reason, report.run.proposed.steps, service.ledger) == ("approval", plan, [])

    assert "someone else" in (await team.decide(run_id, "approve", by="Developer")).refusal
    assert "q1 is open" in (await team.decide(run_id, "approve", by="oncall", question="q7")).refusal
    team.workspace.lessons.save([lesson("deploy before migrate")])
    report = await team.answer(run_id, "approve", by="oncall")
    assert [(trial.plan.steps, trial.brain, trial.passed) for trial in report.trials] == [(plan, "promoted", True)]
    assert [status for status, _ in team.lessons()] == ["proven", "proven"]


async def test_production_gets_one_trial_for_each_approval_and_teaches_nothing(team, service):
    run_id = (await promoted(team, service)).run.id
    service.fail("run-deploy", "connection reset by peer")
    report = await team.answer(run_id, "approve")
    assert (report.run.question.reason, team.lessons()) == ("trial_cap", [])
    assert (await team.answer(run_id, "resume")).run.question.reason == "approval"
    assert service.ledger == ["run migrate r1", "run deploy r1", "undo migrate r0"]


async def test_a_pass_that_is_marked_as_broken_while_the_approval_waits_changes_nothing(team, service):
    report = await promoted(team, service)
    team.workspace.runs.save(team.report(report.run.promotion.source).run.but(incident="lost invoices"))
    assert "lost invoices" in (await team.answer(report.run.id, "approve")).run.question.why
    assert service.ledger == []


async def test_a_revision_that_has_not_passed_is_refused_and_uses_up_nothing(team):
    with pytest.raises(InputError, match="r1 has not passed in staging"):
        await team.submit(environment="production", worker=False)
    assert team.workspace.runs.latest(1) == []


async def test_a_run_does_not_resume_into_an_environment_that_has_become_protected(team, service):
    environments = service.playbook["environments"]
    protected = environments["production"]
    environments["production"] = environments["staging"]
    service.playbook["migrate"]["approval"] = True
    run_id = (await team.run(environment="production")).run.id
    environments["production"] = protected
    service.save()
    assert "has become protected" in (await team.answer(run_id, "resume")).run.question.why


async def test_an_older_revision_is_superseded_unless_it_is_a_rollback(team, service):
    service.playbook["is_older"] = ["sh", "-c", 'test "${1#r}" -lt "${2#r}"', "-", "{revision}", "{previous}"]
    service.put(deploy="r5")
    report = await team.run(1)
    assert (report.run.status, "r5, is newer" in report.run.doing, service.ledger) == ("superseded", True, [])
    assert (await team.run(1, again=True, rollback=True)).run.status == "deployed"
    unknown = (await team.run(2, revision="nightly")).run.question
    assert (unknown.reason, "exited with code 2" in unknown.why) == ("unsafe_state", True)


async def test_a_resumed_run_does_not_replace_a_newer_revision(team, service):
    service.playbook["is_older"] = ["test", "{previous}", "=", "r9"]
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no")
    run_id = (await team.run()).run.id
    service.put(deploy="r9")
    assert (await team.answer(run_id, "resume")).run.status == "superseded"


async def test_a_run_that_was_filed_before_the_protection_meets_a_worker_that_has_it(team, service, engine):
    environments = service.playbook["environments"]
    protected = environments["production"]
    environments["production"] = environments["staging"]
    run_id = await Team(service, engine).submit(environment="production", worker=False)
    environments["production"] = protected
    await team.start_worker()
    assert ("has become protected" in (await team.follow(run_id)).run.question.why, service.ledger) == (True, [])


async def test_a_new_revision_supersedes_the_promotion_that_waits_for_approval(team, service):
    service.playbook["environments"]["eu"] = service.playbook["environments"]["production"]
    old = (await promoted(team, service)).run.id
    assert admission.promoted(team.workspace, "t-1", "EU").environment == "eu"
    new = await promoted(team, service, revision="r2")
    assert (team.report(old).run.status, new.run.question.reason) == ("superseded", "approval")


IS_OLDER = ["sh", "-c", 'test "${1#r}" -lt "${2#r}"', "-", "{revision}", "{previous}"]


@pytest.mark.parametrize(
    ("late", "statuses"),
    [
        ({"revision": "r2"}, ["deployed", "superseded"]),
        ({"revision": "r4"}, ["superseded", "deployed"]),
        ({"revision": "r2", "rollback": True}, ["superseded", "deployed"]),
        ({"revision": "nightly"}, ["deployed", "needs_human"]),
    ],
)
async def test_a_queued_revision_gives_way_only_to_a_newer_one_or_a_rollback(team, service, late, statuses):
    service.playbook["is_older"] = IS_OLDER
    ids = [await team.submit(3, worker=False), await team.submit(3, worker=False, **late)]
    await team.start_worker()
    assert [(await team.follow(each)).run.status for each in ids] == statuses


async def test_an_older_promotion_queues_behind_the_newer_one_that_waits_for_approval(team, service):
    service.playbook["is_older"] = IS_OLDER
    await team.run(1, revision="r1")
    newer = (await promoted(team, service, revision="r2")).run.id
    older = await team.run(1, environment="production")
    assert (team.report(newer).run.question.reason, team.runs.blocker(older.run).id) == ("approval", newer)
