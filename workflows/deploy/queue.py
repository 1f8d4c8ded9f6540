"""A run's place in its environment's queue: waiting for the lease, and giving way to a later or urgent run."""

from dataclasses import replace

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.commands.context import Observer, RevisionComparison
from activities.commands.steps import Steps
from activities.leases import Leases, Queue
from twiceshy_core.runs import urgency
from twiceshy_core.runs.records import Decision, Run
from twiceshy_core.runs.target import Target
from workflows import compat, lease, policies, store
from workflows.compat import Change
from workflows.deploy import recorder
from workflows.deploy.continuing import wait_long
from workflows.deploy.decisions import interruptible, receive
from workflows.deploy.state import State
from workflows.stopping import no_fix, unsafe
from workflows.waiting import until


class Superseded(Exception):
    """Ends a run that has changed nothing. Its message says what took its place."""


async def wait_for_lease(state: State, decision: Decision | None) -> None:
    """Return once the environment is this run's, and no earlier command is alive in it."""
    if state.withdrawn:
        raise superseded(state)
    state.in_hand = decision
    is_new = not state.run.has_lease
    if is_new and await lease.take(state.run):
        state.update(has_lease=True)
    elif is_new:
        await recorder.note(state, f"waiting for its turn at {state.run.lock}", status="queued")
        await _wait_for_turn(state)
    await until(lambda: not state.transient.comparing)
    state.checkpoint()
    if vanished := state.vanished:
        state.vanished = None
        raise unsafe(f"The run before it, {vanished}, vanished while it had the environment. Check what it left.")
    is_new = is_new or not state.run.questions  # the grant can come before a run's first task
    if not state.run.has_lease or (is_new and is_replaced(state)):
        raise superseded(state)
    state.in_hand = None
    if state.run.is_urgent or (decision and decision.verb != "approve"):
        await wait_for_commands(state)


async def wait_for_commands(state: State) -> None:
    """One may have outlived its run or its activity. While it runs, nothing that is read can be trusted."""
    lock = state.run.lock
    if compat.has(Change.WAITS_FOR_COMMANDS) and (command := await store.call(Steps.find_command, lock)):
        await recorder.note(state, f"waiting for an earlier command to end: {command}")
        await interruptible(state, workflow.start_activity_method(Steps.wait_for_command, lock, **policies.ENDLESS))


async def receive_lease(state: State, grant: Queue) -> None:
    run = state.run
    if not run.has_lease and grant.stepped_aside.get(run.id, 0) == run.stepped_aside:
        state.vanished = grant.vanished
        state.update(has_lease=True)
        if run.stepped_aside and not state.closing:  # it may wait for days, and the next urgent run must find it
            await recorder.note_aside(state, run.doing)


async def give_way_to_urgent(state: State, urgent: Run) -> None:
    """The holder itself lets go, as it does at its end, so no crash can leave two runs with the lease."""
    run = state.run
    if not run.has_lease or state.pending or state.closing or urgency.obstacle(state.report, urgent):
        return
    if not urgency.keeps_its_place(run):
        note = f"{urgent.ticket.id} takes over, to deploy {urgent.ticket.revision}"
        watched = urgency.open_watch(state.report)
        state.cut_by = urgent.ticket.id if watched and not run.question else None
        # A whole release stays, or users would get the old revision just before the urgent one.
        keep = bool(watched and not watched.is_first_wave)
        await receive(state, "abort", ({"by": urgent.requester, "note": note, "keep": keep},))
        return
    state.update(has_lease=False, stepped_aside=run.stepped_aside + 1)
    await recorder.note_aside(state, run.doing)
    if await lease.take(state.run):
        state.update(has_lease=True)


def give_way(state: State, revision: str) -> None:
    """To a later revision on its ticket, if it has yet to begin."""
    state.superseded_by = revision
    if state.question and state.run.awaits_first_approval:
        state.question = None
        state.withdrawn = True
        state.closing = "a later revision has taken the run's place"


async def give_way_unless_newer(state: State, revision: str) -> None:
    """If `is_older` cannot tell, each keeps its place, and is compared with what is live when its turn comes."""
    state.transient.comparing += 1
    try:
        is_newer = await _may_be_newer(state.target, revision)
    finally:
        state.transient.comparing -= 1
    if not is_newer:
        give_way(state, revision)
        return
    state.update(newer_than=(*state.run.newer_than, revision))
    if state.question:  # whoever filed the other must learn that it waits behind this one
        await recorder.note(state, state.run.doing)


async def give_way_to_live(state: State, live: str | None) -> None:
    """An older revision does not replace a newer one, unless its ticket says that it is a rollback."""
    ticket = state.run.ticket
    if not (state.playbook.is_older and live) or live == ticket.revision or ticket.rollback:
        return
    comparison = await _compare(state.target, live)
    if comparison.problem:
        raise unsafe(f"Nobody knows whether {ticket.revision} is older than {live}: `is_older` {comparison.problem}")
    if comparison.is_older and (applied := state.journal.applied):
        raise no_fix(f"The live revision, {live}, is newer, but this run has not undone {', '.join(applied)}.")
    if comparison.is_older:
        advice = "To go back on purpose, file it with `rollback: true` (or `promote --rollback`) and --again"
        raise Superseded(f"The live revision, {live}, is newer. {advice}.")


def is_replaced(state: State) -> bool:
    has_acted = state.run.applied or any(trial.failure for trial in state.trials)
    return bool(state.superseded_by) and not has_acted


def superseded(state: State) -> Superseded:
    return Superseded(f"Revision {state.superseded_by} took its place in the queue.")


async def _wait_for_turn(state: State) -> None:
    def is_over() -> object:
        return state.run.has_lease or state.superseded_by or state.pending

    while state.run.is_urgent and not is_over():
        if why := await store.call(Leases.ask_holder, state.run):
            doing = f"waiting for its turn at {state.run.lock}: {why}"
            if doing != state.run.doing:
                await recorder.note(state, doing)
        await wait_long(state, is_over, policies.ASK_HOLDER)
    await wait_long(state, is_over)


async def _may_be_newer(target: Target, revision: str) -> bool:
    if not target.playbook.is_older:
        return False
    other = replace(target, ticket=target.ticket.but(revision=revision))
    try:
        comparison = await _compare(other, target.ticket.revision)
    except ActivityError:
        return True
    return comparison.is_older or bool(comparison.problem)


async def _compare(target: Target, other: str) -> RevisionComparison:
    asked = RevisionComparison(argv=target.argv(target.playbook.is_older or (), other))
    return await workflow.execute_activity_method(Observer.compare_revisions, asked, **policies.brief())
