import pytest
from aiohttp import web

from tests.support.anthropic import answer, plan
from tests.support.service import step

pytestmark = pytest.mark.heavy

NO_COLUMN = 'error: column "total" does not exist'
STILL_USED = "cannot drop column fax: the running revision still reads it"
MIGRATED = "grep -qs r1 state/migrate"
DEPLOYED = "grep -qs r1 state/deploy"


def started(service):
    return {line.split()[1] for line in service.ledger}


@pytest.fixture
def backup(service):
    service.playbook |= {"steps": {"backup": step("backup")}, "plan": ["backup", "migrate", "deploy"]}
    service.fail("run-backup", NO_COLUMN, unless=f"{{ {MIGRATED} || {DEPLOYED}; }}")


@pytest.fixture
def log(service):
    service.playbook["logs"] = ["./ops", "read", "log"]
    service.put(log="started\n")


async def test_nothing_gets_past_a_failed_backup_not_even_by_a_persons_note(backup, team, service):
    report = await team.run()
    assert "The order `migrate before backup` was ruled out" in report.run.question.why
    for note in ("migrate before backup", "deploy before backup"):
        assert (await team.answer(report.run.id, "resume", note=note)).run.status == "needs_human"
    assert started(service) == {"backup"}
    assert team.lessons() == [("contested", "migrate before backup"), ("contested", "deploy before backup")]


@pytest.mark.exhaustive
async def test_a_movable_step_may_be_passed(backup, team, service):
    service.playbook["steps"]["backup"]["movable"] = True
    assert (await team.run()).run.status == "deployed"
    assert team.lessons() == [("proven", "migrate before backup")]


async def test_a_pin_holds_against_clear_evidence_and_even_a_single_trial_says_so(team, service):
    service.config["trials"]["max"] = 1
    service.playbook["deploy"]["after"] = ["migrate"]
    service.fail("run-migrate", STILL_USED, unless=DEPLOYED)
    why = (await team.run()).run.question.why
    assert "`deploy before migrate` was ruled out: the playbook pins migrate before deploy" in why


async def test_claude_is_told_the_fixed_orders_and_can_break_none(backup, claude, team, service):
    lesson = answer(verdict="lesson", text='backup failed with "does not exist".', rule="deploy before backup")
    claude.script = [plan("migrate backup deploy"), plan("migrate deploy"), plan("backup migrate deploy")]
    claude.script += [lesson, answer(verdict="hand_over", text="Nothing fits.", rule="")]
    report = await team.run()
    assert "backup before migrate" in claude.last_message(0)
    assert "is ruled out" in claude.last_message(1)
    assert "backup is required" in claude.last_message(2)
    assert "The order `deploy before backup` was ruled out" in report.run.question.why
    assert started(service) == {"backup"}


async def test_claude_cannot_put_the_code_first_merely_because_the_migration_failed(claude, team, service):
    service.fail("run-migrate", "error: lock timeout", unless=DEPLOYED)
    text = 'migrate failed with "lock timeout". Deploy first.'
    claude.script = [plan(), answer(verdict="lesson", text=text, rule=""), plan("deploy migrate flags"), plan()]
    claude.script += [answer(verdict="lesson", text=text, rule="deploy before migrate")]
    report = await team.run()
    assert "only a lesson can put deploy before migrate" in claude.last_message(3)
    assert "`deploy before migrate` was ruled out" in report.run.question.why
    assert started(service) == {"migrate"}


@pytest.mark.exhaustive
async def test_claude_is_not_shown_old_logs_and_cannot_cite_them(log, claude, team, service):
    service.put(log=NO_COLUMN)
    service.fail("run-deploy", "gremlins")
    lesson = answer(verdict="lesson", text='deploy failed with "does not exist".', rule="migrate before deploy")
    claude.script = [plan("deploy migrate flags"), lesson, answer(verdict="hand_over", text="No idea.", rule="")]
    await team.run()
    assert "does not exist" not in claude.last_message(1)
    assert "no evidence" in claude.last_message(2)


@pytest.mark.parametrize("is_new", [True, False])
async def test_an_order_is_learned_only_from_what_the_trial_logged(log, team, service, is_new):
    service.playbook["plan"] = ["deploy", "migrate"]
    service.put(log=f"{NO_COLUMN}\n")
    logging = f"echo '{NO_COLUMN}' >>state/log" if is_new else "true"
    service.hook("run-deploy", f"if ! {MIGRATED}; then {logging}; exit 1; fi")
    report = await team.run()
    assert NO_COLUMN in report.trials[0].failure.logs
    assert team.lessons() == [("proven", "migrate before deploy")] * is_new


async def test_a_lesson_about_a_migration_that_stayed_applied_is_not_proven(team, service):
    del service.playbook["migrate"]["undo"]
    service.hook("run-deploy", f"if [ ! -f tried ]; then touch tried; echo '{STILL_USED}'; exit 1; fi")
    assert [trial.plan.deploys_first for trial in (await team.run()).trials] == [False, True]
    [lesson] = team.workspace.lessons.all()
    assert (lesson.status, lesson.why) == ("archived", "migrate had stayed applied, so the pass did not test it")


async def test_a_step_without_an_undo_that_ran_too_early_is_learned_in_its_right_place(team, service):
    warm_up = {"about": "Fills the cache", "run": step("warm_up")["run"], "movable": True}
    service.playbook |= {"steps": {"warm_up": warm_up}, "plan": ["migrate", "warm_up", "deploy"]}
    service.playbook["smoke"]["within"] = "1s"
    cold = "cache miss for products:13; deadline exceeded while loading it"
    service.health = lambda revision: (
        web.Response(text=revision)
        if revision == "r0" or service.ledger[-1] == "run warm_up"
        else web.Response(text=cold, status=503)
    )
    assert [trial.passed for trial in (await team.run()).trials] == [False, True]
    assert team.lessons() == [("proven", "deploy before warm_up before smoke")]


@pytest.mark.exhaustive
async def test_a_release_keeps_its_kind_once_its_migration_has_stayed_applied(team, service):
    del service.playbook["migrate"]["undo"]
    service.playbook["facts"] = {"migration": ["sh", "-c", f"{MIGRATED} && echo none || echo additive"]}
    service.playbook["params"] = {"boot": {"about": "Seconds to wait for a start", "default": 30, "max": 300}}
    errors = "[ -f tried ] && echo 'failed to become healthy within 30s' || echo 'connection reset by peer'"
    service.hook("run-deploy", f'if [ "$4" = 30 ]; then {errors}; touch tried; exit 1; fi')
    service.playbook["deploy"]["run"].append("{boot}")
    assert [trial.facts["migration"] for trial in (await team.run()).trials] == ["additive"] * 3
    [lesson] = team.workspace.lessons.all()
    assert (lesson.status, lesson.facts["migration"]) == ("proven", "additive")


@pytest.mark.exhaustive
async def test_a_pods_changing_name_does_not_earn_a_plan_more_trials(team, service):
    pod = "web-$(wc -l <ledger | tr -d ' ' | tr 0-9 bcdfghjklm | tail -c 2)kqlp"
    service.hook("run-deploy", f"echo error: {pod} is odd; exit 1")
    report = await team.run()
    assert len({trial.failure.output for trial in report.trials}) == 2
    assert (len(report.trials), report.run.question.reason) == (2, "repeated_failure")
