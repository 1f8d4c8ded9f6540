"""Lets a kill land at a chosen point: whoever reaches the point is held there until it has."""

import asyncio
from contextlib import asynccontextmanager
from typing import NamedTuple

IN_COMMAND = ("before a step's effect", "after a step's effect", "before an undo's effect", "after an undo's effect")
ELSEWHERE = ("in a smoke test", "in a reflection", "after a flag was set", "after a Slack post", "while reading")
ELSEWHERE += ("while a copy exists",)
ANY = "at any time"


class Moment(NamedTuple):
    name: str
    ticket: str = ""
    supervisor: int = 0


class Moments:
    def __init__(self):
        self._awaited = []

    async def reach(self, moment):
        for names, reached, struck in self._awaited:
            if moment.name in names and not reached.done():
                reached.set_result(moment)
                await struck.wait()
                return

    @asynccontextmanager
    async def next(self, *hopes):
        """Each hope is some names, and the seconds to wait for one before the next hope joins in. None if all fail."""
        names = set()
        reached = asyncio.get_running_loop().create_future()
        struck = asyncio.Event()
        awaited = (names, reached, struck)
        self._awaited.append(awaited)
        try:
            for more, patience in hopes:
                names.update(more)
                await asyncio.wait([reached], timeout=patience)
            reached.cancel()
            yield None if reached.cancelled() else reached.result()
        finally:
            self._awaited.remove(awaited)
            struck.set()
