from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from twiceshy_core.config import promql
from twiceshy_core.config.copies import Copy
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.watch import Watch
from twiceshy_core.messages.watches import findings, why_undecided
from twiceshy_core.runs.watches import INFINITE, Reading, Series, Track, Watched

START = datetime(2026, 1, 1, tzinfo=UTC)
EVERY = timedelta(seconds=30)
GOOD = 0.001
BAD = 0.4
EMPTY = Reading(gap="the query matched no series", is_empty=True)
DOWN = Reading(gap="Prometheus got no answer")


def reading(value):
    return value if isinstance(value, Reading) else Reading(low=Series(value=value), high=Series(value=value))


def watch(*values, before=GOOD, minutes=5, **check):
    """The last value repeats until there is a verdict."""
    track = Track(label="errors", **(check or {"max": "0.01"})).starting_from(reading(before), None)
    watched = Watched(length=timedelta(minutes=minutes), tolerate=1, deployed_at=START, tracks=(track,))
    count = 0
    while watched.result == "unfinished":
        value = values[min(count, len(values) - 1)]
        watched = watched.after((reading(value),), START + count * EVERY, EVERY if count else timedelta())
        count += 1
    return watched


@pytest.mark.parametrize(
    ("values", "result", "samples"),
    [
        ([GOOD], "passed", 11),
        ([0.01], "passed", 11),
        ([GOOD, BAD, GOOD], "passed", 11),
        ([GOOD, BAD], "failed", 3),
        ([GOOD, INFINITE], "failed", 3),
        ([BAD, DOWN, BAD], "failed", 3),
        ([GOOD, BAD] * 6, "failed", 6),
        ([GOOD] * 10 + [BAD], "failed", 12),
        ([GOOD] * 10 + [BAD, GOOD], "passed", 12),
        ([EMPTY], "undecided", 11),
        ([GOOD, DOWN, DOWN, GOOD], "passed", 13),
        ([GOOD, GOOD, DOWN], "undecided", 12),
        ([DOWN] * 8 + [GOOD] + [DOWN] * 8 + [GOOD, DOWN], "undecided", 21),
    ],
)
def test_the_verdict_and_when_it_comes(values, result, samples):
    watched = watch(*values)
    assert (watched.result, watched.tracks[0].samples) == (result, samples)


def test_no_data_may_be_fine_but_a_prometheus_that_is_down_never_is():
    assert [watch(each, max="0.01", allow_no_data=True).result for each in (EMPTY, DOWN)] == ["passed", "undecided"]


def test_a_limit_may_follow_the_value_from_before():
    assert watch(0.3, before=0.2, max="before + 50% + 0.01").result == "passed"
    failure = watch(70, before=100, min="before - 20%").failure
    assert failure.headline == "errors was 70, below its min of 80 (before - 20%)"
    assert failure.signature == watch(12.5, before=90, min="before - 20%").failure.signature
    assert "no value from before" in why_undecided(watch(0.3, before=DOWN, max="before + 50%"), "r1")


def test_a_check_that_was_already_failing_never_fails_the_release():
    watched = watch(BAD, before=BAD)
    assert (watched.result, watched.failure) == ("undecided", None)
    assert "was already failing before any change, when it was 0.4" in why_undecided(watched, "r1")
    much_worse = watch(0.9, before=0.02)
    assert (much_worse.result, much_worse.tracks[0].samples) == ("undecided", 2)


def test_the_old_releases_errors_get_time_to_leave_the_window():
    fading = [BAD] * 15 + [GOOD]
    watched = watch(*fading, before=BAD, max="0.01", window=timedelta(minutes=10))
    assert (watched.result, watch(*fading, before=BAD).result) == ("passed", "undecided")
    assert "already failing" in findings(watched.tracks[0])


def test_a_long_watch_keeps_few_points_but_its_spike():
    points = watch(*[GOOD] * 100, BAD, GOOD, minutes=200).tracks[0].points
    assert (len(points), points[0].second, points[-1].second) == (120, 0, 12_000)
    assert [point.value for point in points if point.quality == "bad"] == [BAD]


def test_a_placeholder_stays_data_in_a_query():
    query = """a{b="{revision}", c=~"{revision}", d='{revision}'}[{range}] # {revision}"""
    filled = promql.filled(query, {"revision": "1.2\"'", "range": "1m30s"})
    assert filled == r"""a{b="1.2\"'", c=~"1\\.2\"'", d='1.2"\''}[1m30s] """
    assert promql.window(f'{filled} / b{{c="[9h]"}}[1m:10s]') == timedelta(seconds=90)


@pytest.mark.parametrize(
    ("check", "says"),
    [
        ({}, "give `max` or `min`"),
        ({"max": "5%"}, "write a number"),
        ({"max": "NaN"}, "write a number"),
        ({"max": 1, "min": 2}, "no value could pass"),
        ({"max": 1, "query": "errors_{revision}"}, "in double quotes"),
        ({"max": 1, "querry": "up"}, "did you mean 'query'"),
    ],
)
def test_a_mistake_in_a_check_is_named(check, says):
    with pytest.raises(ValidationError, match=says):
        Watch.model_validate({"checks": [{"prometheus": "http://prometheus:9090", "query": "up"} | check]})


def playbook(**fields):
    copy = {"create": ["make"], "destroy": ["drop"], "vars": {"place": "copy"}, "steps": ["deploy"]}
    known = {
        "environments": {"staging": {"vars": {"place": "real"}, "rehearsal": copy}},
        "deploy": {"run": ["deploy", "{place}"]},
        "smoke": {"checks": [{"run": ["check", "{place}"]}]},
    }
    return Playbook.model_validate(known | fields)


def test_a_step_may_be_named_watch_only_where_there_is_no_watch():
    steps = {"watch": {"run": ["true"]}}
    assert "watch" in playbook(steps=steps).step_names
    with pytest.raises(ValidationError, match="'watch' is a built-in step"):
        playbook(steps=steps, watch={"checks": [{"run": ["true"]}]})


@pytest.mark.parametrize(("place", "is_asked"), [("{place}", True), ("real", False)])
def test_a_rehearsal_has_no_watch_and_asks_is_broken_only_of_the_copy(place, is_asked):
    deploy = {"run": ["deploy", "{place}"], "is_broken": ["crashed", place]}
    copy = Copy("shop", playbook(deploy=deploy, watch={"checks": [{"run": ["true"]}]}), "staging")
    assert (copy.fault(), copy.playbook.watch, bool(copy.playbook.deploy.is_broken)) == (None, None, is_asked)
