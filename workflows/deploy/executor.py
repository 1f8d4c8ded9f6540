"""Runs a plan's steps, writing each in the journal first, and rolls them back."""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import groupby

from temporalio import workflow

from activities.checks.read_ahead import NextReads, OutcomeAndReadings, Readings
from activities.commands.context import Context
from activities.commands.steps import Mutation, Poll, Steps
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.playbook import Step
from twiceshy_core.config.presets.migrations import reversal
from twiceshy_core.config.steps import DEPLOY, FLAGS, MIGRATE
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.readings import listed
from twiceshy_core.runs.risk import is_backup, still_applied
from workflows import policies
from workflows.deploy import (
    commands,
    flags,
    investigation,
    locks,
    logs,
    migrations,
    prechecks,
    recorder,
    smoke,
    targets,
    waves,
)
from workflows.deploy.decisions import interruptible
from workflows.deploy.journal import Entry
from workflows.deploy.state import State
from workflows.deploy.undo import Undoer
from workflows.stopping import unsafe


async def run_steps(
    state: State, plan: Plan, found: Context, between: Callable[[], Awaitable[None]] | None = None
) -> Failure | None:
    """As far as they pass. Adjacent steps that run on each target go together, in waves."""
    steps = plan.steps_to_run(sets_flags=bool(state.run.ticket.flags))
    last = OutcomeAndReadings(failure=flags.foreseen_failure(state, plan))
    plan = plan.but(steps=steps)
    if not last.failure and not state.journal.entries and state.playbook.smoke.checks:
        last = await smoke.check_before_first_change(state, found, NextReads.of(state.target, steps[:1]))
    if last.failure:
        return last.failure
    state.journal.label = commands.label(state)
    await logs.read_before_trial(state)
    has_targets = bool(state.environment.targets)
    for in_waves, adjacent in groupby(steps, lambda name: has_targets and state.playbook.runs_on_each_target(name)):
        group = tuple(adjacent)
        if failure := await (waves.run(state, group) if in_waves else run_each(state, plan, group, last, between)):
            return failure
        state.update(finished=steps[: steps.index(group[-1]) + 1])
        last = OutcomeAndReadings()
    return None


async def run_each(
    state: State,
    plan: Plan,
    steps: tuple[str, ...],
    last: OutcomeAndReadings | None = None,
    between: Callable[[], Awaitable[None]] | None = None,
) -> Failure | None:
    """Each activity also reads what the next step needs, which saves a round trip."""
    last = last or OutcomeAndReadings()
    finished = state.run.finished or ()
    for index, name in enumerate(steps):
        if between and index:
            await between()
        state.checkpoint()
        if failure := await prechecks.ahead_of(state, plan.steps, name):
            return failure
        if name == DEPLOY:
            await logs.read_before_deploy(state, is_first=index == 0)
            await smoke.ask_if_already_broken(state)
        readings = last.seen(workflow.now()) or Readings()
        if _holds_dropped_data(state, name):
            await recorder.note_change(state, f"not repeating {name}, which has the data from before the migrations")
        elif name == FLAGS:
            last = OutcomeAndReadings(failure=await flags.run(state, readings.flags))
        else:
            last = await _run_step(state, name, plan, readings, NextReads.of(state.target, steps[index + 1 :][:1]))
        if last.failure:
            return await investigation.add_to(state, last.failure)
        state.update(finished=(*finished, *steps[: index + 1]))
    return None


async def roll_back(state: State, *, reverse: bool = False) -> None:
    """Undo the open trial and check the old revision. A preset's migrations stay applied unless `reverse`."""
    if not (state.journal.entries or reverse):
        return
    await recorder.note_aside(state, "rolling back", applied=state.journal.applied)
    reached = targets.holding(state)
    try:
        await Undoer(state.journal, state.run, reverse, partial(waves.undo, state)).roll_back()
    finally:
        state.update(undone=tuple(dict.fromkeys((*state.run.undone, *state.journal.undone))))
    if failure := await waves.check_after_undo(state, reached) or await smoke.check_after_undo(state):
        how = "was healthy before, but is not" if state.was_healthy else "is not healthy"
        how += f" on {listed(failure.targets)}" * bool(failure.targets)
        why = f"The old revision {how} after the undo: {failure.brief}."
        raise unsafe(why if reverse else why + still_applied(state.run.migrations))


def _holds_dropped_data(state: State, name: str) -> bool:
    """A backup that ran ahead of a migration which is still applied. Running it again could overwrite the only copy."""
    step = state.playbook.steps.get(name)
    if not (step and is_backup(name, step) and name in state.journal.applied):
        return False
    lossy = {each.name for each in state.run.migrations if each.kind != "additive"}
    trials = [trial for trial in state.trials if any(each.name in lossy for each in trial.migrations)]
    return any(name in trial.plan.steps[: trial.plan.steps.index(MIGRATE)] for trial in trials)


async def _run_step(state: State, name: str, plan: Plan, readings: Readings, then: NextReads) -> OutcomeAndReadings:
    script = next((each for each in plan.scripts if each.name == name), None)
    sandbox = state.playbook.scripts if script else None
    step = Step(run=script.command, timeout=sandbox.timeout) if script and sandbox else state.playbook.commands[name]
    if step.until:
        await recorder.note_change(state, f"waiting for {name}")
        poll = Poll(step=name, argv=state.target.argv(step.until), every=step.every, timeout=step.timeout)
        poll = poll.but(label=state.journal.label)
        polling = workflow.start_activity_method(Steps.wait_until, poll, **policies.lasting(step.timeout, name))
        return OutcomeAndReadings(failure=(await interruptible(state, polling)).failure)
    entry = await _journal_entry(state, name, step, readings)
    if not entry:
        return OutcomeAndReadings()
    await locks.check_before_first_change(state)
    argv = state.target.argv(step.run or (), entry.previous)
    entry.run = Mutation(step=name, argv=argv, timeout=step.timeout, sandbox=sandbox, stop_on=step.stop_on)
    entry.run = entry.run.but(only=state.only)
    await recorder.note_change(state, name, applied=tuple(dict.fromkeys((*state.journal.applied, name))))
    state.checkpoint()
    if name == DEPLOY:
        state.deployed_at = workflow.now()
    if name == MIGRATE:
        return await migrations.migrate(state, entry, then)
    return await commands.run(state.journal, entry, state.run, then)


def _may_go_without_undo(state: State, name: str, step: Step) -> bool:
    """A release that is down may not even say what it is, and that is when a rollback is wanted most."""
    return state.run.is_rollback and name == DEPLOY and "previous" not in names_in(*step.run or ())


async def _journal_entry(state: State, name: str, step: Step, readings: Readings) -> Entry | None:
    """The entry under which the step runs. None if it ran before a takeover and still stands."""
    target = state.target
    earlier = state.journal.entries.get(name)
    entry = Entry(name, current=step.current and target.argv(step.current), temporary=step.temporary)
    if entry.current:
        entry.previous = readings.current[name] if name in readings.current else await commands.read_current(entry)
        if entry.previous is None and _may_go_without_undo(state, name, step):
            return Entry(name)
        if entry.previous is None:
            raise unsafe(f"{name} was not run: its `current` cannot be read, so it could not be undone.")
    if earlier and earlier.stands(entry.previous):
        return None
    if earlier and not earlier.was_moved(entry.previous):
        return earlier  # otherwise an undo goes back to what the person made, and no further
    if undo := step.undo or reversal(step):
        entry.undo = Mutation(step=name, argv=target.argv(undo, entry.previous), timeout=step.timeout, only=state.only)
    return entry
