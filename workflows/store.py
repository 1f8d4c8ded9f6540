"""Calls an activity that needs the store, and waits out an outage of any length."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar, overload

from temporalio import workflow
from temporalio.exceptions import FailureError

from workflows import policies

T = TypeVar("T")


@overload
async def call(method: Callable[..., Awaitable[T]], *args: Any, summary: str | None = None) -> T: ...
@overload
async def call(method: Callable[..., T], *args: Any, summary: str | None = None) -> T: ...
async def call(method: Callable[..., Any], *args: Any, summary: str | None = None) -> Any:
    """Each retry of a local activity adds to the history, so a long outage is left to the server, whose do not.

    An error that is marked as permanent fails there at once, and so always comes as an `ActivityError`.
    """
    with suppress(FailureError):
        local = policies.BOOKKEEPING | {"summary": summary}
        return await workflow.execute_local_activity_method(method, args=args, **local)
    return await call_apart(method, *args, summary=summary)


async def call_apart(method: Callable[..., Any], *args: Any, summary: str | None = None) -> Any:
    """It costs a round trip. But a local activity that hangs holds back all else that its workflow has asked for."""
    patient = policies.QUICK | {"summary": summary}
    return await workflow.execute_activity_method(method, args=args, **patient)


class Backlog:
    """Writes that are made in order, while the run goes on."""

    def __init__(self) -> None:
        self._writes: list[asyncio.Task[None]] = []

    @property
    def is_done(self) -> bool:
        return all(write.done() for write in self._writes)

    def add(self, write: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        earlier = self._writes[-1:]

        async def in_turn() -> None:
            if earlier:
                await workflow.wait(earlier)
            await write()

        self._writes.append(asyncio.create_task(in_turn()))
        return self._writes[-1]

    async def finish(self) -> None:
        """A write that failed for good is passed over, since each note holds all that the one before did."""
        while self._writes:
            try:
                await self._writes.pop(0)
            except FailureError as error:
                workflow.logger.error("The store refused a write: %s", error.cause)
