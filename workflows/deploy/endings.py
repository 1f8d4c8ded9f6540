"""The four ways in which a run ends."""

from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.model import Model
from twiceshy_core.runs.records import Decision, Status, Stop
from workflows.deploy import context, executor, lessons, migrations, queue, recorder, smoke
from workflows.deploy.queue import Superseded
from workflows.deploy.state import State
from workflows.deploy.undo import Undoer
from workflows.stopping import Stopped


class Ending(Model):
    status: Status
    how: str


async def deployed(state: State) -> Ending:
    await context.record_what_is_live(state)
    return Ending(status="deployed", how=f"Trial {len(state.trials)} passed the smoke test.")


async def resolve(state: State) -> Ending:
    """A person says that they have deployed it by hand."""
    await recorder.note(state, "checking a person's fix", status="running")
    if failure := await smoke.test(state):
        reason = state.run.questions[-1].reason
        why = f"It cannot be resolved yet, because the smoke test failed: {failure.brief}."
        raise Stopped(Stop(reason="requested" if reason == "approval" else reason, why=why))
    state.closing = "the ticket has been resolved"
    await context.record_what_is_live(state)
    await migrations.read(state)
    await migrations.settle(state)
    tolerated = "".join(f" It tolerated this: {each}." for each in dict.fromkeys(state.tolerated))
    return Ending(status="resolved", how=f"A person fixed it, and the smoke test passed.{tolerated}")


async def abort(state: State, decision: Decision) -> Ending:
    state.closing = "the run is being aborted"
    how = "A person aborted it."
    if decision.keep:
        how = "A person aborted it, keeping its changes."
    if not state.trials:
        return Ending(status="aborted", how=how)
    await recorder.note_aside(state, "aborting", status="running")
    if decision.keep:
        try:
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
    if state.trials:
        await lessons.forget_unproven(state)
    return Ending(status="superseded", how=str(why))
