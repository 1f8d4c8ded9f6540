"""Claude is free to change a plan in ways that no lesson explains, so what it teaches is judged more strictly."""

import pytest

from tests.support.samples import NOW, PLAYBOOK, TICKET, after_trial, failure, lesson, rule, situation
from twiceshy_core.brains.answers import ReflectionAnswer, Unacceptable
from twiceshy_core.brains.situation import Insight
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
    assert reuse.routine_plan(known, streak, [lesson("wait >= 60", age=1)]) == trial.plan
    assert reuse.routine_plan(known, streak, [lesson("wait >= 60", age=-1)]) is None


PROSE = lesson("wait = 30", "advice").but(rule=None)


@pytest.mark.parametrize(
    ("known", "advice", "is_settled"),
    [
        (situation(), [], True),
        (situation(lesson("pause before migrate")), [], True),
        (situation().but(ticket=TICKET.but(description=" \r\n")), [], True),
        (situation().but(ticket=TICKET.but(description="Drops a column")), [], False),
        (situation().but(playbook=PLAYBOOK.but(instructions="Pause on Fridays")), [], False),
        (situation(PROSE.but(run_id="run")), [], False),
        (situation(), [PROSE], False),
        (situation(), [lesson("pause before migrate")], False),
        (situation(), [lesson("migrate before deploy"), lesson("flags before migrate")], True),
        (situation().but(playbook=PLAYBOOK.but(steps={})), [lesson("pause before migrate")], True),
        (after_trial(situation(), failure()), [], False),
    ],
)
def test_the_planner_is_needed_only_when_there_is_something_to_decide(known, advice, is_settled):
    assert reuse.before_trial(known, lifecycle.propose(known), advice, ()).is_settled == is_settled


def reflected(failed, said, **more):
    insight = Insight(verdict="lesson", text='migrate said "error: broken".', rule=said and rule(said), **more)
    return lifecycle.after_failure(failed, lambda _: insight, NOW)


@pytest.mark.parametrize(
    ("first", "said", "is_settled"),
    [
        ("migrate deploy flags", "pause before migrate", True),
        ("migrate deploy flags", None, False),
        ("migrate deploy drained flags", "pause before migrate", False),
    ],
)
def test_a_rule_needs_no_planner_unless_claude_had_left_the_runbook(first, said, is_settled):
    failed = by_claude(situation(), failure(), first)
    assert reuse.after_failure(failed, reflected(failed, said)).proposal.is_settled == is_settled


@pytest.mark.parametrize("said", ["route = pooler", None])
def test_a_lesson_for_one_ticket_is_not_kept_and_unseats_no_other(said):
    once = lesson("wait = 30", "provisional", this_ticket_only=True).but(rule=said and rule(said))
    failed = after_trial(situation(lesson("route = direct", age=1)), failure())
    passed = after_trial(failed.knowing(once, lesson("pause before migrate", "provisional")))
    statuses = {each.id: each.status for each in lifecycle.after_pass(passed)}
    assert statuses == {once.id: "archived", "pause before migrate": "proven"}


def test_a_number_that_code_raises_can_still_be_marked_as_for_one_ticket():
    failed = after_trial(situation(), failure())
    again = after_trial(failed.knowing(*reflected(failed, "wait >= 60").changed), failure())
    [grown] = reflected(again, "wait >= 90", this_ticket_only=True).changed
    assert (str(grown.rule), grown.this_ticket_only) == ("wait >= 300", True)
