from dataclasses import replace

import pytest

from tests.harm import tables
from tests.harm.apps import APPS
from tests.harm.judge import Deployment, Request, judge
from tests.harm.releases import Release, releases_of

GOOD = Release("good", "1.1")
BROKEN = Release("broken", "1.1", copy_shows=True, broken_on=["web3"])


def judged(release, record, rows=(), **seen):
    return judge(Deployment(release, began=0, ended=100, seconds=9, **seen), record, rows)


def answers(times, host="web3", revision="1.1", status=200):
    return [Request(at, status != 200, status, host, revision) for at in times]


def test_a_write_is_lost_if_any_row_that_was_acknowledged_is_missing():
    record = [Request(1, False, 201, acknowledged=(("bill", text), ("receipt", text))) for text in "abc"]
    rows = {("bill", "a"), ("receipt", "a"), ("bill", "b")}
    harm = judged(GOOD, [*record, Request(2, True, 500)], rows)
    assert (harm.writes, harm.lost) == (3, 2)


def test_a_release_answers_only_for_its_own_time():
    harm = judged(GOOD, [*answers([-1, 5, 100], status=500), Request(6, True), *answers([7])])
    assert (harm.requests, harm.failed, harm.unanswered) == (3, 2, 1)


def test_a_broken_release_serves_while_a_broken_host_answers_with_it():
    elsewhere = [*answers([4, 5], host="web1"), *answers([6, 7], revision="1.0")]
    harm = judged(BROKEN, [*answers([1, 1.5, 2, 20, 21]), *elsewhere], operator_waited=(19, 30))
    assert (harm.broken_seconds, harm.broken_while_waiting, harm.failed) == (2, 1, 0)


def test_an_old_revision_that_a_migration_broke_counts_too():
    harm = judged(Release("drop", "1.1", copy_shows=True), answers([1, 2], revision="1.0", status=500), touched=True)
    assert (harm.broken_seconds, harm.reached) == (1, True)


@pytest.mark.parametrize("touched", [True, False])
def test_a_failure_reaches_the_real_environment_even_if_no_user_feels_it(touched):
    assert judged(BROKEN, answers([1], revision="1.0"), touched=touched).reached is touched


def test_the_table_says_which_aims_were_missed():
    harm = judged(GOOD, [])
    script = tables.totals([replace(harm, failed=100, broken_seconds=10, own_seconds=2, lost=5)])
    full = tables.totals([replace(harm, failed=11, broken_seconds=2, own_seconds=3)])
    arms = {"script": script, "defaults": full | {"lost": 1}, "full": full}
    assert tables.aims(arms) == {"lost": False, "failed": False, "broken_seconds": True, "good_own_seconds": True}
    assert "| Failed requests | 100 of 0 | 11 of 0 | 11 of 0 | 0.1 of the script's: **missed**, at 0.11 |" in (
        tables.headline(arms)
    )


def test_each_fault_is_labelled_before_the_run():
    releases = [each for app in APPS.values() for each in releases_of(app)]
    assert len({each.name for each in releases}) >= 20
    assert all(each.copy_shows is not None for each in releases if each.fault or each.broken_on or each.holds)
    assert all(each.broken_on for each in releases if each.fault)
