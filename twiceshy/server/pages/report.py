"""The report, with its plots."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Response

from twiceshy.server.pages import plots
from twiceshy.server.pages.visit import Visit
from twiceshy.services.local import Services
from twiceshy.services.reports import ReportService

_PAUSE = 10  # seconds
_AT_ONCE = 100  # runs; neither a visitor nor a worker that wants the store should notice


def show(visit: Visit) -> Response:
    reports = current_reports(visit)
    card = reports.scorecard(
        visit.asked("playbook"), visit.asked("environment"), visit.asked("since"), most=plots.LESSONS
    )
    shown = plots.context(card, reports.latest(card.scope, plots.LATEST))
    return visit.render("report", **shown, places=reports.places(), behind=reports.uncounted(), most=plots.LESSONS)


def current_reports(visit: Visit) -> ReportService:
    """Up to date, unless more runs have changed than a visitor should wait for."""
    visit.services.reports.count(_AT_ONCE)
    return visit.services.reports


@asynccontextmanager
async def kept_current(services: Services) -> AsyncIterator[None]:
    """Counts runs in the background, so that the page never has many left to count."""

    async def count() -> None:
        while True:
            try:
                while await asyncio.to_thread(services.reports.count, _AT_ONCE):
                    await asyncio.sleep(0.05)  # the worker shares this process
            except Exception as error:
                why = services.redact(str(error))[:300]
                logging.getLogger(__name__).warning("The report is behind (next try in %d s): %s", _PAUSE, why)
            await asyncio.sleep(_PAUSE)

    counting = asyncio.create_task(count())
    try:
        yield
    finally:
        counting.cancel()
