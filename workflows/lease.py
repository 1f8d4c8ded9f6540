"""The lease lets one run at a time have an environment. It goes in order of arrival, and never runs out by time.

A run calls `take` and `release`. Each lock has a `LeaseWorkflow`, which holds its queue.
"""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import FailureError

from activities.leases import Holder, Leases, Queue, lease_id
from twiceshy_core.runs.records import Run
from workflows import policies, store


async def take(run: Run) -> bool:
    """True if the lease was free. Otherwise the run has joined the queue, and will be sent `lease_granted`."""
    return await store.call(Leases.take_lease, run)


async def release(run: Run) -> None:
    with suppress(FailureError):  # the lease was never asked for, or someone terminated it
        await workflow.get_external_workflow_handle(lease_id(run)).signal("release", run.id)


@workflow.defn
class LeaseWorkflow:
    @workflow.init
    def __init__(self, queue: Queue) -> None:
        self._runs = list(queue.runs)
        self._granted = queue.granted
        self._vanished = queue.vanished

    @workflow.run
    async def run(self, _: Queue) -> None:
        while self._runs:
            holder = self._runs[0]
            workflow.set_current_details(f"Held by `{holder}`.")
            if not self._granted:
                await self._grant(holder)
            await self._watch(holder)
            if self._runs and workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(Queue(runs=tuple(self._runs), granted=self._granted, vanished=self._vanished))

    @workflow.signal(description="Internal: runs queue for the environment")
    def join(self, queue: Queue) -> None:
        self._runs += [run for run in queue.runs if run not in self._runs]
        if queue.runs[-1:] == tuple(self._runs[:1]):
            self._granted = False  # the holder asks again, so its worker died before it knew that it had the lease

    @workflow.signal(description="Internal: a run has ended")
    def release(self, run: str) -> None:
        if run in self._runs:
            self._granted &= run != self._runs[0]
            self._runs.remove(run)

    async def _grant(self, holder: str) -> None:
        self._granted = True
        if await store.call(Leases.grant_lease, Queue(runs=(holder,), vanished=self._vanished)):
            self._vanished = None
        else:
            await self._check(holder)

    async def _watch(self, holder: str) -> None:
        """Wait for the holder's release. While others queue, make sure now and then that it is still there."""

        def is_over() -> bool:
            return holder not in self._runs or not self._granted

        await workflow.wait_condition(lambda: is_over() or len(self._runs) > 1)
        if not is_over():
            await self._check(holder)
            with suppress(TimeoutError):
                await workflow.wait_condition(is_over, timeout=policies.HOLDER_CHECK)

    async def _check(self, holder: str) -> None:
        found = await store.call(Leases.check_holder, Holder(run_id=holder))
        if found.state != "alive":
            self._vanished = holder if found.state == "vanished" else self._vanished
            self.release(holder)
