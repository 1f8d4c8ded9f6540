"""How the commands for reviews reach them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from twiceshy.cli.output import console
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from twiceshy.services.reviews import Reviews
    from twiceshy.services.runs import RunService


def with_temporal(workspace: Workspace, body: Callable[["Reviews"], Awaitable[int]], *, worker: bool = True) -> int:
    from twiceshy.cli.progress import Progress
    from twiceshy.cli.session import at_desk  # Temporal is slow to import, and bad input is refused at once
    from twiceshy.services.reviews import Reviews
    from twiceshy.services.workers import covering

    async def work(desk: "RunService") -> int:
        async with covering(desk) if worker else nullcontext() as shift:
            try:
                return await body(Reviews(desk))
            finally:
                if shift and (task := asyncio.current_task()) and not task.cancelling():
                    await shift.hand_off(Progress(console(stderr=True)))  # its worker may have taken up a deployment

    return 1 if (code := at_desk(workspace, work)) is None else code
