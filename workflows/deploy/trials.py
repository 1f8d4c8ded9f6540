"""One turn of the Reflexion loop: look, plan, act and test. After a failure, undo and reflect."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.commands.context import Context
from twiceshy_core.brains.situation import ProposedPlan
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Trial
from workflows.deploy import (
    context,
    executor,
    lessons,
    locks,
    memory,
    planning,
    prechecks,
    questions,
    recorder,
    rehearsals,
    retests,
    smoke,
    targets,
    telemetry,
    watch,
    waves,
)
from workflows.deploy.continuing import continue_if_long
from workflows.deploy.locks import Locked
from workflows.deploy.migrations import RiskChanged
from workflows.deploy.state import State, TargetState
from workflows.stopping import Stopped, unsafe


async def run_trial(state: State) -> bool:
    """True if it passed, and False if it is time to look again. Raises `Stopped` when a person is needed."""
    await continue_if_long(state)
    await watch.wait_for_errors_to_clear(state)
    await locks.wait_while_locked(state)
    found, situation = await context.fetch_context_and_read_flags(state)
    proposed = await planning.plan(state, situation)
    planning.check_the_plan(state, proposed, situation)
    await memory.recall(state)
    failure = memory.foresee(state, found.facts) or await prechecks.run(state, proposed.plan)
    if not failure and await questions.wait_if_known_bad(state, proposed, found):
        return False
    if not failure and await rehearsals.rehearse(state, proposed, found, situation):
        await retests.run_if_due(state, found, situation)
        return False  # whether it passed or failed, it may have taken an hour
    failure = failure or await waves.check_targets(state, found)
    if not failure and await questions.wait_for_approval(state, proposed, found):
        return False  # the wait may have taken days
    if not failure:
        await watch.read_before_release(state, found)

    trial = _begin(state, proposed, found)
    try:
        failure = failure or await executor.run_steps(state, proposed.plan, found) or await smoke.test(state)
        failure = failure or await watch.run(state)
        trial = trial.but(failure=failure, passed=not failure, watches=state.watches)
        if failure:
            _stop_unless_undoable(state, failure)
            trial = await _undo(state, trial, failure)
    except (Locked, RiskChanged):  # it must wait for a person, so the trial does not count
        await _end(state, trial, reflects=False)
        state.round = state.current_round.but(first=len(state.trials))
        return False
    except (Stopped, ActivityError):
        await _end(state, trial, reflects=False)
        raise
    await _end(state, trial, reflects=not trial.passed and not state.run.repeats_a_plan)

    situation = situation.but(trials=state.round_trials)
    if trial.passed:
        await lessons.prove(state, situation)
    else:  # the reflection also backs off, or escalates to a person
        following = await lessons.reflect(state, situation)
        rehearsed = state.current_round.rehearsed if situation.failure.is_before_any_step else None
        state.round = state.current_round.but(proposal=following, approved=None, rehearsed=rehearsed)
    return trial.passed


def _begin(state: State, proposed: ProposedPlan, found: Context) -> Trial:
    trial = Trial(
        number=len(state.trials) + 1,
        plan=proposed.plan,
        brain=proposed.brain,
        playbook_digest=state.playbook.digest,
        lessons=tuple(lesson.id for lesson in proposed.lessons),
        overridden=proposed.overridden,
        facts=found.facts,
        started_at=workflow.now(),
    )
    state.params = proposed.plan.params
    state.old_checks = {}
    state.tolerated = ()
    state.trial_migrations = ()
    state.watches = ()
    recorder.note_later(state, f"trial {trial.number}: {trial.plan}", trial, status="running", finished=())
    return trial


def _stop_unless_undoable(state: State, failure: Failure) -> None:
    if failure.kind == "unknown":
        raise unsafe(f"Nobody knows how {failure.subject} ended: {failure.headline}. Nothing was undone.")
    if failure.kind == "half_applied":
        raise unsafe(f"{failure.subject} may be half applied, for it {failure.headline}. Nothing was undone.")
    state.checkpoint()


async def _undo(state: State, trial: Trial, failure: Failure) -> Trial:
    await recorder.note_aside(state, f"{failure.subject} failed", trial)
    if not state.journal.entries:
        return trial.but(undone=(), kept=state.journal.applied)
    checked: list[State | TargetState] = [state, *map(state.targets.__getitem__, targets.holding(state))]
    await executor.roll_back(state)
    return trial.but(
        rolled_back=True,
        undone=tuple(state.journal.undone),
        recovered=any(each.was_healthy and each.was_healthy.probes for each in checked),
        kept=state.journal.applied,
    )


async def _end(state: State, trial: Trial, *, reflects: bool) -> None:
    trial = trial.but(ended_at=workflow.now(), tolerated=state.tolerated, migrations=state.trial_migrations)
    trial = trial.but(finished=state.run.finished, old_checks=state.old_checks, watches=state.watches)
    telemetry.count("trials", state.run, result=trial.result)
    state.update(applied=state.journal.applied)
    if trial.passed:
        state.closing = "the ticket has been deployed"
        recorder.note_later(state, "checking what is live", trial)
    elif reflects:
        await recorder.note(state, f"reflecting on trial {trial.number}, then backing off", trial)
    else:
        await recorder.note_aside(state, "checking what is live", trial)
