"""Tells Slack how a run stands or, without a token, prints it."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from temporalio import activity

from activities.notify import messages
from activities.notify.announcement import Announcement
from activities.notify.messages import Message
from twiceshy_core.config.settings import Config
from twiceshy_core.config.slack import SlackSettings
from twiceshy_core.messages import buttons
from twiceshy_core.messages.links import run_page
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient


def slack_client(workspace: Workspace) -> "AsyncWebClient | None":
    if not (settings := workspace.config.slack) or not workspace.slack_token:
        return None
    from slack_sdk.web.async_client import AsyncWebClient  # slow to import, as is all that uses it

    # The SDK's own retry of a dropped connection can post twice.
    return AsyncWebClient(workspace.slack_token, base_url=settings.base_url, timeout=10, retry_handlers=[])


class Announcer:
    def __init__(self, workspace: Workspace, link: Callable[[Run], str | None], echo: Callable[[Report], None]) -> None:
        self._runs = workspace.runs
        self._workspace = workspace
        self._link = link
        self._echo = echo

    @property
    def _config(self) -> Config:
        return self._workspace.config

    @property
    def _has_channel(self) -> bool:
        return bool(self._config.slack and self._workspace.slack_token)

    @activity.defn
    async def post_to_slack(self, announcement: Announcement) -> Announcement:
        report = await asyncio.to_thread(self._runs.report, announcement.run_id)
        problem = None
        again_in = None
        if (client := slack_client(self._workspace)) and (settings := self._config.slack):
            from activities.notify.channel import Channel, refusal_of

            reminders, again_in = _reminders(report.run, settings)
            channel = Channel(client, settings.channel, self._workspace.posts)
            posts = channel.sync(report.run.id, self._headline(report, settings), messages.thread(report) + reminders)
            problem = await refusal_of(posts, is_last_attempt=_is_last_attempt())
        await asyncio.to_thread(self._mark, report, problem)
        return announcement.but(problem=problem, again_in=again_in)

    @activity.defn(no_thread_cancel_exception=True)
    def print_news(self, announcement: Announcement) -> bool:
        """False if there is a channel to post it in."""
        if not self._has_channel:
            self._mark(self._runs.report(announcement.run_id), None)
        return not self._has_channel

    def _mark(self, report: Report, problem: str | None) -> None:
        """Each wait and ending is told once: in print, if not in Slack."""
        if report.run.status in ("queued", "running") or self._runs.is_announced(report.run):
            return
        if problem:
            activity.logger.error("Slack did not take the post about %s: %s", report.run.ticket.id, problem)
        if problem or not self._has_channel:
            self._echo(report)
        self._runs.mark_announced(report.run)

    def _headline(self, report: Report, settings: SlackSettings) -> Message:
        links = {"Open the run": run_page(self._config, report.run), "Open in the Temporal UI": self._link(report.run)}
        return messages.headline(report, links, buttons.offered(report) if settings.has_buttons else [])


def _reminders(run: Run, settings: SlackSettings) -> tuple[list[Message], timedelta | None]:
    """Only the latest that is due, so that an outage leaves no backlog, and the time until the next."""
    if not run.question:
        return [], None
    waited = datetime.now(UTC) - run.question.at
    last, due = settings.reminders(waited)
    return [messages.reminder(run, run.question, last)] if last else [], due - waited if due else None


def _is_last_attempt() -> bool:
    """That one must not fail: only an answer sets the timer for the next reminder."""
    info = activity.info()
    return bool(info.retry_policy and info.attempt == info.retry_policy.maximum_attempts)
