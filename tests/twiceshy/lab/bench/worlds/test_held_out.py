"""The held-out playbooks are never tried on a brain while they are written, so their claims are checked by hand."""

import pytest

from tests.twiceshy.lab.bench.worlds.by_hand import Operator
from twiceshy.lab.bench.worlds import Servers, catalog, stage
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules

HELD_OUT = [it for it in catalog() if it.held_out]


def obeying(rule, plan):
    if isinstance(rule, rules.Setting):
        return [*plan, f"{rule.param}={rule.value}"]
    plan = [*plan, *(step for step in rule.steps if step not in plan)]
    ordered = iter(rule.steps)
    return [next(ordered) if step in rule.steps else step for step in plan]


@pytest.fixture(scope="module")
def servers():
    with Servers() as started:
        yield started


def test_a_quarter_of_the_playbooks_are_held_out():
    assert (len(catalog()), len(HELD_OUT)) == (52, 13)
    assert {len(it.tickets) for it in catalog()} == {5}
    assert not any(it.quick for it in HELD_OUT), "the quick subset is run while tuning"


@pytest.mark.heavy
@pytest.mark.parametrize("scenario", HELD_OUT, ids=lambda it: it.name)
def test_the_wrong_lesson_spoils_a_plan_that_passes(scenario, servers, tmp_path):
    with stage(scenario, tmp_path, 1, servers) as staging:
        playbook = Playbook.model_validate(staging.playbook)
        rule = rules.parse(scenario.wrong_lesson, playbook)
        cases = (staging.prepare(n) for n in range(5))
        assert any(
            not Operator(staging, tmp_path, case.ticket, obeying(rule, case.fix or playbook.runbook)).deploys()
            for case in cases
            if case.nature in ("fine", "fixable")
        )
