"""Telling Slack and the ticket's tracker. It goes on beside the deployment, so neither can delay or fail that."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import FailureError

from activities.notify.announcement import Announcement
from activities.notify.announcer import Announcer
from activities.trackers.tracker import Tracker
from twiceshy_core.runs.records import OPEN
from workflows import policies
from workflows.deploy.state import State
from workflows.waiting import until

_Post = Callable[[Announcement], Awaitable[Announcement]]


def start(state: State) -> None:
    transient = state.transient

    def tell(post: _Post, news: Callable[[], int]) -> None:
        transient.notifiers.append(asyncio.create_task(_keep_telling(state, post, news)))

    if state.has_slack:
        tell(_post_to_slack, lambda: transient.news)
    else:
        tell(_print, lambda: transient.news_at_last_stop)
    if state.run.origin:
        tell(_post_to_tracker, lambda: transient.news)


async def finish(state: State) -> None:
    """Wait for the last posts, and for the answers to any last decisions."""
    await until(lambda: all(task.done() for task in state.transient.notifiers) and workflow.all_handlers_finished())


async def _keep_telling(state: State, post: _Post, news: Callable[[], int]) -> None:
    transient = state.transient
    told = 0
    is_last = False
    again_in = None
    while not is_last:
        await _wait_for_news(news, told, again_in)
        told = transient.news
        is_last = transient.written is not None and transient.written.status not in OPEN
        transient.posting += 1
        with suppress(FailureError):
            again_in = (await post(Announcement(run_id=state.run.id))).again_in
        transient.posting -= 1


async def _wait_for_news(news: Callable[[], int], told: int, at_most: timedelta | None) -> None:
    await until(lambda: news() > told, at_most, "until the next reminder")


async def _post_to_slack(announcement: Announcement) -> Announcement:
    return await workflow.execute_activity_method(Announcer.post_to_slack, announcement, **policies.ANNOUNCE)


async def _post_to_tracker(announcement: Announcement) -> Announcement:
    return await workflow.execute_activity_method(Tracker.post_to_tracker, announcement, **policies.ANNOUNCE)


async def _print(announcement: Announcement) -> Announcement:
    """A wait or an ending. If Slack has been set up since the run began, it is posted after all."""
    printed = await workflow.execute_local_activity_method(Announcer.print_news, announcement, **policies.LOCAL)
    return announcement if printed else await _post_to_slack(announcement)
