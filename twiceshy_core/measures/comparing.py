"""The latest period beside the one before it, since a total over all time hides a playbook that is getting worse."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from itertools import chain

from twiceshy_core.measures import statistics
from twiceshy_core.measures.figures import Comparison, Sums, Trend, figures
from twiceshy_core.measures.wording import COMPARED, FIRST_TRY

_USUAL_DAYS = 30


def usual_start(first: date, today: date) -> date:
    """For a report of all time: the last 30 days, or the later half of a history that is too short for that."""
    return today - timedelta(days=min(_USUAL_DAYS - 1, (today - first).days // 2))


def compare(
    since: date, days: int, recent: Mapping[str, Sums], before: Mapping[str, Sums], now: datetime
) -> Comparison | None:
    """The sums are by playbook."""
    total = _trend([*chain(*recent.values())], [*chain(*before.values())], now)
    trends = {name: _trend(sums, before.get(name, ()), now) for name, sums in recent.items()}
    ranked = sorted(trends.items(), key=lambda item: (not item[1].worse, _gain(item[1])))
    return Comparison(since=since, days=days, total=total, playbooks=dict(ranked)) if total.before.runs else None


def _trend(recent: Sums, before: Sums, now: datetime) -> Trend:
    new = figures(recent, now)
    old = figures(before, now)
    worse = []
    better = []
    for measure in COMPARED:
        first, second = (new, old) if measure is FIRST_TRY else (old, new)  # of the others, fewer is better
        gain = statistics.difference(measure.of(first), measure.of(second))
        worse += [measure.name] * ((gain.high or 0) < 0)
        better += [measure.name] * ((gain.low or 0) > 0)
    return Trend(recent=new, before=old, worse=worse, better=better)


def _gain(trend: Trend) -> float:
    return statistics.difference(trend.recent.first_try, trend.before.first_try).value or 0
