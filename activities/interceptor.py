"""What every activity does: it heartbeats if it has a heartbeat timeout, and raises nothing unredacted."""

import asyncio
from contextvars import ContextVar
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError, CancelledError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor

from twiceshy_core.text.redaction import Redactor

HEARTBEAT_SECONDS = 0.5  # a cancellation arrives only in the answer to a heartbeat
_details: ContextVar[list[object]] = ContextVar("details")


async def tell_next_attempt(value: str) -> None:
    """Return once Temporal has it, for the `heartbeat_details` of any retry. Fails if a retry has already begun."""
    _details.get()[:] = [value]
    await activity.client().get_async_activity_handle(task_token=activity.info().task_token).heartbeat(value)


class ActivityInterceptor(Interceptor):
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact

    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _Guarded(next, self._redact)


class _Guarded(ActivityInboundInterceptor):
    def __init__(self, next: ActivityInboundInterceptor, redact: Redactor) -> None:
        super().__init__(next)
        self._redact = redact

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        _details.set(list(activity.info().heartbeat_details))
        heart = asyncio.create_task(_beat())
        try:
            return await self.next.execute_activity(input)
        except CancelledError:
            raise
        except Exception as error:
            clean = self._redacted(error)
        finally:
            heart.cancel()
        raise clean  # outside the handler, so that the original does not travel along as its cause

    def _redacted(self, error: Exception) -> ApplicationError:
        if not isinstance(error, ApplicationError):
            return ApplicationError(self._redact(str(error)), type=type(error).__name__)
        return ApplicationError(
            self._redact(error.message),
            type=error.type or type(error).__name__,
            non_retryable=error.non_retryable,
            next_retry_delay=error.next_retry_delay,
            category=error.category,
        )


async def _beat() -> None:
    while activity.info().heartbeat_timeout:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        activity.heartbeat(*_details.get())
