import pytest

from tests.support.samples import NOW, PLAYBOOK, TICKET, after_trial, failure, lesson, rule, situation
from twiceshy_core.brains.situation import Insight
from twiceshy_core.learning import lifecycle, prose


def answering(insight=None):
    return lambda _: insight or Insight(verdict="hand_over", text="No idea.")


def guess(text, **more):
    return lesson(text, "provisional", failure=failure().signature, **more)


def states(lessons):
    return {str(each.rule): each.status for each in lessons}


def test_a_lesson_whose_failure_recurs_is_refuted_and_leaves_the_next_plan():
    failed = after_trial(situation(guess("pause before migrate")), failure())
    reflection = lifecycle.after_failure(failed, answering(Insight(verdict="retry", text="Again.")), NOW)
    assert states(reflection.changed) == {"pause before migrate": "refuted"}
    assert "pause" not in reflection.proposal.plan.steps


def test_a_bound_grows_to_its_limit_before_it_is_refuted():
    first = lifecycle.after_failure(after_trial(situation(guess("wait >= 95")), failure()), answering(), NOW)
    assert first.proposal.plan.params == {"wait": 300}
    second = lifecycle.after_failure(after_trial(situation(*first.changed), failure()), answering(), NOW)
    assert states(second.changed) == {"wait >= 300": "refuted"}


def test_a_pass_proves_the_lessons_that_it_followed_and_archives_the_rest():
    passed = after_trial(situation(guess("deploy before migrate", age=1), guess("migrate before deploy")))
    assert states(lifecycle.after_pass(passed)) == {
        "deploy before migrate": "archived",
        "migrate before deploy": "proven",
    }


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        ({"migration": "a"}, {"migration": "a"}, {"route = direct": "contested", "route = pooler": "proven"}),
        (
            {"commit": "3f9", "migration": "a"},
            {"commit": "c41", "migration": "b"},
            {"route = direct when migration = a": "proven", "route = pooler when migration = b": "proven"},
        ),
        (
            {"migration": "a"},
            {"migration": "a", "label:hot": "yes"},
            {"route = direct when label:hot = no": "proven", "route = pooler when label:hot = yes": "proven"},
        ),
    ],
)
def test_passing_against_a_proven_lesson_narrows_or_contests_it(then, now, expected):
    known = situation(lesson("route = direct", age=9, facts=then), guess("route = pooler", facts=now), facts=now)
    assert states(lifecycle.after_pass(after_trial(known))) == expected


def test_only_lessons_that_stand_and_fit_the_playbook_bind():
    lessons = [lesson("pause before migrate", status) for status in ("advice", "refuted", "contested", "retired")]
    lessons += [lesson("wait >= 60", playbook_version=2), lesson("wait >= 70 when migration = additive")]
    lessons += [lesson("drained before smoke"), lesson("route = direct")]
    known = situation(*lessons).but(playbook=PLAYBOOK.but(steps={}))
    assert [each.id for each in known.binding] == ["route = direct"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('It failed with "broken". Pause first.', "does not name the failed step"),
        ('migrate said "deadlock". Pause first.', "quotes nothing"),
        ('migrate said "broken". Be more careful.', "generic advice"),
        ('migrate said "broken". One. Two. Three.', "three sentences"),
    ],
)
def test_ungrounded_prose_is_refused(text, problem):
    brain = answering(Insight(verdict="lesson", text=text, rule=rule("pause before migrate")))
    reflection = lifecycle.after_failure(after_trial(situation(), failure()), brain, NOW)
    assert (reflection.changed, reflection.proposal) == ((), None)
    assert problem in reflection.insight.text


def test_written_prose_passes_the_check_and_holds_no_personal_data():
    failed = failure('error: "ann@example.com" from 203.0.113.9 holds a lock. Really. Yes. ' + "word " * 200)
    text = prose.write(failed, rule("deploy before drained before migrate"))
    assert prose.objection(text, failed) is None
    assert "example.com" not in text
    assert "203." not in text


def test_the_logs_verdict_is_the_error_and_not_the_pointer_after_it():
    logs = "DataError: value too long\n(Background on this error at: https://sqlalche.me/e/20/9h9h)"
    assert failure(logs=logs).logged == "DataError: value too long"


def test_failures_are_the_same_apart_from_times_ids_ports_and_pids():
    one = failure("step 1 ok\n12:00:01 error: pod api-7f9c6-xkqlp (pid 41) refused 10.0.0.1:5432 after 30s")
    two = failure("13:14:15 error: pod api-66d4b-zzwrt (pid 977) refused 10.0.0.7:6432 after 60s\n  at x.y(Z.java:3)")
    assert one.signature == two.signature
    others = [one.but(step="deploy"), failure("error: disk full"), one.but(logs="KeyError: 'plan'")]
    assert one.signature not in {other.signature for other in others}


@pytest.mark.parametrize(
    ("text", "failed", "expected"),
    [
        ("flags before migrate", "smoke", "archived"),
        ("pause before migrate", "deploy", "archived"),
        ("deploy before migrate", "deploy", "archived"),
        ("route = direct", "deploy", "archived"),
        ("pause before migrate", "migrate", "proven"),
        ("migrate before drained before smoke", "smoke", "proven"),
        ("wait >= 60", "deploy", "proven"),
    ],
)
def test_a_pass_proves_no_lesson_about_a_step_that_had_finished_and_stayed_applied(text, failed, expected):
    steps = {"migrate": PLAYBOOK.migrate.but(run=("{route}",)), "deploy": PLAYBOOK.deploy.but(run=("{wait}",))}
    fresh = situation(flags={"a": False}).but(playbook=PLAYBOOK.but(**steps), ticket=TICKET.but(flags={"a": True}))
    [first] = after_trial(fresh, failure(step=failed)).trials
    passed = after_trial(fresh.but(trials=(first.but(kept=("migrate",)),)).knowing(guess(text)))
    assert states(lifecycle.after_pass(passed)) == {text: expected}


def test_a_lesson_that_an_earlier_release_wrote_is_still_refuted_by_its_failure():
    written = lesson("pause before migrate", "provisional", failure=failure().former_signature)
    reflection = lifecycle.after_failure(after_trial(situation(written), failure()), answering(), NOW)
    assert states(reflection.changed) == {"pause before migrate": "refuted"}
