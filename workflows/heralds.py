"""Telling Slack and the ticket's tracker. It goes on beside the deployment, so neither can delay or fail that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.announcement import Announcement
from activities.slack.announcer import Announcer
from activities.trackers.tracker import Tracker
from workflows import policies
from workflows.logbook import Logbook
from workflows.waiting import until

_Post = Callable[[Any, Announcement], Awaitable[Announcement]]


class Heralds:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        self._tasks: list[asyncio.Task[None]] = []
        self._posting = 0

    def start(self, has_slack: bool) -> None:
        """Without Slack the worker prints in its place, and only waits and endings."""
        self._tasks.append(asyncio.create_task(self._keep_telling(Announcer.post_to_slack, only_stops=not has_slack)))
        if self._logbook.run.origin:
            self._tasks.append(asyncio.create_task(self._keep_telling(Tracker.post_to_tracker)))

    @property
    def done(self) -> bool:
        return all(task.done() for task in self._tasks)

    def are_quiet(self) -> bool:
        return not self._posting

    async def _keep_telling(self, post: _Post, only_stops: bool = False) -> None:
        told, last, again_in = 0, False, None
        while not last:
            await self._news(told, again_in, only_stops)
            told, last = self._logbook.edition, self._logbook.closed
            self._posting += 1
            with suppress(ActivityError):
                announcement = Announcement(run_id=self._logbook.run.id)
                again_in = (await workflow.execute_activity_method(post, announcement, **policies.ANNOUNCE)).again_in
            self._posting -= 1

    async def _news(self, told: int, at_most: timedelta | None, only_stops: bool) -> None:
        logbook = self._logbook
        await until(
            lambda: (logbook.last_stop if only_stops else logbook.edition) > told, at_most, "until the next reminder"
        )
