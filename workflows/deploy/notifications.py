"""Telling Slack and the ticket's tracker. It goes on beside the deployment, so neither can delay or fail that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from temporalio import workflow
from temporalio.exceptions import FailureError

from activities.notify.announcement import Announcement
from activities.notify.announcer import Announcer
from activities.trackers.tracker import Tracker
from workflows import policies
from workflows.deploy.recorder import Logbook
from workflows.waiting import until

_Post = Callable[[Announcement], Awaitable[Announcement]]


class Heralds:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        self._tasks: list[asyncio.Task[None]] = []
        self._posting = 0

    def start(self, has_slack: bool) -> None:
        if has_slack:
            self._tell(_post_to_slack)
        else:
            self._tell(_print, lambda: self._logbook.last_stop)
        if self._logbook.run.origin:
            self._tell(partial(workflow.execute_activity_method, Tracker.post_to_tracker, **policies.ANNOUNCE))

    @property
    def done(self) -> bool:
        return all(task.done() for task in self._tasks)

    def are_quiet(self) -> bool:
        return not self._posting

    def _tell(self, post: _Post, edition: Callable[[], int] | None = None) -> None:
        self._tasks.append(asyncio.create_task(self._keep_telling(post, edition or (lambda: self._logbook.edition))))

    async def _keep_telling(self, post: _Post, edition: Callable[[], int]) -> None:
        told = 0
        last = False
        again_in = None
        while not last:
            await _news(edition, told, again_in)
            told = self._logbook.edition
            last = self._logbook.closed
            self._posting += 1
            with suppress(FailureError):
                again_in = (await post(Announcement(run_id=self._logbook.run.id))).again_in
            self._posting -= 1


async def _post_to_slack(announcement: Announcement) -> Announcement:
    return await workflow.execute_activity_method(Announcer.post_to_slack, announcement, **policies.ANNOUNCE)


async def _print(announcement: Announcement) -> Announcement:
    """A wait or an ending. If Slack has been set up since the run began, it is posted after all."""
    printed = await workflow.execute_local_activity_method(Announcer.print_news, announcement, **policies.LOCAL)
    return announcement if printed else await _post_to_slack(announcement)


async def _news(edition: Callable[[], int], told: int, at_most: timedelta | None) -> None:
    await until(lambda: edition() > told, at_most, "until the next reminder")
