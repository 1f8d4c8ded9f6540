"""Waiting in a workflow for which cancellation means `abort`, not "stop here"."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import TypeVar

from temporalio import workflow

T = TypeVar("T")


async def until(condition: Callable[[], object], at_most: timedelta | None = None, summary: str | None = None) -> None:
    """`wait_condition` raises in every task that was waiting when the workflow was cancelled. This one waits on."""
    while not condition():
        try:
            await workflow.wait_condition(lambda: bool(condition()), timeout=at_most, timeout_summary=summary)
        except TimeoutError:
            return
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise


async def uncancellable(work: Awaitable[T], on_cancel: Callable[[], Awaitable[None]] | None = None) -> T:
    task = asyncio.ensure_future(work)
    try:
        await workflow.wait([task])
    except asyncio.CancelledError:
        if workflow.cancellation_reason() is None:
            raise  # the worker is dropping the workflow from its cache
        if on_cancel:
            await on_cancel()
    return await task
