"""Starts the workflows of admitted runs. One that cannot reach Temporal is kept in the store until it can."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError

from activities.leases import MEMO
from activities.playbooks import Snapshot
from twiceshy.engine.connection import Engine, Unreachable, is_outage
from twiceshy_core.runs.records import Run
from twiceshy_core.store.outbox import Outbox
from twiceshy_core.workspace import Workspace
from workflows.deploy import details, telemetry
from workflows.deploy.request import Request

DEFERRED = "Temporal did not answer, so the ticket is on file. A worker starts it by itself once Temporal is back."
_PATIENCE = 8  # seconds; GitHub gives a webhook 10


@asynccontextmanager
async def promptly() -> AsyncIterator[None]:
    """Raises `Unreachable` if Temporal is down or slow. What was sent may still arrive."""
    try:
        async with asyncio.timeout(_PATIENCE):
            yield
    except (TimeoutError, RPCError) as error:
        if isinstance(error, RPCError) and not is_outage(error):
            raise
        raise Unreachable("Temporal did not answer. Try `twiceshy doctor`.") from None


def defer(workspace: Workspace, run: Run) -> Run:
    """With its playbook as it is now, since the worker that starts it may have another config."""
    _outbox(workspace).add(run.id, _request(workspace, run))
    waiting = run.but(doing=DEFERRED)
    workspace.runs.save_unstarted(waiting)
    return waiting


class Starter:
    def __init__(self, workspace: Workspace, engine: Engine) -> None:
        self._workspace = workspace
        self._engine = engine
        self._runs = workspace.runs
        self._outbox = _outbox(workspace)

    async def start(self, run: Run) -> bool:
        """After those that were deferred. False if Temporal has a workflow of that id which has ended."""
        if run.id in await self.start_deferred():
            return True
        return await self._start(run, await asyncio.to_thread(_request, self._workspace, run))

    async def start_deferred(self) -> list[str]:
        """Any number of processes may do this at once, since Temporal takes an id only once."""
        deferred = await asyncio.to_thread(self._outbox.all)
        for run_id, request in deferred.items():
            if run := await asyncio.to_thread(self._runs.unstarted, run_id):
                await self._start(run, request)
            await asyncio.to_thread(self._outbox.remove, run_id)
        return list(deferred)

    async def _start(self, run: Run, request: Request) -> bool:
        start = partial(
            self._engine.client.start_workflow,
            "DeployWorkflow",
            request,
            id=run.id,
            task_queue=run.task_queue,
            memo=MEMO,
            static_summary="A deployment by twiceshy. Current Details says how it stands.",
            static_details=details.about(run.ticket),
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
        )
        ahead = await asyncio.to_thread(self._runs.ahead_of, run)
        is_new = False
        with suppress(WorkflowAlreadyStartedError):
            async with promptly():
                await self._supersede(run, ahead, may_be_older=bool(request.snapshot.playbook.is_older))
                await self._engine.searchable(lambda keys: start(search_attributes=keys), telemetry.attributes(run))
            is_new = True
        await asyncio.to_thread(self._runs.mark_started, run.id)
        return is_new

    async def _supersede(self, new: Run, ahead: list[Run], *, may_be_older: bool) -> None:
        # The queued run compares the two itself, since only its own workers may run its commands.
        signal = "superseded_unless_newer" if may_be_older and not new.ticket.rollback else "superseded"
        for run in filter(new.replaces, ahead):
            try:
                await self._engine.client.get_workflow_handle(run.id).signal(signal, new.ticket.revision)
            except RPCError as error:  # otherwise it has just ended
                if is_outage(error):
                    raise


def _outbox(workspace: Workspace) -> Outbox[Request]:
    return Outbox(workspace.database, "run", Request)


def _request(workspace: Workspace, run: Run) -> Request:
    snapshot = Snapshot(playbook=workspace.playbook(run.ticket.playbook), trials=workspace.config.trials)
    return Request.of(run, snapshot, has_slack=bool(workspace.config.slack))
