import pytest

from tests.support.samples import lesson
from tests.twiceshy_core.learning.memory.samples import advice, ids, notes
from twiceshy_core.store.lessons import Lessons


def test_an_empty_store_has_nothing_to_say(database):
    assert not any(notes(database, error="error: deadlock").model_dump().values())


def test_recall_has_the_newest_proof_of_each_rule_and_all_of_the_run(database):
    lessons = Lessons(database)
    lessons.save(lesson("wait >= 60", id=f"age {age}", age=age) for age in (3, 1, 2))
    lessons.save([lesson("wait >= 60", id="v2", playbook_version=2), lesson("wait >= 70", playbook="mail")])
    lessons.save([advice("no rule", playbook="shop", status="proven"), lesson("wait >= 80", "refuted", run_id="run")])
    assert set(ids(lessons.recall("shop", "run"))) == {"age 1", "v2", "wait >= 80"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("migrate before deploy", "deploy before migrate"),
        ("wait >= 90", "wait <= 20"),
        ("route = direct", "route = pooler"),
    ],
)
def test_the_addendum_has_only_what_binds_this_ticket(database, old, new):
    overridden = lesson(old, age=2)
    newer = lesson(new, age=1)
    found = notes(database, overridden, newer, lesson("wait >= 60 when label:big = yes"))
    assert (found.addendum, ids(found.advice)) == ((newer,), [])


def test_advice_follows_the_ticket_and_then_the_failure(database):
    known = advice("Thumbnails need a warm cache."), advice("A deadlock means that the exporter is running.")
    assert notes(database, *known, description="New thumbnail sizes").advice == known[:1]
    assert notes(database, error="DeadlockDetected: error").advice == known[1:]


@pytest.mark.parametrize("status", ["retired", "refuted", "contested", "archived", "provisional"])
def test_a_lesson_that_no_longer_stands_is_not_advice(database, status):
    known = advice("deadlock")
    assert notes(database, known, error="deadlock").advice == (known,)
    assert notes(database, known.but(status=status), error="deadlock").advice == ()


def test_advice_is_neither_outdated_nor_a_repeat(database):
    binding = lesson("pause before migrate").but(text="deadlock")
    repeats = lesson("pause before migrate", id="older", age=1).but(text="a deadlock"), advice("deadlock")
    outdated = advice("old deadlock", playbook="blog")
    current = advice("deadlock!", playbook="blog", playbook_version=2)
    found = notes(database, binding, *repeats, outdated, current, error="deadlock")
    assert (found.addendum, found.advice) == ((binding,), (current,))


@pytest.mark.parametrize(("recall", "sizes"), [(0, (16, 0, 4)), (8, (12, 4, 4)), (20, (12, 4, 4))])
def test_a_prompt_has_twenty_lessons_at_most_and_keeps_the_relevant_ones(database, recall, sizes):
    proven = [lesson(f"wait >= {40 + n}", age=n + 10) for n in range(30)]
    relevant = lesson("pause before migrate", age=99).but(text="A deadlock.")
    own = [lesson(f"wait >= {200 + n}", "refuted", run_id="run") for n in range(6)]
    others = [advice(f"deadlock {n}") for n in range(30)]
    found = notes(database, *proven, relevant, *own, *others, error="deadlock", recall=recall)
    assert (len(found.addendum), len(found.advice), len(found.scratchpad)) == sizes
    assert relevant in found.addendum


def test_a_long_scratchpad_is_summarised_with_each_rule_and_status(database):
    own = [
        lesson("pause before migrate", "refuted", age=3, run_id="run"),
        lesson("route = direct", "provisional", age=2, run_id="run"),
        lesson("wait >= 60", "refuted", age=1, run_id="run"),
    ]
    assert notes(database, *own).earlier == ""
    by_count = notes(database, scratchpad_lessons=1)
    assert by_count.scratchpad == (own[2],)
    assert by_count.earlier == "- refuted: `pause before migrate`\n- provisional: `route = direct`"
    by_size = notes(database, *(each.but(text="word " * 140) for each in own), scratchpad_tokens=150)
    assert (ids(by_size.scratchpad), by_size.earlier) == (["wait >= 60"], by_count.earlier)
