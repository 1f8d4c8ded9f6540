"""Where a run learns: it reflects on a failure, proves its lessons by a pass, and reads people's notes."""

from functools import partial

from temporalio import workflow

from activities.leases import MEMO
from activities.records import Records
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.learning import curation
from twiceshy_core.runs.records import Stop
from workflows import compat, store
from workflows.brain.fallback import ClaudeOrRules
from workflows.compat import Change
from workflows.deploy import memory, migrations, recorder
from workflows.deploy.decisions import interruptible
from workflows.deploy.state import State
from workflows.reflection import ReflectionRequest, ReflectionWorkflow
from workflows.stopping import Stopped
from workflows.waiting import until


async def reflect(state: State, situation: Situation) -> ProposedPlan:
    """The next plan, after the backoff. Raises `Stopped` if the reflection escalates."""
    state.checkpoint()
    trial = situation.trials[-1]
    limits = state.snapshot.trials
    if trial.rehearsed and state.rehearsal:
        limits = limits.but(max=state.rehearsal.trials.max or limits.max)
    elif state.run.repeats_a_plan:
        which = "A rollback" if state.run.is_rollback else "A protected environment"
        why = f"{situation.failure.subject} failed. {which} gets no second trial."
        raise Stopped(Stop(reason="trial_cap", why=why))
    await memory.stop_if_known(state, situation.failure)
    state.escalation = None
    child = await workflow.start_child_workflow(
        ReflectionWorkflow.run,
        ReflectionRequest(situation=situation, limits=limits, brain=state.brain),
        id=f"reflection-{'r' * trial.rehearsed}{trial.number}:{situation.run_id}",
        memo=MEMO,
        static_summary=f"Reflection on {trial.name}",
    )
    try:
        reflected = await interruptible(state, child)
    finally:  # after a takeover too
        if child.done() and not child.cancelled() and not child.exception():
            state.brain = child.result().brain
            state.update(fallback=state.brain.fallback)
    if not reflected.proposal:
        raise Stopped(state.escalation or Stop(reason="requested", why="Someone cancelled its reflection."))
    return reflected.proposal


async def prove(state: State, situation: Situation) -> None:
    """`lifecycle.after_pass` decides which lessons the pass has proven."""
    await migrations.settle(state)
    has_lessons = len(state.trials) > 1 or state.trials[0].lessons or state.run.questions
    has_learned_on_a_copy = any(each.rehearsed for each in situation.trials)
    if has_learned_on_a_copy or (has_lessons and not state.run.repeats_a_plan):
        await recorder.catch_up(state)
        await store.call(Records.prove_lessons, situation)


async def forget_unproven(state: State) -> None:
    clear = partial(store.call, Records.clear_scratchpad, state.run)
    if compat.has(Change.WRITES_ASIDE):
        state.transient.backlog.add(clear)  # an abort may be waiting
    else:
        await clear()


async def learn_from_notes(state: State) -> None:
    """Make a rule of each note that says how to deploy."""
    # A note may be on its way to the store. But an Update that waits for the run to move on must not be waited for.
    await until(lambda: workflow.all_handlers_finished() or state.transient.answering)
    while state.notes:
        note = state.notes[0].but(playbook_version=state.playbook.version)
        if rule := await ClaudeOrRules(state.brain, state.checkpoint).read_note(note.text, state.playbook):
            await store.call(Records.record_note, curation.with_rule(note, rule, state.playbook, state.trials))
        del state.notes[0]
