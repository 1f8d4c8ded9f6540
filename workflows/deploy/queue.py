"""When a run may change its environment: once it has the lease, and while no person has locked it."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError, FailureError

from activities.commands.context import Observer, RevisionComparison
from activities.leases import Leases, lease_id
from twiceshy_core.runs import doubts
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.records import Stop
from twiceshy_core.runs.target import Target
from workflows import policies, store
from workflows.deploy.continuing import Rest
from workflows.deploy.decisions import Inbox, Stopped, Superseded
from workflows.deploy.journal import unsafe
from workflows.deploy.recorder import Logbook
from workflows.waiting import until


class Locked(Exception):
    """Ends a trial that has yet to change anything."""


class Turn:
    def __init__(self, inbox: Inbox, logbook: Logbook, rest: Rest) -> None:
        self._inbox = inbox
        self._logbook = logbook
        self._rest = rest
        self.vanished: str | None = None
        self.superseded_by: str | None = None
        self.unlocked = False
        self._knows_locks = False
        self._checks = 0
        self._comparing = 0

    @property
    def granted(self) -> bool:
        return self._logbook.run.has_lease

    async def wait(self) -> None:
        is_new = not self.granted
        if is_new and not await self._take():
            await self._logbook.note(f"waiting for its turn at {self._logbook.run.lock}", status="queued")
            await self._rest.until(lambda: self.granted or self.superseded_by or self._inbox.pending)
        await until(lambda: not self._comparing)
        self._inbox.checkpoint()
        if vanished := self.vanished:
            self.vanished = None
            raise unsafe(f"The run before it, {vanished}, vanished while it had the environment. Check what it left.")
        is_new = is_new or not self._logbook.run.questions  # the grant can come before a run's first task
        if not self.granted or (is_new and self._is_replaced and policies.saves_round_trips()):
            raise self.superseded()

    async def wait_while_locked(self) -> None:
        try:
            while hold := await self._hold():
                if hold != self._logbook.run.hold:
                    why = hold.as_met_in(self._logbook.run.ticket)
                    await self._logbook.note(f"waiting, because {why}", status="queued", hold=hold)
                left = hold.until - workflow.now() if hold.until else policies.LOCK_CHECK
                await self._rest.until(
                    lambda: self.unlocked or self._is_replaced or self._inbox.pending,
                    max(min(left, policies.LOCK_CHECK), timedelta(seconds=1)),
                )
                self._inbox.checkpoint()
                if self._is_replaced:
                    raise self.superseded()
        finally:
            self._logbook.update(hold=None)

    async def refuse_if_locked(self) -> None:
        if await self._hold():
            raise Locked

    def give_way(self, revision: str) -> None:
        """To a later revision on its ticket, if it has yet to begin."""
        self.superseded_by = revision
        if self._inbox.question and self._logbook.run.awaits_first_approval:
            self._inbox.withdraw()

    async def give_way_unless_newer(self, revision: str, target: Target) -> None:
        """If `is_older` cannot tell, each keeps its place, and is compared with what is live when its turn comes."""
        self._comparing += 1
        try:
            is_newer = await _may_be_newer(target, revision)
        finally:
            self._comparing -= 1
        if not is_newer:
            self.give_way(revision)
            return
        self._logbook.update(newer_than=(*self._logbook.run.newer_than, revision))
        if self._inbox.question:  # whoever filed the other must learn that it waits behind this one
            await self._logbook.note(self._logbook.run.doing)

    async def release(self) -> None:
        with suppress(FailureError):  # the lease was never asked for, or someone terminated it
            await workflow.get_external_workflow_handle(lease_id(self._logbook.run)).signal(
                "release", self._logbook.run.id
            )

    async def _take(self) -> bool:
        """Take the lease if it is free, and otherwise queue for it."""
        ask = Leases.take_lease if policies.saves_round_trips() else Leases.request_lease
        if taken := await store.call(ask, self._logbook.run):
            self._logbook.update(has_lease=True)
        return bool(taken)

    async def _hold(self) -> Lock | None:
        # A patch of its own for each check, so that a run from before locks existed obeys them from its next one.
        self._checks += 1
        self._knows_locks = (
            self._knows_locks or policies.saves_round_trips() or workflow.patched(f"locks-{self._checks}")
        )
        if not self._knows_locks:
            return None
        self.unlocked = False
        run = self._logbook.run
        clearance = await store.call(Leases.check_clearance, run)
        if clearance.refusal:
            raise Stopped(Stop(reason="no_fix", why=clearance.refusal))
        if clearance.doubts:
            self._logbook.update(doubts=tuple(doubt.run_id for doubt in clearance.doubts))
            raise unsafe(doubts.question(clearance.doubts, run.ticket))
        return clearance.hold

    @property
    def _is_replaced(self) -> bool:
        return bool(self.superseded_by) and not self._logbook.has_acted

    def superseded(self) -> Superseded:
        return Superseded(f"Revision {self.superseded_by} took its place in the queue.")


async def _may_be_newer(target: Target, revision: str) -> bool:
    if not (command := target.playbook.is_older):
        return False
    other = replace(target, ticket=target.ticket.but(revision=revision))
    asked = RevisionComparison(argv=other.argv(command, target.ticket.revision))
    try:
        comparison = await workflow.execute_activity_method(Observer.compare_revisions, asked, **policies.brief())
    except ActivityError:
        return True
    return comparison.is_older or bool(comparison.problem)
