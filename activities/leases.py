"""What taking turns needs from outside a workflow: starting the lease, watching its holder, and people's locks."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from twiceshy_core import protection
from twiceshy_core.holds import Hold
from twiceshy_core.model import Model
from twiceshy_core.runs import OPEN, Run
from twiceshy_core.store.holds import Holds
from twiceshy_core.workspace import Workspace

MEMO = {"format": 4}
"""On each run and lease, so that it replays as it began."""


class Queue(Model):
    runs: tuple[str, ...] = ()
    """In order of arrival. The first holds the lease."""
    granted: bool = False
    vanished: str | None = None
    """An earlier holder that disappeared, of which the next has yet to be told."""


class Holder(Model):
    run_id: str
    state: Literal["alive", "done", "vanished"] = "alive"


class Clearance(Model):
    hold: Hold | None = None
    refusal: str | None = None


def lease_id(run: Run) -> str:
    return f"lease:{run.lock}"


class Leases:
    def __init__(self, client: Client, workspace: Workspace) -> None:
        self._client, self._workspace = client, workspace

    @activity.defn
    async def take_lease(self, run: Run) -> bool:
        """True if the run has it at once, because it started the lease's workflow. Otherwise the run is queued."""
        if not await self._ahead_of(run):
            with suppress(WorkflowAlreadyStartedError):
                await self._start(run, Queue(runs=(run.id,), granted=True))
                return True
        await self.request_lease(run)
        return False

    @activity.defn
    async def request_lease(self, run: Run) -> None:
        """Workflows race to get here, so each also queues the runs that the store admitted before it."""
        await self._start(run, Queue(), joining=Queue(runs=(*await self._ahead_of(run), run.id)))

    @activity.defn
    async def grant_lease(self, queue: Queue) -> bool:
        """To the first in the queue, if it is still there. A workflow's own signal would cost it another task."""
        try:
            await self._client.get_workflow_handle(queue.runs[0]).signal("lease_granted", queue)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return False
        return True

    @activity.defn
    async def check_holder(self, holder: Holder) -> Holder:
        status = await self._status(holder.run_id)
        report = await asyncio.to_thread(self._workspace.runs.report, holder.run_id)
        if status == WorkflowExecutionStatus.COMPLETED or report.run.status in ("deployed", "resolved", "superseded"):
            return holder.but(state="done")
        if await self.is_alive(holder.run_id):
            return holder if report.run.status in OPEN else holder.but(state="done")
        return holder.but(state="vanished" if report.trials or report.run.questions else "done")

    @activity.defn(no_thread_cancel_exception=True)
    def check_clearance(self, run: Run) -> Clearance:
        workspace, ticket = self._workspace, run.ticket
        if not run.promotion:
            refusal = protection.bars(workspace.config.playbooks.get(ticket.playbook), ticket)
        else:
            incident = workspace.runs.report(run.promotion.source).run.incident
            refusal = None if incident is None else f"The pass that promoted it was marked as broken: {incident}"
        return Clearance(hold=Holds(workspace.database).on(ticket.playbook, ticket.environment), refusal=refusal)

    async def restore(self, open_runs: Iterable[Run]) -> None:
        """Start again each lease that someone terminated while runs queued for it."""
        last = {run.lock: run for run in open_runs if run.status == "queued" and run.execution and not run.has_lease}
        for run in last.values():
            if await self._status(lease_id(run)) != WorkflowExecutionStatus.RUNNING:
                await self.request_lease(run)

    async def is_alive(self, run_id: str) -> bool:
        """If the workflow is gone but the store has not heard, as after a terminate, the store is told."""
        if await self._status(run_id) == WorkflowExecutionStatus.RUNNING:
            return True
        await asyncio.to_thread(self._close, run_id)
        return False

    async def _ahead_of(self, run: Run) -> list[str]:
        open_runs = await asyncio.to_thread(self._workspace.runs.open, run.lock)
        queue = [each.id for each in sorted(open_runs, key=lambda each: not each.has_lease)]
        return queue[: queue.index(run.id)] if run.id in queue else queue

    async def _start(self, run: Run, queue: Queue, joining: Queue | None = None) -> None:
        await self._client.start_workflow(
            "LeaseWorkflow",
            queue,
            id=lease_id(run),
            task_queue=run.task_queue,
            memo=MEMO,
            static_summary="Lets one run at a time have the environment",
            start_signal="join" if joining else None,
            start_signal_args=[joining] if joining else [],
        )

    def _close(self, run_id: str) -> None:
        if (run := self._workspace.runs.report(run_id).run).status in OPEN:
            ending = "Its workflow was terminated or lost. Nothing was undone, and what is live is unknown."
            self._workspace.lessons.clear_scratchpad(run_id, "its run's workflow was terminated or lost")
            self._workspace.runs.save(run.but(status="aborted", doing=ending, live={}, proposed=None))

    async def _status(self, run_id: str) -> WorkflowExecutionStatus | None:
        try:
            return (await self._client.get_workflow_handle(run_id).describe()).status
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return None
