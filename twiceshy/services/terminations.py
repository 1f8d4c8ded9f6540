"""A terminated workflow cannot tell the store. Workers look now and then, and so does whoever is about to show runs."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DescribeWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from activities.recovery import Recovery
from twiceshy.engine.connection import connected
from twiceshy_core.workspace import Workspace

_PATIENCE = 3  # seconds
_ONE_BY_ONE = 25  # Temporal's list lags a little, so it is used only to choose among more runs than this
_TERMINATED = "WorkflowType = 'DeployWorkflow' AND ExecutionStatus = 'Terminated'"


async def notice(workspace: Workspace, ids: Sequence[str], client: Client | None) -> None:
    """Record the end of those that were terminated. It raises nothing, since what the store has can still be shown.

    A workflow that Temporal does not know is left to the workers, for this may be a terminal with the wrong address.
    """
    try:
        async with asyncio.timeout(_PATIENCE), AsyncExitStack() as stack:
            client = client or (await stack.enter_async_context(connected(workspace))).client
            if len(ids) > _ONE_BY_ONE:
                listed = {each.id async for each in client.list_workflows(_TERMINATED, limit=1000)}
                ids = [id for id in ids if id in listed]
            await asyncio.gather(*(_close_if_terminated(workspace, client, id) for id in ids))
    except Exception as error:
        logging.getLogger(__name__).debug("Temporal was not asked about open runs: %s", type(error).__name__)


def notice_and_wait(workspace: Workspace, ids: Sequence[str], client: Client | None) -> None:
    with ThreadPoolExecutor(1) as thread:  # the caller's own may have an event loop already
        thread.submit(asyncio.run, notice(workspace, ids, client)).result()


async def _close_if_terminated(workspace: Workspace, client: Client, run_id: str) -> None:
    execution = WorkflowExecution(workflow_id=run_id)
    request = DescribeWorkflowExecutionRequest(namespace=client.namespace, execution=execution)
    try:  # a handle's `describe` retries, and would keep a page waiting for a server that is down
        found = await client.workflow_service.describe_workflow_execution(request)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return
    if WorkflowExecutionStatus(found.workflow_execution_info.status) == WorkflowExecutionStatus.TERMINATED:
        await Recovery(client, workspace).close(run_id, WorkflowExecutionStatus.TERMINATED)
