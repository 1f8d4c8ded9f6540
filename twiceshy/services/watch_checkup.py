"""What `doctor` finds when it tries a watch's queries. It leaves the smoke checks alone, as they may send a POST."""

import asyncio
from collections.abc import Iterator
from typing import Literal

from activities.checks.smoke import http_client
from activities.checks.watcher import Watcher
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.watch import Metric
from twiceshy_core.messages.watches import limits, span
from twiceshy_core.runs import watch_checks
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.watch_checks import Query, Sample
from twiceshy_core.runs.watches import Reading, number
from twiceshy_core.workspace import Workspace


def check_watch(target: Target, workspace: Workspace) -> Iterator[tuple[Literal["ok", "warning", "problem"], str]]:
    watch = target.playbook.watch
    if not watch or target.environment.task_queue != DEFAULT_QUEUE:
        return
    readings = asyncio.run(_read(Sample.of(target, None), workspace))
    for check, blank, reading in zip(watch.checks, watch_checks.tracks(target), readings, strict=True):
        if not isinstance(check, Metric):
            continue
        track = blank.starting_from(reading, None)
        if track.was_failing:
            yield "warning", f"{track.label} is failing now: it {track.breach(reading)}"
        elif reading.gap and not reading.is_empty:
            yield "problem", f"{track.label}: {reading.gap}"
        elif series := track.worst(reading):
            yield "ok", f"{track.label} is {number(series.value)} ({limits(track)})"
        elif check.allow_no_data or names_in(check.query) & {"revision", "ticket"}:
            yield "ok", f"{track.label} is a valid query, with no data now"
        else:
            yield "warning", f"{track.label}: {reading.gap}, and a watch with no data asks a person"
        if track.window > watch.settle + watch.length:
            yield "warning", f"{track.label} looks back {span(track.window)}, which is longer than the watch"


async def _read(sample: Sample, workspace: Workspace) -> tuple[Reading, ...]:
    queries = tuple(tuple(each for each in requests if isinstance(each, Query)) for requests in sample.checks)
    async with http_client() as http:
        return (await Watcher(http, workspace).take_sample(sample.but(checks=queries))).readings
