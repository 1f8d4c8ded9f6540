"""Calls an activity that needs the store, and waits out an outage of any length."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, overload

from temporalio import workflow
from temporalio.exceptions import ActivityError, FailureError

from workflows import policies

T = TypeVar("T")


@overload
async def call(method: Callable[..., Awaitable[T]], *args: Any, summary: str | None = None) -> T: ...
@overload
async def call(method: Callable[..., T], *args: Any, summary: str | None = None) -> T: ...
async def call(method: Callable[..., Any], *args: Any, summary: str | None = None) -> Any:
    """Each retry of a local activity adds to the history, so a long outage is left to the server, whose do not."""
    try:
        local = policies.BOOKKEEPING | {"summary": summary}
        return await workflow.execute_local_activity_method(method, args=args, **local)
    except FailureError as error:
        if getattr(error.cause if isinstance(error, ActivityError) else error, "non_retryable", False):
            raise
    patient = policies.QUICK | {"summary": summary}
    return await workflow.execute_activity_method(method, args=args, **patient)
