"""The lease lets one run at a time have an environment. It never runs out by time, and is never taken away.

A run calls `take` and `release`. Each lock has a `LeaseWorkflow`, which holds its queue: urgent runs first, and
otherwise in order of arrival. A holder steps aside by calling `take` again, with a higher `stepped_aside`.
"""

from collections import Counter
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
        self._urgent = set(queue.urgent)
        self._stepped_aside = Counter(queue.stepped_aside)

    @workflow.run
    async def run(self, _: Queue) -> None:
        while self._runs:
            holder = self._runs[0]
            workflow.set_current_details(f"Held by `{holder}`.")
            if not self._granted:
                await self._grant(holder)
            await self._watch(holder)
            if self._runs and workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(self._queue(*self._runs).but(granted=self._granted))

    @workflow.signal(description="Internal: runs queue for the environment")
    def join(self, queue: Queue) -> None:
        leaving = [run for run in self._runs[:1] if queue.stepped_aside.get(run, 0) > self._stepped_aside[run]]
        self._runs += [run for run in queue.runs if run not in self._runs]
        self._urgent.update(queue.urgent)
        self._stepped_aside |= Counter(queue.stepped_aside)
        staying = [] if leaving else self._runs[:1]
        urgent = [run for run in self._runs if run in self._urgent and run not in leaving]
        self._runs = list(dict.fromkeys([*staying, *urgent, *self._runs]))
        # A holder that asks again had a worker that died before it knew that it had the lease.
        if leaving or queue.runs[-1:] == tuple(self._runs[:1]):
            self._granted = False

    @workflow.signal(description="Internal: a run has ended")
    def release(self, run: str) -> None:
        if run in self._runs:
            self._granted &= run != self._runs[0]
            self._runs.remove(run)

    def _queue(self, *runs: str) -> Queue:
        return Queue(
            runs=runs,
            urgent=tuple(run for run in runs if run in self._urgent),
            stepped_aside={run: self._stepped_aside[run] for run in runs if self._stepped_aside[run]},
            vanished=self._vanished,
        )

    async def _grant(self, holder: str) -> None:
        self._granted = True
        if await store.call(Leases.grant_lease, self._queue(holder)):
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
