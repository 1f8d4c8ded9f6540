"""The record of a watch, and the rules by which its samples pass or fail a release."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple, Self

from twiceshy_core.config.steps import WATCH
from twiceshy_core.config.watch import limit
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure

INFINITE = 1e300
"""Stands for +Inf, which JSON lacks."""
LONGEST_WINDOW = timedelta(hours=1)
"""Older errors are given no longer than this to leave a query's range."""
_POINTS = 120  # of all the checks together, since a trial's record travels through Temporal's history
_FEWEST_POINTS = 20

Quality = Literal["good", "bad", "no_data"]
Result = Literal["unfinished", "passed", "failed", "undecided"]


class Series(Model):
    value: float
    labels: str = ""


class Reading(Model):
    """What one check gave, once."""

    low: Series | None = None
    high: Series | None = None
    failure: Failure | None = None
    """Of a smoke check."""
    gap: str | None = None
    """Why some or all of the data is missing."""
    is_empty: bool = False
    """Prometheus answered, but had no number."""
    is_refused: bool = False
    """The gap is a mistake in the playbook or in the worker's secrets, which no waiting can mend."""


class Point(NamedTuple):
    second: float
    """Since the deploy."""
    value: float | None
    quality: Quality


class Track(Model):
    """One check, through one watch."""

    label: str
    max: str | None = None
    min: str | None = None
    allow_no_data: bool = False
    window: timedelta = timedelta()
    """How far back its query looks."""
    before: Reading = Reading()
    was_failing: Reading | None = None
    """What it gave before any change, if that was bad."""
    points: tuple[Point, ...] = ()
    samples: int = 0
    bad: int = 0
    missing: int = 0
    bad_in_a_row: int = 0
    good_in_a_row: int = 0
    seen_for: timedelta = timedelta()
    bad_for: timedelta = timedelta()
    blind_for: timedelta = timedelta()
    """Since its last sample with data."""
    last: Reading = Reading()
    """The latest with data."""
    gap: str | None = None
    """Why the latest sample without data had none."""

    @property
    def is_metric(self) -> bool:
        return bool(self.max or self.min)

    @property
    def ceiling(self) -> float | None:
        return _limit(self.max, self.before.high)

    @property
    def floor(self) -> float | None:
        return _limit(self.min, self.before.low)

    def starting_from(self, reading: Reading, earlier: Self | None) -> Self:
        """An earlier trial's errors must not loosen a limit, so its value from before is kept."""
        track = self.but(before=earlier.before if earlier and earlier.before.high else reading)
        return track.but(was_failing=reading if track.quality(reading) == "bad" else None)

    def is_same_check(self, other: Self) -> bool:
        return (self.label, self.max, self.min) == (other.label, other.max, other.min)

    def quality(self, reading: Reading) -> Quality:
        if reading.failure or self._is_above(reading) or self._is_below(reading):
            return "bad"
        return "no_data" if self._gap(reading) else "good"

    def worst(self, reading: Reading) -> Series | None:
        return reading.high if self.max and not self._is_below(reading) else reading.low

    def value(self, reading: Reading) -> float | None:
        return series.value if (series := self.worst(reading)) else None

    def breach(self, reading: Reading) -> str:
        """A bad reading, in words that follow the check's label."""
        if not (series := self.worst(reading)):
            return f"failed: {reading.failure.brief}" if reading.failure else "failed"
        if self._is_below(reading):
            return f"was {number(series.value)}, below its min of {self.limit_in_words(self.min, self.floor)}"
        return f"was {number(series.value)}, above its max of {self.limit_in_words(self.max, self.ceiling)}"

    @staticmethod
    def limit_in_words(bound: str | None, value: float | None) -> str:
        if value is None:
            return bound or ""
        return number(value) + f" ({bound})" * (bound or "").startswith("before")

    def after(self, reading: Reading, second: float, span: timedelta, most_points: int) -> Self:
        """With one more sample, which stands for the `span` since the last."""
        quality = self.quality(reading)
        points = self._thinned((*self.points, Point(second, self.value(reading), quality)), most_points)
        track = self.but(points=points, samples=self.samples + 1)
        if quality == "no_data":
            return track.but(missing=self.missing + 1, blind_for=self.blind_for + span, gap=self._gap(reading))
        track = track.but(last=reading, seen_for=self.seen_for + span, blind_for=timedelta())
        if quality == "good":
            return track.but(bad_in_a_row=0, good_in_a_row=self.good_in_a_row + 1)
        return track.but(
            bad=self.bad + 1, bad_in_a_row=self.bad_in_a_row + 1, good_in_a_row=0, bad_for=self.bad_for + span
        )

    @property
    def is_twice_as_bad(self) -> bool:
        """As it was before any change."""
        then = self.was_failing and self.worst(self.was_failing)
        now = self.worst(self.last)
        if not (then and now):
            return False
        if self._is_below(self.last):
            return then.value - now.value > abs(then.value) / 2
        return now.value - then.value > abs(then.value)

    def _gap(self, reading: Reading) -> str | None:
        if reading.gap and not (reading.is_empty and self.allow_no_data):
            return reading.gap
        lacks_a_limit = (self.max and self.ceiling is None) or (self.min and self.floor is None)
        return "there is no value from before the release to compare with" if reading.high and lacks_a_limit else None

    def _is_above(self, reading: Reading) -> bool:
        return bool(reading.high and self.ceiling is not None and reading.high.value > self.ceiling)

    def _is_below(self, reading: Reading) -> bool:
        return bool(reading.low and self.floor is not None and reading.low.value < self.floor)

    def _thinned(self, points: tuple[Point, ...], most: int) -> tuple[Point, ...]:
        """Of the two that are closest in time, the more alarming stays. So do the first and the last."""
        if len(points) <= most:
            return points
        at = min(range(1, len(points) - 2), key=lambda each: points[each + 2].second - points[each - 1].second)
        sign = 1 if self.max else -1
        kept = max(
            points[at : at + 2],
            key=lambda each: (("good", "no_data", "bad").index(each.quality), sign * (each.value or 0)),
        )
        return (*points[:at], kept, *points[at + 2 :])


class Watched(Model):
    """One watch of one trial."""

    is_first_wave: bool = False
    length: timedelta
    tolerate: int
    deployed_at: datetime
    tracks: tuple[Track, ...]
    watched_for: timedelta = timedelta()
    """It leaves out any time in which no worker was up."""
    cut_by: str | None = None
    """The rollback or the hotfix that did not wait for its end."""

    def after(self, readings: tuple[Reading, ...], at: datetime, span: timedelta) -> Self:
        second = round((at - self.deployed_at).total_seconds(), 2)
        most = max(_POINTS // len(self.tracks), _FEWEST_POINTS)
        tracks = (track.after(each, second, span, most) for track, each in zip(self.tracks, readings, strict=True))
        return self.but(tracks=tuple(tracks), watched_for=self.watched_for + span)

    @property
    def result(self) -> Result:
        """A check with no data does not end the watch while another could still fail the release."""
        results = {self.result_of(track) for track in self.tracks}
        order: tuple[Result, ...] = ("failed", "unfinished", "undecided", "passed")
        if "failed" not in results and any(map(self._is_much_worse, self.tracks)):
            return "undecided"
        return next(each for each in order if each in results)

    def result_of(self, track: Track) -> Result:
        is_often_bad = track.bad_in_a_row and track.bad > self.tolerate and track.bad_for > self.length / 5
        if not track.was_failing and (track.bad_in_a_row > self.tolerate or is_often_bad):
            return "failed"
        if track.blind_for >= self.length or self._is_much_worse(track):
            return "undecided"
        if track.seen_for < self.length and self.watched_for < 2 * self.length:  # time without data is made up for
            return "unfinished"
        if track.seen_for < self.length / 2:
            return "undecided"
        if not track.was_failing:
            return "unfinished" if track.bad_in_a_row else "passed"
        if track.good_in_a_row > self.tolerate or not track.bad:
            return "passed"
        may_recover = self.watched_for < time_to_clear(track.window) or not (track.bad_in_a_row or track.blind_for)
        return "unfinished" if may_recover and self.watched_for < self.length + LONGEST_WINDOW else "undecided"

    @property
    def failure(self) -> Failure | None:
        if not (track := next((each for each in self.tracks if self.result_of(each) == "failed"), None)):
            return None
        measured = Failure(step=WATCH, kind="metric", headline=f"{track.label} {track.breach(track.last)}")
        return (track.last.failure or measured).but(step=WATCH, watched=True)

    def _is_much_worse(self, track: Track) -> bool:
        return track.bad_in_a_row > self.tolerate and track.is_twice_as_bad


def time_to_clear(window: timedelta) -> timedelta:
    """How long an error can stay in a query's range, with some time for it to be scraped."""
    return min(window + min(window, timedelta(minutes=1)), LONGEST_WINDOW)


def number(value: float) -> str:
    return f"{value:.6g}" if abs(value) < INFINITE else "+Inf" if value > 0 else "-Inf"


def _limit(bound: str | None, before: Series | None) -> float | None:
    return limit(bound, before.value if before and abs(before.value) < INFINITE else None) if bound else None
