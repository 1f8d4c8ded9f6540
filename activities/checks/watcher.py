"""Takes one sample of a watch's checks, and keeps the run's page up to date."""

import asyncio
import time
from datetime import timedelta

import httpx
from temporalio import activity

from activities import credentials
from activities.checks import prometheus
from activities.checks.checker import Checker
from twiceshy_core.model import Model
from twiceshy_core.runs.probes import Probe
from twiceshy_core.runs.watch_checks import AT_ONCE, Query, Sample
from twiceshy_core.runs.watches import Reading, Watched
from twiceshy_core.workspace import Workspace


class Sampled(Model):
    readings: tuple[Reading, ...]
    took: timedelta


class Progress(Model):
    run_id: str
    trial: int
    watched: Watched


class Watcher:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace) -> None:
        self._checker = Checker(http, workspace)
        self._workspace = workspace

    @activity.defn
    async def take_sample(self, sample: Sample) -> Sampled:
        began = time.monotonic()
        slots = asyncio.Semaphore(AT_ONCE)

        async def read(request: Query | Probe) -> Reading:
            async with slots:
                return await self._read(request, sample)

        found = await asyncio.gather(*(asyncio.gather(*map(read, requests)) for requests in sample.checks))
        return Sampled(readings=tuple(map(_together, found)), took=timedelta(seconds=time.monotonic() - began))

    @activity.defn(no_thread_cancel_exception=True)
    def record_watch(self, progress: Progress) -> None:
        self._workspace.runs.save_watch(progress.run_id, progress.trial, progress.watched)

    async def _read(self, request: Query | Probe, sample: Sample) -> Reading:
        if problem := credentials.problem(request.auth):
            return Reading(gap=problem, is_refused=True)
        if isinstance(request, Query):
            return await prometheus.read(self._checker, request, sample.timeout, sample.at)
        if sample.at:
            return Reading()
        checked = await self._checker.check(request, sample.timeout)
        is_misnamed = sample.is_of_old_revision and checked.is_stale  # `current` may spell it in another way
        return Reading(failure=None if is_misnamed else checked.failure)


def _together(readings: list[Reading]) -> Reading:
    """The worst of what the targets gave."""
    gaps = [each for each in readings if each.gap]
    return min(gaps, key=lambda each: (not each.is_refused, each.is_empty), default=Reading()).but(
        low=min((each.low for each in readings if each.low), key=lambda each: each.value, default=None),
        high=max((each.high for each in readings if each.high), key=lambda each: each.value, default=None),
        failure=next((each.failure for each in readings if each.failure), None),
    )
