"""The report, with its plots."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from fastapi import Response

from twiceshy.server.pages import plots
from twiceshy.server.pages.visit import Visit
from twiceshy_core.measures import scope
from twiceshy_core.store.scorecards import Scorecards
from twiceshy_core.store.tallies import Tallies
from twiceshy_core.workspace import Workspace

_PAUSE = 10  # seconds
_AT_ONCE = 100  # runs; neither a visitor nor a worker that wants the store should notice


def show(visit: Visit) -> Response:
    workspace = visit.desk.workspace
    now = datetime.now(UTC)
    workspace.lessons.align_with(workspace.config.playbooks)
    scorecards = current_scorecards(workspace)
    behind = Tallies(workspace.database).behind()
    places = scorecards.places(workspace.config)
    chosen = scope.read(visit.asked("playbook"), visit.asked("environment"), visit.asked("since"), places, now.date())
    shown = plots.context(scorecards.read(chosen, now, most=plots.LESSONS), scorecards.latest(chosen, plots.LATEST))
    return visit.render("report", **shown, places=places, behind=behind, most=plots.LESSONS)


def current_scorecards(workspace: Workspace) -> Scorecards:
    """Up to date, unless more runs have changed than a visitor should wait for."""
    Tallies(workspace.database).advance(_AT_ONCE)
    return Scorecards(workspace.database)


@asynccontextmanager
async def kept_current(workspace: Workspace) -> AsyncIterator[None]:
    """Counts runs in the background, so that the page never has many left to count."""

    async def count() -> None:
        tallies = Tallies(workspace.database)
        while True:
            try:
                while await asyncio.to_thread(tallies.advance, _AT_ONCE):
                    await asyncio.sleep(0.05)  # the worker shares this process
            except Exception as error:
                why = workspace.redact(str(error))[:300]
                logging.getLogger(__name__).warning("The report is behind (next try in %d s): %s", _PAUSE, why)
            await asyncio.sleep(_PAUSE)

    counting = asyncio.create_task(count())
    try:
        yield
    finally:
        counting.cancel()
