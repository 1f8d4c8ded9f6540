"""Sends a person's decision to a run's workflow, and waits for the answer."""

import asyncio
from typing import Any

from temporalio.client import WorkflowHandle, WorkflowUpdateStage
from temporalio.service import RPCError, RPCStatusCode

from twiceshy_core.runs.records import Decision, Verb

_TO_ACCEPT = 3  # seconds
_TO_ANSWER = 60


async def send(handle: WorkflowHandle[Any, Any], verb: Verb, fields: dict[str, object]) -> Decision | None:
    """None if no answer came, because the workflow has ended or no worker has got to it.

    Temporal keeps an Update only once a worker has accepted it. So if none does soon, the decision is also sent as a
    signal, which Temporal always keeps. The receipt in `fields` tells the workflow that the two are one.
    """
    accepted = asyncio.Event()

    async def update() -> Decision:
        started = await handle.start_update(
            "decide", args=[verb, fields], wait_for_stage=WorkflowUpdateStage.ACCEPTED, result_type=Decision
        )
        accepted.set()
        decision: Decision = await started.result()
        return decision

    # A task of its own, because the SDK turns a cancellation into an error, which would hide a timeout or Ctrl-C.
    answer = asyncio.create_task(update())
    try:
        await asyncio.wait([answer], timeout=_TO_ACCEPT)
        if not accepted.is_set():
            await _signal(handle, verb, fields)
        await asyncio.wait([answer], timeout=_TO_ANSWER - _TO_ACCEPT)
    finally:
        answer.cancel()
        [result] = await asyncio.gather(answer, return_exceptions=True)
    return result if isinstance(result, Decision) else None


async def _signal(handle: WorkflowHandle[Any, Any], verb: Verb, fields: dict[str, object]) -> None:
    try:
        await handle.signal(verb, fields)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
