"""The issue that a run came from."""

from collections.abc import Callable

import httpx
from temporalio import activity

from activities.announcement import Announcement
from twiceshy_core.runs import Run
from twiceshy_core.ticket import Ticket
from twiceshy_core.workspace import Workspace


class Tracker:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace, link: Callable[[Run], str | None]) -> None:
        self._http, self._workspace, self._link = http, workspace, link

    @activity.defn
    async def read_issue(self, run: Run) -> Ticket:
        raise NotImplementedError

    @activity.defn
    async def post_to_tracker(self, announcement: Announcement) -> Announcement:
        raise NotImplementedError
