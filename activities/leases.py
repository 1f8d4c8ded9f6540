"""What the lease needs from outside a workflow: starting the lease, watching its holder, and people's locks."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import Literal, Self

from pydantic import Field
from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from activities.recovery import Recovery
from twiceshy_core.model import Model
from twiceshy_core.runs import protection, urgency
from twiceshy_core.runs.doubts import Doubt
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import OPEN, Run
from twiceshy_core.store.doubts import Doubts
from twiceshy_core.workspace import Workspace

MEMO = {"format": 5}
"""On each run and lease, so that it replays as it began."""


class Queue(Model):
    runs: tuple[str, ...] = ()
    """In order of arrival. The first holds the lease."""
    granted: bool = False
    urgent: tuple[str, ...] = ()
    """Those that go ahead of all but the holder."""
    stepped_aside: dict[str, int] = Field(default={})
    """How often each has given the lease back. A grant carries it, so that a late copy of an old one grants nothing."""
    vanished: str | None = None
    """An earlier holder that disappeared, in a lease from before the store kept doubts."""

    @classmethod
    def of(cls, *runs: Run) -> Self:
        return cls(
            runs=tuple(run.id for run in runs),
            urgent=tuple(run.id for run in runs if run.is_urgent),
            stepped_aside={run.id: run.stepped_aside for run in runs if run.stepped_aside},
        )


class Holder(Model):
    run_id: str
    state: Literal["alive", "done", "vanished"] = "alive"


class Clearance(Model):
    hold: Lock | None = None
    """A person's lock. Workflow histories store it under this name."""
    refusal: str | None = None
    doubts: tuple[Doubt, ...] = ()


def lease_id(run: Run) -> str:
    return f"lease:{run.lock}"


class Leases:
    def __init__(self, client: Client, workspace: Workspace) -> None:
        self._client = client
        self._workspace = workspace
        self._recovery = Recovery(client, workspace)

    @activity.defn
    async def take_lease(self, run: Run) -> bool:
        """True if the run has it at once, because it started the lease's workflow. Otherwise the run is queued."""
        if not await self._ahead_of(run):
            with suppress(WorkflowAlreadyStartedError):
                await self._start(run, Queue.of(run).but(granted=True))
                return True
        await self._join_queue(run)
        return False

    @activity.defn
    async def grant_lease(self, queue: Queue) -> bool:
        """To the first in the queue, if it is still there. A workflow's own signal would cost it another task."""
        return await self._signal(queue.runs[0], "lease_granted", queue)

    @activity.defn
    async def ask_holder(self, urgent: Run) -> str | None:
        """Ask the run that has the lease to give way, or say why it will not. It judges that again for itself."""
        runs = self._workspace.runs
        open_runs = await asyncio.to_thread(runs.open, urgent.lock)
        if not (holder := next((run for run in open_runs if run.has_lease and run.id != urgent.id), None)):
            return None
        if why := urgency.obstacle(await asyncio.to_thread(runs.report, holder.id), urgent):
            return f"{holder.ticket.id} keeps it, because {why}"
        await self._signal(holder.id, "wanted", urgent)
        return None

    @activity.defn
    async def check_holder(self, holder: Holder) -> Holder:
        """One that has vanished is done too. It leaves a doubt in the store, which the next run finds."""
        status = await self._recovery.status(holder.run_id)
        if status == WorkflowExecutionStatus.RUNNING:
            run = await asyncio.to_thread(self._workspace.runs.get, holder.run_id)
            if not run or run.status in OPEN:
                return holder
        elif status != WorkflowExecutionStatus.COMPLETED:
            await self._recovery.close(holder.run_id, status)
        return holder.but(state="done")

    @activity.defn(no_thread_cancel_exception=True)
    def check_clearance(self, run: Run) -> Clearance:
        workspace = self._workspace
        ticket = run.ticket
        if run.rollback and run.rollback.source:
            refusal = None
        elif not run.promotion:
            refusal = protection.bars(workspace.config.playbooks.get(ticket.playbook), ticket)
        else:
            source = workspace.runs.get(run.promotion.source)
            incident = source and source.incident
            refusal = None if incident is None else f"The pass that promoted it was marked as broken: {incident}"
        Doubts(workspace.database).clear(run.doubts)  # only a `resume` leads here from the question about them
        places = Places(workspace)
        lock = places.lock_on(ticket)
        hold = None if lock and run.is_rollback and lock.by == run.requester else lock
        return Clearance(hold=hold, refusal=refusal, doubts=tuple(places.doubts_about(run)))

    async def restore(self, open_runs: Iterable[Run]) -> None:
        """Start again each lease that someone terminated while runs queued for it."""
        last = {run.lock: run for run in open_runs if run.status == "queued" and run.execution and not run.has_lease}
        for run in last.values():
            if await self._recovery.status(lease_id(run)) != WorkflowExecutionStatus.RUNNING:
                await self._join_queue(run)

    async def _join_queue(self, run: Run) -> None:
        """Workflows race to get here, so each also queues the runs that the store admitted before it."""
        await self._start(run, Queue(), joining=Queue.of(*await self._ahead_of(run), run))

    async def _ahead_of(self, run: Run) -> list[Run]:
        open_runs = await asyncio.to_thread(self._workspace.runs.open, run.lock)
        return list(takewhile(lambda each: each.id != run.id, urgency.in_turn(open_runs)))

    async def _signal(self, run_id: str, name: str, payload: Model) -> bool:
        """False if the run is no longer there."""
        try:
            await self._client.get_workflow_handle(run_id).signal(name, payload)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return False
        return True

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
