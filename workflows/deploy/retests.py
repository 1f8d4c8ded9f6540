"""Now and then a ticket is also tried on a copy without one costly rule. Only the review acts on the result."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.commands.context import Context
from activities.memory import Recollection, RetestQuestion
from twiceshy_core.brains.situation import Situation
from twiceshy_core.runs.records import Retest
from workflows import compat, policies
from workflows.compat import Addition
from workflows.deploy import recorder, rehearsals
from workflows.deploy.state import State, in_brief
from workflows.rehearsal import Rehearsed
from workflows.stopping import Stopped


async def run_if_due(state: State, found: Context, situation: Situation) -> None:
    """Straight after a rehearsal, while the real environment is still as the ticket found it."""
    if not (retest := await _choose(state, situation)):
        return
    state.checkpoint()
    retest = retest.but(trial=retest.trial.but(started_at=workflow.now()))
    request = rehearsals.request_for(state, retest.trial, found)
    if not (child := await rehearsals.start_if_free(request)):
        return
    await recorder.note(state, f"retest, on a copy without {retest.source}: {retest.trial.plan}", retest=retest)
    ended = await rehearsals.result(state, request, child)
    await recorder.note(state, "the retest has ended", retest=_ended(retest, ended), copy_left=ended.copy_left)
    if ended.stop and ended.may_have_reached_real:
        raise Stopped(ended.stop)
    state.checkpoint()


async def _choose(state: State, situation: Situation) -> Retest | None:
    """Only for an ordinary ticket whose first rehearsal has just passed, so a run makes at most one."""
    run = state.run
    first, *later = state.rehearsals
    if not (state.rehearsal and state.rehearsal.retest_every and (first.lessons or run.promotion)):
        return None
    if not first.passed or later or state.trials or run.is_urgent or run.ticket.rollback or run.copy_left:
        return None
    if compat.has(Addition.RETESTS):
        question = RetestQuestion(situation=situation, rehearsed=first)
        with suppress(ActivityError):
            return await workflow.execute_activity_method(Recollection.choose_retest, question, **policies.OPTIONAL)
    return None


def _ended(retest: Retest, ended: Rehearsed) -> Retest:
    """The run's record is written at every step, so it keeps no output."""
    trial = in_brief(ended.trial).but(migrations=(), tolerated=(), old_checks={})
    if ended.stop:
        return retest.but(trial=trial.but(failure=None), problem=ended.stop.why)
    if trial.failure and trial.failure.kind in ("outage", "unknown"):
        return retest.but(trial=trial.but(failure=None), problem=f"{trial.failure.step} {trial.failure.brief}")
    return retest.but(trial=trial)
