import pytest

from tests.support.rehearsing import aimed
from tests.support.service import step
from tests.support.team import eventually
from twiceshy.api.viewing import view
from twiceshy.services.run_json import as_json
from twiceshy_core.config.users import Person
from twiceshy_core.runs.renames import Name
from workflows.deploy import details

TWO_COPIES = ["destroy", "create", "destroy"] * 2
WITH_THE_LESSON = ["run offline", "run migrate r1", "run deploy r1"]
IN_THE_RETEST = '[ "$(grep -c create ../copies)" = 2 ]'


@pytest.fixture
def every():
    return 1


@pytest.fixture
def taught(team, service, copy, every):
    service.playbook["steps"]["offline"] = aimed(step("offline"))
    copy.rehearsal["retest_every"] = every
    service.save()
    team.services.lessons.add(
        "shop", "Search is in the way.", "offline before migrate", Person(name="dba", role="editor")
    )


async def test_a_failed_retest_is_no_failure_of_the_ticket(team, service, copy, slack, taught):
    copy.fail("run-migrate", "search is still online", unless=IN_THE_RETEST.replace("=", "!="))
    report = await team.run()

    assert (report.run.status, service.ledger, copy.lives()) == ("deployed", WITH_THE_LESSON, TWO_COPIES)
    assert copy.ledger == [*WITH_THE_LESSON, "run migrate r1"]
    shown = as_json(report)
    assert [[each["passed"] for each in shown[key]] for key in ("rehearsals", "trials")] == [[True], [True]]
    assert (shown["retest"]["without"], shown["retest"]["result"]) == ("offline before migrate", "failed")
    assert team.lessons() == [("proven", "offline before migrate")]
    assert "still online" in dict(view(report).trials)["Retest"]
    assert "still online" in details.current(report)
    assert "still online" not in str(slack.messages)
    team.services.reports.count_all()
    assert team.services.reports.scorecard("", "", "").total.caught_in_rehearsal == 0


async def test_a_rollback_ends_a_retest_and_its_copy_is_destroyed(team, service, copy, taught):
    copy.hook("run-migrate", f"while {IN_THE_RETEST} && [ ! -f go ] && [ $((i += 1)) -lt 3600 ]; do sleep 0.05; done")
    run_id = await team.submit()
    await eventually(lambda: len(copy.ledger) == 4)
    rollback, _ = await team.services.roll_back(Name("shop", "staging"), "oncall", to="r7")
    await eventually(lambda: team.report(run_id).decisions)
    (copy.folder / "go").touch()
    assert (await team.follow(rollback.id)).run.status == "deployed"
    run = team.report(run_id).run
    assert (run.status, run.retest.trial.result) == ("aborted", "interrupted")
    assert (service.ledger, copy.lives()) == (["run deploy r7"], TWO_COPIES)


@pytest.mark.exhaustive
async def test_a_copy_that_cannot_be_made_for_a_retest_asks_nobody(team, service, copy, taught):
    service.fail("create", "no space left on device", unless='[ "$(grep -c create copies)" = 0 ]')
    run = (await team.run()).run
    assert (run.status, run.questions, service.ledger) == ("deployed", (), WITH_THE_LESSON)
    assert (run.retest.trial.failure, "no space left" in run.retest.problem) == (None, True)


@pytest.mark.heavy
async def test_a_retest_that_reaches_the_real_environment_stops_the_run(team, service, copy, taught):
    copy.hook("run-migrate", f"if {IN_THE_RETEST}; then echo r1 >../state/migrate; fi")
    run = (await team.run()).run
    assert "The real staging changed" in run.question.why
    assert (service.ledger, copy.lives()) == ([], TWO_COPIES)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("every", "ticket"), [(0, {}), (1, {"hotfix": True})])
async def test_none_is_made_for_a_hotfix_or_when_they_are_off(team, service, copy, taught, ticket):
    run = (await team.run(**ticket)).run
    assert (run.status, run.retest, copy.lives()) == ("deployed", None, TWO_COPIES[:3])
