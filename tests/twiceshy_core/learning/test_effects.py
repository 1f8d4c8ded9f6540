"""What binds a playbook now, and why."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import PLAYBOOK, lesson, situation
from twiceshy_core.learning import lifecycle
from twiceshy_core.learning.effects import Effects

INDEX = " when migration = index"


def proven(*rules):
    """Oldest first, with the ids a, b, c and so on."""
    return [lesson(rule, age=-age, id=chr(ord("a") + age)) for age, rule in enumerate(rules)]


@pytest.mark.parametrize(
    ("rules", "state", "rivals", "said"),
    [
        (["flags before migrate"], "in_force", "", "It binds every ticket."),
        (["flags before migrate", "wait >= 60", "migrate before flags"], "overridden", "c", "overridden by lesson c"),
        (["wait >= 60", "wait <= 20"], "overridden", "b", "overridden by lesson b (`wait <= 20`)"),
        (["wait >= 60", "wait >= 90"], "in_force", "", "It binds every ticket."),
        (["flags before migrate", "migrate before deploy", "deploy before flags"], "overridden", "bc", "and lesson c"),
        (["route = direct", "route = pooler" + INDEX], "in_force", "b", "except when `migration = index`. Then it"),
        (["route = direct", "route = pooler when label:fix = no"], "in_force", "b", "except when `label:fix = no`"),
        (["route = direct" + INDEX, "route = pooler"], "overridden", "b", "It binds no plan"),
        (["route = direct" + INDEX, "route = pooler when migration = none"], "in_force", "", "binds tickets with"),
        (["wait >= 60", "wait <= 20", "wait >= 90" + INDEX], "in_force", "b", "It binds only when `migration = index`"),
        (["pause before drained"], "in_force", "", "only plans that have drained"),
        (["wait >= 60 when environment = stage"], "inapplicable", "", "did you mean 'staging'?"),
    ],
)
def test_the_oldest_of_these(rules, state, rivals, said):
    known = proven(*rules)
    effect = Effects(PLAYBOOK, known).of(known[0])
    assert (effect.state, "".join(each.id for each in effect.overridden_by)) == (state, rivals)
    assert said in effect.why


@pytest.mark.parametrize(
    ("retired", "rules", "imposing"),
    [
        ("flags before migrate", ["wait >= 60", "flags before migrate"], "b"),
        ("flags before migrate", ["flags before migrate" + INDEX], "a"),
        ("flags before migrate", ["flags before migrate", "migrate before flags"], ""),
        ("flags before deploy", ["flags before migrate"], "a"),
        ("pause before migrate", ["pause before drained", "drained before migrate", "wait >= 60"], "ab"),
        ("wait >= 60", ["wait >= 40", "wait >= 90"], "b"),
    ],
)
def test_what_still_imposes_a_retired_rule(retired, rules, imposing):
    effect = Effects(PLAYBOOK, proven(*rules)).of(lesson(retired, "retired"))
    assert (effect.label, "".join(each.id for each in effect.imposed_by)) == ("retired", imposing)


def test_a_rule_that_the_playbook_follows_by_itself_or_no_longer_has_the_step_for():
    assert (
        "follows `migrate before deploy` by itself"
        in Effects(PLAYBOOK, []).of(lesson("migrate before deploy", "retired")).why
    )
    [effect] = Effects(PLAYBOOK.but(steps={}), proven("pause before migrate")).all()
    assert (effect.label, "unknown step 'pause'" in effect.why) == ("inapplicable", True)


ORDERS = [f"{a} before {b}" for a in ("flags", "migrate", "deploy", "pause") for b in ("migrate", "deploy") if a != b]
RULES = st.tuples(
    st.sampled_from([*ORDERS, "wait >= 60", "wait <= 20", "route = direct", "route = pooler"]),
    st.sampled_from(["", "", INDEX, " when migration = none", " when label:fix = no"]),
).map("".join)
FACTS = st.sampled_from([{}, {"migration": "index"}, {"migration": "none", "label:fix": "yes"}])


@given(st.lists(RULES, max_size=6, unique=True), FACTS)
def test_it_agrees_with_the_plan_that_a_run_would_make(rules, facts):
    known = proven(*rules)
    proposed = lifecycle.propose(situation(*known, facts=facts))
    effects = Effects(PLAYBOOK, known, facts)
    assert effects.plan() == proposed.plan
    for state, ids in (("in_force", {each.id for each in proposed.lessons}), ("overridden", set(proposed.overridden))):
        assert {each.lesson.id for each in effects.all() if each.state == state} == ids
    assert all(proposed.plan.follows(each.rule, PLAYBOOK) for each in proposed.lessons)
