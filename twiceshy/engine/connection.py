"""Connects to the server that TEMPORAL_ADDRESS names, or else to the embedded one."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

from temporalio.api.enums.v1 import IndexedValueType, TaskQueueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.common import TypedSearchAttributes
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from twiceshy.engine.binary import EngineError
from twiceshy.engine.embedded import HOST, shared_server
from twiceshy.engine.encryption import data_converter
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import Run
from twiceshy_core.workspace import Workspace

_REFUSALS = {
    RPCStatusCode.UNAUTHENTICATED: "it refused the credentials; check TEMPORAL_API_KEY, or the client's certificate",
    RPCStatusCode.PERMISSION_DENIED: "the credentials do not allow this; check them, and TEMPORAL_NAMESPACE",
    RPCStatusCode.NOT_FOUND: "it does not know the namespace or the workflow; check TEMPORAL_NAMESPACE",
    RPCStatusCode.RESOURCE_EXHAUSTED: "it is over one of its limits; try again in a moment",
}
_OUTAGES = {
    "connection refused": "nothing listens at its address",
    "dns error": "its host's name was not found",
    "certificate": "its certificate, or this client's, was not accepted; check the TEMPORAL_TLS variables",
    "unauthenticated": _REFUSALS[RPCStatusCode.UNAUTHENTICATED],
    "permissiondenied": _REFUSALS[RPCStatusCode.PERMISSION_DENIED],
}


class Unreachable(EngineError):
    """Temporal does not answer, as opposed to refusing."""


def is_outage(error: RPCError) -> bool:
    # A connection that breaks under a call is reported as cancelled or unknown.
    codes = (RPCStatusCode.UNAVAILABLE, RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED, RPCStatusCode.UNKNOWN)
    return error.status in codes


def worded(error: Exception) -> str:
    """What went wrong in a call to Temporal. The SDK's own text is often a dump of its Rust types."""
    if isinstance(error, RPCError) and not is_outage(error):
        return _REFUSALS.get(error.status, f"it refused the request ({error.status.name.lower().replace('_', ' ')})")
    return next((why for sign, why in _OUTAGES.items() if sign in str(error).lower()), "it did not answer")


@dataclass
class Engine:
    client: Client
    ui: str | None
    embedded: bool

    def link(self, run: Run) -> str | None:
        """To the tab that says why the run stopped and what to send."""
        path = f"namespaces/{quote(self.client.namespace, safe='')}/workflows/{quote(run.id, safe='')}"
        path += f"/{run.execution}/user-metadata" if run.execution else ""
        return self.ui and f"{self.ui.rstrip('/')}/{path}"

    async def workers(self, queue: str) -> list[str]:
        """The identities that polled the queue lately. Temporal remembers one that crashed for five minutes."""
        request = DescribeTaskQueueRequest(
            namespace=self.client.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        described = await self.client.workflow_service.describe_task_queue(request, retry=True)
        return [poller.identity for poller in described.pollers]

    async def searchable(
        self, start: Callable[[TypedSearchAttributes], Awaitable[object]], attributes: TypedSearchAttributes
    ) -> None:
        """Start a workflow with search attributes, registering them if need be. Where that is refused, go without."""
        if not await _accepted(start(attributes)):
            keywords = {pair.key.name: IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD for pair in attributes}
            request = AddSearchAttributesRequest(namespace=self.client.namespace, search_attributes=keywords)
            with suppress(RPCError):
                await self.client.operator_service.add_search_attributes(request)
            if not await _accepted(start(attributes)):
                await start(TypedSearchAttributes.empty)


async def _accepted(starting: Awaitable[object]) -> bool:
    try:
        await starting
    except RPCError as error:
        if error.status != RPCStatusCode.INVALID_ARGUMENT:
            raise
        return False
    return True


@asynccontextmanager
async def connected(workspace: Workspace, *, embedded: bool = False) -> AsyncIterator[Engine]:
    converter = data_converter()
    if (address := os.environ.get("TEMPORAL_ADDRESS")) and not embedded:
        try:
            settings = ClientConfig.load_client_connect_config()
            client = await Client.connect(**settings, data_converter=converter)
            await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
        except (RuntimeError, RPCError, ValueError) as error:
            reason = workspace.redact(str(error))[:300] if isinstance(error, ValueError) else worded(error)
            is_down = is_outage(error) if isinstance(error, RPCError) else isinstance(error, RuntimeError)
            kind = Unreachable if is_down else EngineError
            raise kind(f"Cannot use the Temporal server at {address} (TEMPORAL_ADDRESS): {reason}") from None
        yield Engine(client, workspace.config.temporal_ui, embedded=False)
        return
    if workspace.database.shared and not embedded:
        raise InputError(
            "TWICESHY_STORE_URL needs TEMPORAL_ADDRESS: all who share a store must share a Temporal server"
        )
    async with shared_server(workspace.home) as ports:
        client = await Client.connect(f"{HOST}:{ports.server}", data_converter=converter)
        yield Engine(client, f"http://{HOST}:{ports.ui}", embedded=True)
