"""Turns a playbook's watch into the exact queries and probes of one trial."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from twiceshy_core.config import promql
from twiceshy_core.config.auth import Auth
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.smoke import Check
from twiceshy_core.config.watch import Metric
from twiceshy_core.model import Model
from twiceshy_core.runs.probes import Probe
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.watches import Track

AT_ONCE = 40
_LABEL = 300


class Query(Model):
    url: str
    promql: str
    auth: Auth | None = None


class Sample(Model):
    """All that is asked in one round: for each check, one request, or one for each target."""

    checks: tuple[tuple[Query | Probe, ...], ...]
    timeout: timedelta
    is_of_old_revision: bool = False
    at: datetime | None = None
    """A time in the past, of which only Prometheus can tell."""

    @classmethod
    def of(cls, target: Target, revision: str | None, first_wave: Sequence[str] = ()) -> Self:
        """Where the `revision` is unknown, a smoke check leaves out whatever depends on it."""
        watch = target.playbook.watch
        assert watch
        checks = (_requests(check, target, revision, first_wave) for check in watch.checks)
        return cls(checks=tuple(checks), timeout=watch.timeout)

    @property
    def longest(self) -> timedelta:
        return self.timeout * (sum(map(len, self.checks)) // AT_ONCE + 1)


def tracks(target: Target) -> tuple[Track, ...]:
    """One for each check, with no samples yet."""
    return tuple(_track(check, target) for check in (target.playbook.watch.checks if target.playbook.watch else ()))


def _track(check: Metric | Check, target: Target) -> Track:
    request = _requests(check, target, target.ticket.revision, ())[0]
    label = request.promql if isinstance(request, Query) else request.label
    if _is_for_each_target(check, target):
        label = f"{check.query if isinstance(check, Metric) else label} on each target"
    track = Track(label=" ".join(label.split())[:_LABEL])
    if isinstance(check, Metric) and isinstance(request, Query):
        window = promql.window(request.promql)
        return track.but(max=check.max, min=check.min, allow_no_data=check.allow_no_data, window=window)
    return track


def _requests(
    check: Metric | Check, target: Target, revision: str | None, first_wave: Sequence[str]
) -> tuple[Query | Probe, ...]:
    places = [target]
    if _is_for_each_target(check, target) or (first_wave and isinstance(check, Check) and "url" in _names(check)):
        names = first_wave or [name for name in target.environment.targets if name not in target.skipped]
        places = [target.on(name) for name in names]
    elif first_wave and isinstance(check, Check):  # the other targets may answer it, with the old revision
        revision = None
    if isinstance(check, Metric):
        return tuple(_query(check, place, revision) for place in places)
    smoke = target.playbook.smoke.but(checks=(check,))
    alone = (replace(place, playbook=place.playbook.but(smoke=smoke)) for place in places)
    return tuple(probe for place in alone for probe in place.probes(revision))


def _query(check: Metric, place: Target, revision: str | None) -> Query:
    values = {name: place.text(f"{{{name}}}") for name in names_in(check.query)}
    query = promql.filled(check.query, values | ({"revision": revision} if revision else {}))
    address = place.url(check.prometheus).rstrip("/").removesuffix("/api/v1/query")
    return Query(url=f"{address}/api/v1/query", promql=query, auth=check.auth)


def _is_for_each_target(check: Metric | Check, target: Target) -> bool:
    return bool(_names(check) & target.names_of_targets)


def _names(check: Metric | Check) -> set[str]:
    return names_in(*(word for _, words in check.templates() for word in words))
