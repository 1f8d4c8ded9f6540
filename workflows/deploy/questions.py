"""Asking a person, and waiting for as long as it takes. An answer is None if a later revision withdrew the question."""

from temporalio import workflow

from activities.commands.context import Context
from activities.records import Records
from twiceshy_core.brains.situation import ProposedPlan
from twiceshy_core.runs import rollbacks
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Cause, Decision, Question, Risk, Stop
from twiceshy_core.runs.risk import assess, why_approval, why_targets
from workflows import compat, store
from workflows.compat import Change
from workflows.deploy import context, investigation, memory, queue, recorder, rounds
from workflows.deploy.continuing import wait_long
from workflows.deploy.state import State
from workflows.stopping import TAKEN_OVER, Stopped


async def hand_over(state: State, stop: Stop) -> Decision | None:
    cause = await investigation.cause(state, stop)
    await rounds.end(state)
    await context.record_what_is_live(state)
    return await _ask(state, await memory.with_reminder(state, stop), cause=cause)


async def wait_if_known_bad(state: State, proposed: ProposedPlan, found: Context) -> bool:
    """The approval then comes early, before anything is rehearsed."""
    return bool(state.transient.recalled.known_bad) and await wait_for_approval(state, proposed, found)


async def wait_for_approval(state: State, proposed: ProposedPlan, found: Context) -> bool:
    """Return once the plan may run, saying if it had to wait. Any other answer is left pending for the run."""
    run = state.run
    plan = proposed.plan
    if state.superseded_by and run.awaits_first_approval:
        raise queue.superseded(state)
    risk = assess(plan, state.playbook, found.live_revision, state.transient.database)
    risk = risk.but(known_bad=state.transient.recalled.known_bad, squawk=state.transient.outlook.squawk)
    risk = risk.but(down=state.transient.down)
    if state.current_round.rehearsed and not run.unrehearsed:
        risk = risk.but(breaks_live=state.rehearsals[-1].breaks_live)
    state.round = state.current_round.but(proposal=proposed)
    if plan == state.round.approved and _was_shown(run.risk, risk) and not (risk.known_bad or risk.down):
        return False
    state.checkpoint()
    state.update(risk=risk)
    why = why_approval(plan, state.playbook, run.ticket, run.promotion, risk)
    if run.is_rollback and not run.promotion:
        why = rollbacks.why_approval(run.ticket.revision, risk)
    if not (why := f"{why} {why_targets(risk)}".strip()):
        return False
    if compat.has(Change.READS_INCIDENTS):
        state.update(risk=risk.but(incidents=await store.call(Records.read_incidents, run.ticket)))
    decision = await _ask(state, Stop(reason="approval", why=why), plan)
    if not decision or decision.verb != "approve":
        state.pending = state.pending or decision
        raise Stopped(TAKEN_OVER)
    rounds.approve(state)
    return True


async def carry_on(state: State) -> Decision | None:
    """A workflow that continued as new while it waited for a person waits on."""
    state.transient.milestone = state.run.milestone
    state.transient.news = 1
    await recorder.note(state, state.run.doing)
    if not state.run.question:
        return state.in_hand
    decision = await _wait_for_answer(state)
    if state.round and decision and decision.verb != "approve" and compat.has(Change.ENDS_THE_ROUND):
        await rounds.end(state)
    return decision


def _was_shown(shown: Risk | None, risk: Risk) -> bool:
    """An approval does not cover what has changed while the run waited for it."""
    is_same = not shown or (shown.live, shown.database) == (risk.live, risk.database)
    return is_same or not compat.has(Change.ASKS_AGAIN)


async def _ask(state: State, stop: Stop, proposed: Plan | None = None, cause: Cause | None = None) -> Decision | None:
    if state.withdrawn:
        return None
    state.closing = None
    early = _take(state)
    # An abort that was sent before the state became unsafe must not undo anything on top of it.
    if early and early.verb != "takeover" and (early.keep or stop.reason != "unsafe_state"):
        return early
    if early and early.verb == "abort":
        stop = stop.but(why=f"{stop.why} An earlier abort was not carried out. Look, and then send it again.")
    asked = state.run.questions
    state.question = Question(id=f"q{len(asked) + 1}", reason=stop.reason, why=stop.why, at=workflow.now(), cause=cause)
    state.update(status="needs_human", questions=(*asked, state.question), proposed=proposed)
    await recorder.note(state, f"NEEDS A PERSON ({stop.reason}): see the User Metadata tab")
    return await _wait_for_answer(state)


async def _wait_for_answer(state: State) -> Decision | None:
    await wait_long(state, lambda: state.pending or state.withdrawn)
    decision = _take(state)
    state.update(status="running", proposed=None)
    if not decision:
        await recorder.note(state, f"giving way to revision {state.superseded_by}")
    elif decision.verb == "abort":
        await recorder.note_aside(state, "acting on abort")
    else:
        await recorder.note(state, f"acting on {decision.verb}")
    return decision


def _take(state: State) -> Decision | None:
    decision = state.pending
    state.pending = None
    return decision
