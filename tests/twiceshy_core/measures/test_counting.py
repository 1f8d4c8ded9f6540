"""How runs count, from the store's writes to the figures."""

from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.samples import NOW, failure, lesson, rule
from tests.twiceshy_core.measures.past import PLAN, PROMOTION
from twiceshy_core.measures.statistics import mean, rate
from twiceshy_core.review.guides import Guide
from twiceshy_core.runs.records import Trial
from twiceshy_core.store import tallies
from twiceshy_core.store.database import put
from twiceshy_core.store.export import each_run
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.review_tables import guides

# What happened and how it stands, then its kind, the trial that solved it, whether it is a takeover, and its waits.
STORIES = (
    ("pass", "deployed", "ticket", 1, 0, 0),
    ("fail fail pass", "deployed", "ticket", 3, 0, 0),
    ("interrupted pass", "deployed", "ticket", 1, 0, 0),  # by a lock, before it changed anything
    ("approval resume? approve pass", "deployed", "ticket", 1, 0, 120),
    ("approval resume approval approve pass", "deployed", "ticket", 0, 1, 120),
    ("takeover requested resume pass", "deployed", "ticket", 0, 1, 60),
    ("fail no_fix takeover resolve", "resolved", "ticket", 0, 1, 120),
    ("fail no_fix", "needs_human", "ticket", 0, 1, 0),
    ("fail no_fix resume", "running", "ticket", 0, 1, 60),
    ("interrupted abort", "aborted", "ticket", 0, 0, 0),
    ("fail", "running", "undecided", 0, 0, 0),
    ("approval", "needs_human", "undecided", 0, 0, 0),
    ("approval abort", "aborted", "withdrawn", 0, 0, 60),
    ("approval", "superseded", "withdrawn", 0, 0, 0),
)


def test_each_kind_of_run(past):
    for story, status, *_ in STORIES:
        past.run(story, status)
    for stored, (story, _, *expected) in zip(each_run(past.database), STORIES, strict=True):
        found = tallies.tally(stored, {})
        assert [found.kind, found.solved_at, found.sums.get("takeovers", 0), found.sums.get("waited", 0)] == expected, (
            story
        )

    total = past.scorecard().total
    assert (total.runs, total.undecided, total.withdrawn) == (14, 2, 2)
    assert (total.first_try, total.takeovers, total.false_greens) == (rate(3, 10), rate(5, 10), rate(0, 7))
    assert total.solved_by_trial == (rate(3, 10), rate(3, 10), rate(4, 10))
    assert total.trials_to_success == mean([1, 3, 1, 1], least=1)
    assert total.wait_seconds == mean([120, 60, 60, 60, 120, 60, 60])
    assert (total.waiting, total.total_wait_seconds) == (2, 540 + 3540 + 3600)


def test_promotions_and_reruns_do_not_raise_the_first_try_rate(past):
    past.run("fail no_fix abort", "aborted", ticket={"id": "A"})
    past.run(ticket={"id": "A"}, again=True)
    past.run("approval approve pass", promotion=PROMOTION)
    total = past.scorecard().total
    assert (total.first_try, total.reruns, total.promotions) == (rate(0, 1), rate(1, 1), rate(1, 1))
    assert (total.takeovers, total.false_greens, total.tokens_per_deployment.of) == (rate(1, 3), rate(0, 2), 1)


def test_a_run_that_changes_is_counted_once_as_it_now_stands(past):
    run = past.run("fail", "running")
    assert past.scorecard().total.undecided == 1
    past.trial(run, 2, passed=True)
    past.runs.save(run := run.but(status="deployed"))
    assert past.scorecard().total.solved_by_trial == (rate(0, 1), rate(1, 1))
    past.call(run, 100, 0.5)
    assert past.scorecard().total.cost_usd_per_deployment.value == 0.5
    past.runs.save(run.but(incident=""))
    total = past.scorecard().total
    assert (total.runs, total.undecided, total.false_greens, total.solved_by_trial) == (1, 0, rate(1, 1), (rate(0, 1),))


@pytest.mark.parametrize("meanwhile", ["changed", "counted"])
def test_what_another_process_does_meanwhile_is_neither_lost_nor_doubled(past, monkeypatch, meanwhile):
    run = past.run()
    real = tallies.tally

    def interrupted(*arguments):
        monkeypatch.setattr(tallies, "tally", real)
        past.runs.save(run.but(incident="It broke."))
        if meanwhile == "counted":
            past.scorecard()
        return real(*arguments)

    monkeypatch.setattr(tallies, "tally", interrupted)
    tallies.Tallies(past.database).advance()
    assert past.scorecard().total.false_greens == rate(1, 1)


def test_failures_are_paid_for_and_an_unknown_price_is_not_nothing(past):
    past.call(past.run(), 1000, 0.1)
    past.run()
    past.call(failed := past.run("fail no_fix abort", "aborted"), 5000, 0.5)
    total = past.scorecard().total
    assert (total.tokens_per_deployment.value, total.cost_usd_per_deployment.value) == (3000, 0.3)
    past.call(failed, 2000, None)
    total = past.scorecard().total
    assert (total.tokens_per_deployment.value, total.cost_usd_per_deployment.value) == (4000, None)
    assert total.unpriced_calls == 1


def test_runs_that_are_no_attempt_do_not_narrow_the_interval_of_a_cost(past):
    past.call(past.run(), 1000, 0.1)
    past.call(past.run(), 3000, 0.3)
    past.run("approval approve pass", promotion=PROMOTION)
    past.run("", "superseded")
    past.run("", "queued")
    assert past.scorecard().total.tokens_per_deployment == mean([1000, 3000])


def test_pass_k_is_averaged_over_playbooks(past):
    for playbook, story in [("a", "pass")] * 3 + [("a", "fail pass"), ("b", "pass"), ("b", "pass")]:
        past.run(story, ticket={"playbook": playbook})
    card = past.scorecard()
    assert [(each.value, each.of) for each in card.total.pass_k] == [(0.875, 2), (0.75, 2), (0.25, 1), (0, 1)]
    assert [each.value for each in card.playbooks["b"].pass_k] == [1, 1]


def test_a_periods_pass_k_is_of_its_own_tickets(past):
    for playbook, story in [("a", "pass"), ("a", "fail pass"), ("b", "pass"), ("b", "pass")]:
        past.run(story, ticket={"playbook": playbook}, at=NOW)
    past.run(ticket={"playbook": "a"}, at=NOW - timedelta(1))
    earlier, later = past.scorecard().periods.values()
    assert [(each.value, each.of) for each in earlier.pass_k] == [(1, 1)]
    assert [(each.value, each.of) for each in later.pass_k] == [(0.75, 2), (0.5, 2)]


def test_periods_and_filters_cut_at_midnight_utc(past):
    for at in ("01-30T23:59", "01-31T00:00", "02-01T23:59", "02-02T00:00"):  # from a Friday to a Monday
        past.run(at=datetime.fromisoformat(f"2026-{at}Z"))
    past.run(at=datetime(2026, 2, 2, tzinfo=UTC), ticket={"playbook": "other", "environment": "test"})

    def runs(days=40, **options):
        card = past.scorecard(NOW + timedelta(days), **options)
        assert card.total.runs == sum(each.runs for each in card.periods.values())
        return {f"{day:%m-%d}": each.runs for day, each in card.periods.items()}

    assert runs() == {"01-30": 1, "01-31": 1, "02-01": 1, "02-02": 2}
    assert runs(100) == {"01-26": 3, "02-02": 2}
    assert runs(300) == {"01-01": 2, "02-01": 3}
    assert runs(period="week", since=date(2026, 1, 31)) == {"01-26": 2, "02-02": 2}
    assert runs(period="month", since=date(2026, 1, 31), playbook="shop") == {"01-01": 1, "02-01": 2}
    assert runs(environment="test") == {"02-02": 1}
    assert runs(playbook="shop", environment="test") == {}


def test_a_lessons_failure_is_known_again_with_another_tickets_flag(past):
    def failed(flag, error, lessons=()):
        run = past.run("", "aborted", ticket={"flags": {flag: True}})
        past.trial(run, 1, lessons, failure=failure(error))
        return run

    origin = failed("tax", said := "error: the flag tax is off")
    taught = lesson("flags before migrate", id="taught", run_id=origin.id, failure=failure(said).signature)
    Lessons(past.database).save([taught, lesson("wait >= 60", id="by hand"), lesson("route = direct", id="unused")])
    skill = Guide(name="drain", kind="skill", playbooks=("shop",), rules=(rule("pause before migrate"),))
    with past.database.writing() as connection:
        put(connection, guides, skill, name=skill.name, version=1)
    failed("fax", "error: the flag fax is off", ("taught", "by hand"))
    failed("fax", "error: the disk is full", ("taught",))
    past.run(lessons=("taught", "by hand", "drain@1.1"))
    past.run(lessons=("taught",), incident="It broke.")
    assert [(each.id, each.status, each.passed, each.came_back) for each in past.scorecard().lessons] == [
        ("taught", "proven", rate(1, 4), rate(1, 4)),
        ("by hand", "proven", rate(1, 2), None),
        ("drain@1.1", "skill", rate(1, 1), None),
        ("unused", "proven", rate(0, 0), None),
    ]


def test_a_number_that_had_to_grow_has_no_relapse_but_one_that_fails_later_has(past):
    def trial(run, number, wait, **outcome):
        plan = PLAN.but(params={"wait": wait})
        past.runs.save_trial(run.id, Trial(number=number, plan=plan, started_at=NOW, lessons=("a1",), **outcome))

    counter = tallies.Tallies(past.database)  # a server's, which lasts
    run = past.run("fail", "running")
    taught = lesson("wait >= 95", "provisional", id="a1", run_id=run.id, failure=failure().signature)
    Lessons(past.database).save([taught])
    trial(run, 2, 95, failure=failure())
    counter.advance()
    Lessons(past.database).save([taught.but(rule=rule("wait >= 300"), status="proven")])
    trial(run, 3, 300, passed=True)
    past.runs.save(run.but(status="deployed"))
    counter.advance()
    [record] = past.scorecard().lessons
    assert (record.passed, record.came_back) == (rate(1, 1), rate(0, 1))

    trial(past.run("", "aborted"), 1, 300, failure=failure())
    past.run(lessons=("a1",), incident="It broke.")
    [record] = past.scorecard().lessons
    assert (record.passed, record.came_back, record.incidents) == (rate(1, 3), rate(1, 3), 1)


def test_each_playbook_is_compared_with_the_period_before(past):
    def runs(playbook, story, days, times):
        for _ in range(times):
            past.run(story, ticket={"playbook": playbook}, at=NOW - timedelta(days))

    runs("b", "fail pass", 0, 5)
    runs("a", "pass", 29, 5)
    runs("c", "fail pass", 3, 1)
    assert past.scorecard(playbook="b").comparison is None
    runs("b", "pass", 30, 5)
    runs("a", "fail pass", 59, 5)
    runs("c", "pass", 40, 1)
    runs("b", "fail pass", 60, 1)
    comparison = past.scorecard().comparison
    assert (comparison.days, comparison.total.worse, comparison.total.before.first_try) == (30, (), rate(6, 11))
    assert [(name, each.worse, each.better) for name, each in comparison.playbooks.items()] == [
        ("b", ("first_try",), ()),
        ("c", (), ()),  # one ticket each way may be chance
        ("a", (), ("first_try",)),
    ]
    trend = past.scorecard(playbook="b", since=(NOW - timedelta(30)).date()).comparison.total
    assert (trend.recent.first_try, trend.before.first_try) == (rate(5, 10), rate(0, 1))
    assert past.scorecard(since=date.min).comparison is None
