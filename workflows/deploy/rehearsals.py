"""Trying a plan on a copy first. A failure there is reflected on like any other, but needs no undo and no backoff."""

import asyncio
from contextlib import suppress
from hashlib import sha256

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError, WorkflowAlreadyStartedError
from temporalio.workflow import ChildWorkflowHandle, ParentClosePolicy

from activities.commands.context import Context
from activities.leases import MEMO
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.runs import rehearsals
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Trial
from workflows import policies
from workflows.deploy import lessons, recorder, telemetry
from workflows.deploy.state import State
from workflows.rehearsal import RehearsalRequest, RehearsalWorkflow, Rehearsed
from workflows.stopping import TAKEN_OVER, Stopped, no_fix
from workflows.waiting import until

_Child = ChildWorkflowHandle[RehearsalWorkflow, Rehearsed]


async def rehearse(state: State, proposed: ProposedPlan, found: Context, situation: Situation) -> bool:
    """False at once if the plan needs no rehearsal, or has passed one. Otherwise True, when the rehearsal has ended."""
    if not is_needed(state, proposed, found):
        return False
    assert state.rehearsal
    for failed in (each for each in situation.trials[-1:] if each.rehearsed):
        if why := rehearsals.cannot_show(proposed.plan, failed, state.playbook, state.rehearsal):
            raise no_fix(why)
    if (await once(state, proposed, found)).passed:
        state.round = state.current_round.but(proposal=proposed, rehearsed=_subject(state, proposed, found))
        state.round = state.round.but(approved=None)  # an approval that came before the rehearsal did not show it
    else:
        following = await lessons.reflect(state, situation.but(trials=state.round_trials))
        state.round = state.current_round.but(proposal=following)
    return True


def is_needed(state: State, proposed: ProposedPlan, found: Context) -> bool:
    if not state.rehearsal or state.current_round.rehearsed == _subject(state, proposed, found):
        return False
    if _goes_on(state, proposed):
        return False
    why_not = rehearsals.why_not(proposed.plan, state.run.ticket, state.rehearsal, state.transient.database)
    state.update(unrehearsed="a rollback does not wait for one" if state.run.is_rollback else why_not)
    return not state.run.unrehearsed


async def once(state: State, proposed: ProposedPlan, found: Context) -> Trial:
    """The rehearsal, passed or failed. Raises `Stopped` if it did neither."""
    assert state.rehearsal
    state.checkpoint()
    trial = Trial(
        number=len(state.rehearsals) + 1,
        rehearsed=True,
        plan=proposed.plan,
        left_out=rehearsals.left_out(proposed.plan, state.run.ticket, state.rehearsal),
        brain=proposed.brain,
        playbook_digest=state.playbook.digest,
        lessons=tuple(lesson.id for lesson in proposed.lessons),
        overridden=proposed.overridden,
        facts=found.facts,
        started_at=workflow.now(),
    )
    request = request_for(state, trial, found)
    child = await _start(state, request)
    await recorder.note(state, f"{trial.name}, on a copy: {trial.plan}", trial)
    ended = await result(state, request, child)
    trial = ended.trial.but(failure=_as_evidence(ended.trial.failure))
    telemetry.count("rehearsals", state.run, result=trial.result)
    doing = f"reflecting on {trial.name}" if trial.failure and not ended.stop else f"{trial.name} has ended"
    await recorder.note(state, doing, trial, copy_left=ended.copy_left)
    if ended.stop:
        raise Stopped(ended.stop)
    return trial


def request_for(state: State, trial: Trial, found: Context) -> RehearsalRequest:
    return RehearsalRequest(
        run=state.run,
        snapshot=state.snapshot,
        trial=trial,
        earlier=tuple(state.trials_in_brief(len(state.trials))),
        database=state.transient.database,
        current=found.current,
    )


async def start_if_free(request: RehearsalRequest) -> _Child | None:
    """None if another rehearsal is using the copy."""
    with suppress(WorkflowAlreadyStartedError):
        return await workflow.start_child_workflow(
            RehearsalWorkflow.run,
            request,
            id=request.copy_of.id,
            memo=MEMO,
            parent_close_policy=ParentClosePolicy.REQUEST_CANCEL,
            static_summary=f"{request.trial.name.capitalize()}, on a copy",
        )
    return None


async def _start(state: State, request: RehearsalRequest) -> _Child:
    doing = "waiting for another rehearsal to finish with the copy"
    pause = policies.COPY_CHECK
    while not (child := await start_if_free(request)):
        if state.run.doing != doing:
            await recorder.note(state, doing)
        await until(lambda: state.pending, pause)
        state.checkpoint()
        pause = min(pause * 2, policies.LONGEST_COPY_CHECK)
    return child


async def result(state: State, request: RehearsalRequest, child: _Child) -> Rehearsed:
    """A person's decision cuts it short."""
    trial = request.trial
    await until(lambda: child.done() or state.pending)
    if not child.done():
        child.cancel()
        await until(child.done, policies.REHEARSAL_STOP)
    cut_short = Rehearsed(trial=trial.but(ended_at=workflow.now()), stop=TAKEN_OVER)
    if not child.done():  # a long step on a copy must not keep the real environment from whoever needs it
        return cut_short.but(copy_left="a step was still running on it. It is destroyed when that step ends")
    with suppress(ChildWorkflowError, asyncio.CancelledError):
        return child.result()
    cleared = await (await _start(state, request.but(only_destroy=True)))
    stop = cleared.stop or no_fix(f"Someone ended the workflow of {trial.name}.").stop
    return cut_short.but(stop=stop, copy_left=cleared.copy_left, may_have_reached_real=cleared.may_have_reached_real)


def _goes_on(state: State, proposed: ProposedPlan) -> bool:
    """With a rehearsed trial that a person had stopped half way. A copy made now would repeat its finished steps."""
    if not (state.journal.entries and state.rehearsals) or state.trials[-1].failure:
        return False
    last = state.rehearsals[-1]
    pending = state.transient.database.pending if state.transient.database else ()
    is_new = {(each.name, each.checksum) for each in pending} - {(each.name, each.checksum) for each in last.migrations}
    return last.passed and (last.plan, last.playbook_digest) == (proposed.plan, state.playbook.digest) and not is_new


def _as_evidence(failure: Failure | None) -> Failure | None:
    """A command whose end nobody saw says nothing about the plan, and on a fresh copy it can safely run again."""
    return failure.but(kind="outage") if failure and failure.kind == "unknown" else failure


def _subject(state: State, proposed: ProposedPlan, found: Context) -> str:
    """A pass no longer counts once any of this has changed, as it may while the run waits for approval."""
    pending = state.transient.database.pending if state.transient.database else ()
    subject = (proposed.plan.model_dump_json(), found.live_revision, [(each.name, each.checksum) for each in pending])
    return sha256(repr(subject).encode()).hexdigest()[:16]
