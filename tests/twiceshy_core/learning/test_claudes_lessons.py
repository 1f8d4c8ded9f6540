"""Claude is free to change a plan in ways that no lesson explains, so what it teaches is judged more strictly."""

import pytest

from tests.support.samples import PLAYBOOK, after_trial, failure, lesson, situation
from twiceshy_core.brains.answers import ReflectionAnswer, Unacceptable
from twiceshy_core.learning import lifecycle, reuse
from twiceshy_core.runs.plans import Plan


def by_claude(known, failed, steps, **params):
    known = after_trial(known, failed, Plan(steps=steps.split(), params=params))
    return known.but(trials=(*known.trials[:-1], known.trials[-1].but(brain="claude", playbook_digest=PLAYBOOK.digest)))


@pytest.mark.parametrize(
    ("first", "rule", "second", "status"),
    [
        ("migrate deploy flags", "pause before migrate", "pause migrate deploy flags", "proven"),
        ("migrate deploy drained flags", "pause before migrate", "pause migrate deploy drained flags", "proven"),
        ("migrate deploy flags", "pause before migrate", "pause migrate deploy drained flags", "archived"),
        ("drained migrate deploy flags", "pause before migrate", "pause migrate deploy flags", "archived"),
        ("drained migrate deploy flags", "pause before drained", "migrate deploy flags", "archived"),
        ("migrate deploy flags", "flags before migrate", "flags migrate deploy", "archived"),
        ("migrate deploy flags", None, "pause migrate deploy flags", "advice"),
        ("migrate deploy flags", None, "migrate deploy flags", "archived"),
    ],
)
def test_a_lesson_is_proven_only_if_it_explains_the_pass(first, rule, second, status):
    learned = lesson(rule, "provisional") if rule else lesson("wait = 30", "provisional").but(rule=None)
    passed = by_claude(by_claude(situation(), failure(), first).knowing(learned), None, second)
    assert [each.status for each in lifecycle.after_pass(passed)] == [status]


def verdict(text, rule=""):
    failed = after_trial(situation(), failure("error: could not connect to 10.0.3.7:6432"))
    return ReflectionAnswer(verdict="lesson", text=text, rule=rule).insight(failed)


def test_an_exact_quote_may_hold_an_address():
    assert verdict('migrate said "could not connect to 10.0.3.7:6432". Go direct.', "route = direct").rule


@pytest.mark.parametrize(
    ("text", "rule", "problem"),
    [
        ('migrate said "disk full" and " " and "e".', "", "quotes nothing"),
        ('migrate said "could not connect".', "flags before migrate", "nothing to do"),
        ('migrate said "could not connect".', "route = direct when migration = none", "does not hold"),
    ],
)
def test_an_empty_lesson_is_refused(text, rule, problem):
    with pytest.raises(Unacceptable, match=problem):
        verdict(text, rule)


def test_a_plan_is_reused_only_while_claude_would_know_the_same():
    known = situation(lesson("pause before migrate"))
    trial = by_claude(known, None, "pause migrate deploy flags").trials[0]
    streak = [trial.but(ended_at=trial.started_at)] * 3
    assert reuse.routine_plan(known, streak) == trial.plan
    assert reuse.routine_plan(situation(), streak) is None
    assert reuse.routine_plan(known.but(playbook=PLAYBOOK.but(instructions="New")), streak) is None
    assert reuse.routine_plan(known, [each.but(brain="rules") for each in streak]) is None
