"""Tells Slack how a run stands or, without a token, prints it."""

import asyncio
from collections.abc import Callable
from datetime import timedelta

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from temporalio import activity
from temporalio.exceptions import ApplicationError

from activities.announcement import Announcement
from activities.slack.channel import Channel, code, passes
from twiceshy_core.runs import Report, Run
from twiceshy_core.workspace import Workspace


def slack_client(workspace: Workspace) -> AsyncWebClient | None:
    if not (settings := workspace.config.slack) or not workspace.slack_token:
        return None
    # The SDK's own retry of a dropped connection can post twice.
    return AsyncWebClient(workspace.slack_token, base_url=settings.base_url, timeout=10, retry_handlers=[])


class Announcer:
    def __init__(self, workspace: Workspace, link: Callable[[Run], str | None], echo: Callable[[Report], None]) -> None:
        self._runs, self._link, self._echo = workspace.runs, link, echo
        client, settings = slack_client(workspace), workspace.config.slack
        self._channel = Channel(client, settings.channel, workspace.posts) if client and settings else None

    @activity.defn
    async def post_to_slack(self, announcement: Announcement) -> Announcement:
        report = await asyncio.to_thread(self._runs.report, announcement.run_id)
        problem = await self._post(self._channel, report) if self._channel else None
        is_news = report.run.status not in ("queued", "running")
        if is_news and not await asyncio.to_thread(self._runs.is_announced, report.run):
            if problem:
                activity.logger.error("Slack refused the post about %s: %s", report.run.ticket.id, problem)
            if problem or not self._channel:
                self._echo(report)
            await asyncio.to_thread(self._runs.mark_announced, report.run)
        return announcement.but(problem=problem)

    async def _post(self, channel: Channel, report: Report) -> str | None:
        try:
            await channel.sync(report, self._link(report.run))
        except SlackApiError as error:
            if not passes(error):
                return code(error)
            wait = {name.lower(): value for name, value in error.response.headers.items()}.get("retry-after", "")
            delay = timedelta(seconds=int(wait)) if wait.isdigit() else None
            raise ApplicationError(f"Slack answered {code(error)}", next_retry_delay=delay) from None
        return None
