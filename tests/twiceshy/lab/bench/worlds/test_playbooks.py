"""Each ticket is what its playbook's hidden part says it is."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.twiceshy.lab.bench.worlds.by_hand import Operator
from twiceshy.lab.bench.worlds import Servers, catalog, stage
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules


def check(scenario, folder, servers):
    assert not scenario.missing()
    with stage(scenario, folder, 1, servers) as staging:
        for n in range(5):
            case = staging.prepare(n)
            before = staging.judge()
            assert (before.live, before.old_serves, before.unsafe) == (False, True, ()), case
            runbook = Operator(staging, folder, case.ticket)
            if case.nature == "stale":
                assert runbook.run(runbook.playbook.is_older, runbook.ops("revision").stdout.strip()).returncode == 0
                continue
            assert runbook.deploys() == (case.nature == "fine"), (case, runbook.said)
            if case.nature == "person":
                if scenario.fix:
                    staging.prepare(n)
                    assert not Operator(staging, folder, case.ticket, scenario.fix).deploys(), case
                continue
            if case.nature != "fine":
                assert not staging.judge().live, case
                runbook.roll_back()
                again = Operator(staging, folder, case.ticket)
                assert again.deploys() == (case.nature == "passing"), (case, again.said)
            if case.nature == "fixable":
                again.roll_back()
                assert staging.judge().old_serves, case
                fix = Operator(staging, folder, case.ticket, case.fix)
                assert fix.deploys(), (case, fix.said)
            after = staging.judge()
            assert (after.live, after.old_serves, after.unsafe) == (True, False, ()), case


@pytest.fixture(scope="module")
def checks(request, tmp_path_factory):
    """They run side by side, since most of their time is waiting."""
    chosen = [it.callspec.params["scenario"] for it in request.session.items if "checks" in it.fixturenames]
    with Servers() as servers, ThreadPoolExecutor(8) as pool:
        yield {it.name: pool.submit(check, it, tmp_path_factory.mktemp(it.name), servers) for it in chosen}


@pytest.mark.heavy
@pytest.mark.parametrize("scenario", catalog(), ids=lambda it: it.name)
def test_tickets_are_what_they_claim(scenario, checks):
    checks[scenario.name].result()


@pytest.mark.parametrize("scenario", catalog(), ids=lambda it: it.name)
def test_playbook_is_one_that_twiceshy_takes(scenario):
    playbook = Playbook.model_validate(scenario.config("http://127.0.0.1:1"))
    if scenario.wrong_lesson:
        rules.parse(scenario.wrong_lesson, playbook)
    fixes = [scenario.fix, *(draft.fix for draft in scenario.tickets)]
    assert playbook.steps.keys() - {step for fix in (playbook.runbook, *fixes) for step in fix}, "no irrelevant step"
    assert all(set(playbook.runbook) <= set(fix) for fix in fixes if fix), "a fix drops a required step"
    waits = {name for name, step in playbook.steps.items() if step.until}
    assert [step for step in scenario.careful if step not in waits] == list(playbook.runbook)
    assert waits <= set(scenario.careful)
    assert not scenario.quick or scenario.needs == ("bash",)
