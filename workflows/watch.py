"""One watch: a sample, a timer, and so on until there is a verdict.

It is a workflow of its own so that it can continue as new in the middle of a trial, which the run cannot.
"""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.checks.watcher import Progress, Sampled, Watcher
from twiceshy_core.runs.watch_checks import Sample
from twiceshy_core.runs.watches import Reading, Watched
from workflows import policies
from workflows.waiting import uncancellable, until


class WatchRequest(Progress):
    sample: Sample
    every: timedelta
    pause: timedelta
    """Before the next sample."""
    sampled_at: datetime | None = None


@workflow.defn
class WatchWorkflow:
    @workflow.init
    def __init__(self, request: WatchRequest) -> None:
        self._request = request
        self._is_cancelled = False
        self._recorded_at: datetime | None = None

    @workflow.run
    async def run(self, _: WatchRequest) -> Watched:
        """If it is cancelled, it returns what it has seen so far."""
        await uncancellable(self._watch(), on_cancel=self._cancel)
        if not self._is_over:
            workflow.continue_as_new(self._request)
        return self._request.watched

    @property
    def _is_over(self) -> bool:
        return self._is_cancelled or self._request.watched.result != "unfinished"

    async def _watch(self) -> None:
        while not self._is_over:
            if self._request.pause:
                await until(lambda: self._is_cancelled, self._request.pause, "until the next sample")
            if not self._is_cancelled:
                await self._sample()
            if not self._is_over:
                await self._record()
            if workflow.info().is_continue_as_new_suggested():
                return

    async def _sample(self) -> None:
        request = self._request
        taking = asyncio.ensure_future(take(request.sample))
        await until(lambda: taking.done() or self._is_cancelled)
        if not taking.done():
            return
        sampled = taking.result()
        now = workflow.now()
        # A sample that comes much later than it was due has waited for a worker, and nobody watched meanwhile.
        span = min(now - (request.sampled_at or now), request.every + sampled.took + policies.LATE_SAMPLE)
        watched = request.watched.after(sampled.readings, now, span)
        self._request = request.but(watched=watched, sampled_at=now, pause=request.every)

    async def _record(self) -> None:
        """Only for people to follow, so the watch goes on while the store is down."""
        if self._recorded_at and workflow.now() - self._recorded_at < policies.WATCH_RECORD:
            return
        progress = Progress(run_id=self._request.run_id, trial=self._request.trial, watched=self._request.watched)
        with suppress(ActivityError):
            await workflow.execute_activity_method(Watcher.record_watch, progress, **policies.PROBING)
        self._recorded_at = workflow.now()

    async def _cancel(self) -> None:
        self._is_cancelled = True


async def take(sample: Sample, summary: str | None = None) -> Sampled:
    """twiceshy's own trouble is no data."""
    try:
        policy = policies.lasting(sample.longest, summary)
        return await workflow.execute_activity_method(Watcher.take_sample, sample, **policy)
    except ActivityError as error:
        lost = Reading(gap=f"twiceshy could not take the sample: {error.cause}")
        return Sampled(readings=(lost,) * len(sample.checks), took=timedelta())
