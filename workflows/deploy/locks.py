"""A run changes nothing while a person has locked its environment, or a doubt about it has not been cleared."""

from datetime import timedelta

from temporalio import workflow

from activities.leases import Leases
from twiceshy_core.runs import doubts
from twiceshy_core.runs.locks import Lock
from workflows import policies, store
from workflows.deploy import queue, recorder
from workflows.deploy.continuing import wait_long
from workflows.deploy.state import State
from workflows.stopping import no_fix, unsafe


class Locked(Exception):
    """Ends a trial that has yet to change anything."""


async def wait_while_locked(state: State) -> None:
    try:
        while lock := await _find_lock(state):
            if lock != state.run.hold:
                why = lock.as_met_in(state.run.ticket)
                await recorder.note(state, f"waiting, because {why}", status="queued", hold=lock)
            left = lock.until - workflow.now() if lock.until else policies.LOCK_CHECK
            at_most = max(min(left, policies.LOCK_CHECK), timedelta(seconds=1))
            await wait_long(state, lambda: state.unlocked or queue.is_replaced(state) or state.pending, at_most)
            state.checkpoint()
            if queue.is_replaced(state):
                raise queue.superseded(state)
    finally:
        state.update(hold=None)
    if state.run.stepped_aside and not state.run.has_lease:  # here, or while it waited for approval
        await queue.wait_for_lease(state, None)
        await wait_while_locked(state)


async def check_before_first_change(state: State) -> None:
    """Once a change has been made, stopping half way would be worse."""
    if state.is_recorded and not state.journal.entries and await _find_lock(state):
        raise Locked


async def _find_lock(state: State) -> Lock | None:
    state.unlocked = False
    clearance = await store.call(Leases.check_clearance, state.run)
    if clearance.refusal:
        raise no_fix(clearance.refusal)
    if clearance.doubts:
        state.update(doubts=tuple(doubt.run_id for doubt in clearance.doubts))
        raise unsafe(doubts.question(clearance.doubts, state.run.ticket))
    return clearance.hold
