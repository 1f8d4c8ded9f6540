"""Telling Slack and the ticket's tracker. It goes on beside the deployment, so neither can delay or fail that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.announcement import Announcement
from activities.slack.announcer import Announcer
from activities.trackers.tracker import Tracker
from workflows import policies
from workflows.logbook import Logbook
from workflows.waiting import until

_Post = Callable[[Announcement], Awaitable[Announcement]]


class Heralds:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        self._tasks: list[asyncio.Task[None]] = []
        self._posting = 0

    def start(self, has_slack: bool) -> None:
        logbook = self._logbook
        if has_slack:
            self._tell(partial(workflow.execute_activity_method, Announcer.post_to_slack, **policies.ANNOUNCE))
        else:  # the worker prints each wait and the ending, which takes no time
            printing = partial(workflow.execute_local_activity_method, Announcer.post_to_slack, **policies.LOCAL)
            self._tell(printing, lambda: logbook.last_stop)
        if logbook.run.origin:
            self._tell(partial(workflow.execute_activity_method, Tracker.post_to_tracker, **policies.ANNOUNCE))

    @property
    def done(self) -> bool:
        return all(task.done() for task in self._tasks)

    def are_quiet(self) -> bool:
        return not self._posting

    def _tell(self, post: _Post, edition: Callable[[], int] | None = None) -> None:
        self._tasks.append(asyncio.create_task(self._keep_telling(post, edition or (lambda: self._logbook.edition))))

    async def _keep_telling(self, post: _Post, edition: Callable[[], int]) -> None:
        told, last, again_in = 0, False, None
        while not last:
            await _news(edition, told, again_in)
            told, last = self._logbook.edition, self._logbook.closed
            self._posting += 1
            with suppress(ActivityError):
                again_in = (await post(Announcement(run_id=self._logbook.run.id))).again_in
            self._posting -= 1


async def _news(edition: Callable[[], int], told: int, at_most: timedelta | None) -> None:
    await until(lambda: edition() > told, at_most, "until the next reminder")
