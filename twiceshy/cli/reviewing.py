"""How the commands for reviews reach Temporal."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from twiceshy.api.viewing import view
from twiceshy.cli.output import console
from twiceshy.cli.progress import Progress
from twiceshy.services.local import Services
from twiceshy.services.workers import temporary_worker

if TYPE_CHECKING:
    from twiceshy.services.connected import ConnectedServices
    from twiceshy.services.reviews import ReviewService


def with_temporal(
    local: Services, body: Callable[["ReviewService"], Awaitable[int]], *, needs_worker: bool = True
) -> int:
    from twiceshy.cli.session import run_connected  # Temporal is slow to import, and bad input is refused at once

    async def work(services: "ConnectedServices") -> int:
        async with temporary_worker(services.runs) if needs_worker else nullcontext() as worker:
            try:
                return await body(services.reviews)
            finally:
                if worker and (task := asyncio.current_task()) and not task.cancelling():
                    progress = Progress(console(stderr=True))  # it may have taken up a deployment
                    await worker.finish(lambda reports: progress(map(view, reports)))

    code = run_connected(local, work)
    return 1 if code is None else code
