"""The four ways in which a run ends."""

from twiceshy_core.config.steps import DEPLOY, MIGRATE
from twiceshy_core.model import Model
from twiceshy_core.runs.records import UNREADABLE, Decision, Status, Stop
from twiceshy_core.runs.switch import shows_another
from workflows import compat
from workflows.compat import Addition
from workflows.deploy import context, executor, lessons, migrations, queue, recorder, smoke, targets
from workflows.deploy.queue import Superseded
from workflows.deploy.state import State
from workflows.deploy.undo import Undoer
from workflows.stopping import Stopped


class Ending(Model):
    status: Status
    how: str


async def deployed(state: State) -> Ending:
    await context.record_what_is_live(state)
    tests = "the smoke test and the watch" if state.watches else "the smoke test"
    return Ending(status="deployed", how=f"Trial {len(state.trials)} passed {tests}.")


async def resolve(state: State) -> Ending:
    """A person says that they have deployed it by hand."""
    await recorder.note(state, "checking a person's fix", status="running")
    _recall_what_was_live(state)
    if failure := await smoke.test(state, is_by_hand=True):
        raise _unresolved(state, f"the smoke test failed: {failure.brief}")
    state.closing = "the ticket has been resolved"
    await context.record_what_is_live(state)
    live = state.run.live.get(DEPLOY, "")
    if state.run.repeats_a_plan and shows_another(state.target, live) and compat.has(Addition.GUARDS_RESOLVE):
        raise _unresolved(state, f"the `current` of deploy prints {live!r}, not {state.run.ticket.revision}")
    await migrations.read(state)
    await migrations.settle(state)
    tolerated = "".join(f" It tolerated this: {each}." for each in dict.fromkeys(state.tolerated))
    unwatched = " The fix was not watched." if state.playbook.watch else ""
    return Ending(status="resolved", how=f"A person fixed it, and the smoke test passed.{tolerated}{unwatched}")


async def abort(state: State, decision: Decision) -> Ending:
    state.closing = "the run is being aborted"
    how = "A person aborted it."
    if decision.keep:
        how = "A person aborted it, keeping its changes."
    if state.watches and (urgent := state.watches[-1].cut_by):
        how = f"{urgent} cut its watch short, so it has not passed."
    if not state.trials:
        return Ending(status="aborted", how=how)
    await recorder.note_aside(state, "aborting", status="running")
    if decision.keep:
        try:
            await targets.release(state)
            await Undoer(state.journal, state.run).release()
        except Stopped as stopped:  # `keep` is the way out that always works
            how += f" {stopped.stop.why}"
    else:
        await queue.wait_for_commands(state)
        await executor.roll_back(state, reverse=decision.reverse)
    if decision.reverse:
        how += " Its migrations were reversed." if MIGRATE in state.journal.undone else " No migration was reversed."
        how += " What a migration left half applied is still there." * (MIGRATE in state.journal.applied)
    await context.record_what_is_live(state)
    return Ending(status="aborted", how=how)


async def superseded(state: State, why: Superseded) -> Ending:
    if state.trials or state.rehearsals:
        await lessons.forget_unproven(state)
    return Ending(status="superseded", how=str(why))


def _recall_what_was_live(state: State) -> None:
    """A run that made no trial has no `before`, and without one the smoke test does not ask that `current` move."""
    run = state.run
    first = run.risk.live if run.risk else run.live.get(DEPLOY)
    if not run.before and first not in (None, UNREADABLE):
        state.old_revision = first
        state.update(before={DEPLOY: first})


def _unresolved(state: State, because: str) -> Stopped:
    reason = state.run.questions[-1].reason
    why = f"It cannot be resolved yet, because {because}."
    return Stopped(Stop(reason="requested" if reason == "approval" else reason, why=why))
