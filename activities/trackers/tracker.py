"""The issue that a run came from."""

import asyncio
from collections.abc import Callable
from typing import Protocol

import httpx
from temporalio import activity
from temporalio.exceptions import ApplicationError

from activities.notify.announcement import Announcement
from activities.trackers.api import Refused
from activities.trackers.github import GitHub
from activities.trackers.jira import Jira
from twiceshy_core.config.auth import secret
from twiceshy_core.intake import notices
from twiceshy_core.intake.delivery import Delivery
from twiceshy_core.intake.github import GitHubRules
from twiceshy_core.intake.jira import JiraRules
from twiceshy_core.intake.origin import Origin
from twiceshy_core.messages.links import run_page
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace


class Source(Protocol):
    """One issue or deployment, in its tracker."""

    async def verified(self, delivery: Delivery) -> Delivery | None:
        """None if its sender may not ask, or the issue no longer asks for the same."""

    async def discussion(self) -> notices.Discussion:
        """Without outsiders' comments, or twiceshy's own."""

    async def tell(self, notice: notices.Notice) -> None:
        """Once, however often it is called."""


def reach(origin: Origin, http: httpx.AsyncClient, workspace: Workspace) -> Source | None:
    """None without a token, so that no call is made."""
    config = workspace.config
    github = workspace.config.intake.github
    jira = workspace.config.intake.jira
    if origin.tracker == "github" and github and secret(github.token_env):
        return GitHub(http, github, GitHubRules(github, config, workspace.redact), origin)
    if origin.tracker == "jira" and jira and secret(jira.token_env):
        return Jira(http, jira, JiraRules(jira, config, workspace.redact), origin)
    return None


async def tell(tracker: Source, notice: notices.Notice, workspace: Workspace) -> str | None:
    """Why the tracker will not take it. Trouble that may pass is raised, for Temporal to retry."""
    try:
        await tracker.tell(notice)
    except Refused as refusal:
        activity.logger.error(
            "The tracker refused a post: %s. Run `twiceshy doctor`.", problem := workspace.redact(str(refusal))
        )
        return problem
    return None


class Tracker:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace, link: Callable[[Run], str | None]) -> None:
        self._http = http
        self._workspace = workspace
        self._link = link

    @activity.defn
    async def read_issue(self, run: Run) -> Ticket:
        origin = run.origin
        if not origin or origin.is_deployment or not (tracker := reach(origin, self._http, self._workspace)):
            return run.ticket
        try:
            discussion = await tracker.discussion()
        except ApplicationError as passing:
            if not passing.next_retry_delay:
                raise
            return run.ticket  # a deployment does not sit out a rate limit
        return run.ticket.but(description=await asyncio.to_thread(discussion.as_description, self._workspace.redact))

    @activity.defn
    async def post_to_tracker(self, announcement: Announcement) -> Announcement:
        report = await asyncio.to_thread(self._workspace.runs.report, announcement.run_id)
        run = report.run
        origin = report.run.origin
        if not origin or not (tracker := reach(origin, self._http, self._workspace)):
            return announcement
        if run.status in ("queued", "running") and not origin.is_deployment:
            return announcement  # each comment is an e-mail to everyone who watches
        link = run_page(self._workspace.config, run) or self._link(run)
        return announcement.but(problem=await tell(tracker, notices.outcome(report, link), self._workspace))
