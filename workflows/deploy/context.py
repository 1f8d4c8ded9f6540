"""Looking at the service: each step's `current`, the facts, the flags and the database. Nothing here changes it."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.checks.read_ahead import NextReads
from activities.commands.context import Context, Observer, Questions
from activities.flags import FlagState
from activities.trackers.tracker import Tracker
from twiceshy_core.brains.situation import Situation, release_facts
from twiceshy_core.config.presets.migrations import inspection
from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.runs import readings, rollbacks
from twiceshy_core.runs.records import UNREADABLE, Run
from twiceshy_core.runs.ticket import Ticket
from workflows import compat, policies
from workflows.compat import Addition
from workflows.deploy import flags, migrations, queue, recorder
from workflows.deploy.state import State
from workflows.stopping import unsafe


async def fetch_context_and_read_flags(state: State) -> tuple[Context, Situation]:
    """What was found, and the same as a brain is told it. Stops the run if the service is not fit to be changed."""
    await recorder.note(state, "fetching context", status="running")
    found = await (_observe_for_rollback(state) if state.run.is_rollback else observe(state))
    state.transient.down = found.down
    if found.problems and found.down and not state.run.is_rollback:  # a fact may have been asked of one that is down
        found = await observe(state)
    state.checkpoint()
    if found.problems and not await _is_for_a_precheck(state, found):
        raise unsafe(f"The state of the service is unknown: {'; '.join(found.problems)}")
    await queue.give_way_to_live(state, found.live_revision)
    if not found.problems:
        await migrations.read(state)
    if not state.run.is_rollback:
        migrations.stop_if_blocked(state)
    found = found.but(facts=release_facts(found.facts, state.trials))
    return found, Situation(
        run_id=state.run.id,
        ticket=await _read_issue(state.run),
        playbook=state.playbook,
        facts=found.facts,
        flags=state.transient.flags.values,
        trials=state.round_trials,
        max_trials=state.snapshot.trials.max,
        before_resume=tuple(state.trials_in_brief(state.current_round.first)),
    )


async def observe(state: State) -> Context:
    return await _observe(state, Questions.about(state.target))


async def record_what_is_live(state: State) -> None:
    """For the person who reads the run next. A smoke test that has just passed may have read it all."""
    if not state.run.has_lease:
        return
    seen = state.transient.read_after_pass
    state.transient.read_after_pass = None
    if seen and seen.answers(NextReads.everything(state.target)):
        _update_live(state, seen.current, seen.flags or FlagState())
        return
    try:
        await _observe(state, Questions.about(state.target).but(facts={}))
        await migrations.recheck(state)
    except ActivityError:
        state.update(live={}, applied=state.journal.applied)


async def _is_for_a_precheck(state: State, found: Context) -> bool:
    """The migration preset can read nothing without the revision's files, which a step of the plan may yet bring."""
    unread = Questions.about(state.target).current.keys() - found.current.keys()
    if unread - {MIGRATE} or state.journal.entries or not inspection(state.playbook.migrate):
        return False
    if not compat.has(Addition.PRECHECKS):
        return False
    await migrations.read(state)
    return migrations.awaits_files(state)


async def _observe(state: State, questions: Questions) -> Context:
    fetching = workflow.execute_activity_method(Observer.fetch_context, questions, **policies.brief())
    found, flag_state = await asyncio.gather(fetching, flags.read(state))
    _update_live(state, found.current, flag_state)
    return found


async def _observe_for_rollback(state: State) -> Context:
    """It needs no facts, and goes on whatever cannot be read. Each step reads its own `current` again."""
    run = state.run
    assert run.rollback
    found = await _observe(state, Questions.about(state.target).but(facts={}))
    now = found.current.get(MIGRATE)
    warning = rollbacks.warning(state.playbook, run.ticket.revision, run.rollback.migrated_to, now)
    state.update(rollback=run.rollback.but(warning=warning))
    return found.but(problems=())


def _update_live(state: State, current: dict[str, str], flag_state: FlagState) -> None:
    journal = state.journal
    journal.mark(current)
    state.transient.flags = flag_state
    for name, known in state.targets.items():
        known.journal.mark(readings.of_target(current, name))
    live = {name: current.get(name, UNREADABLE) for name in (*Questions.about(state.target).current, *current)}
    live |= {f"flag {key}": flag_state.said(key) for key in state.run.ticket.flags}
    state.update(
        live=live,
        live_at=workflow.now(),
        applied=journal.applied,
        undoable=journal.undoable,
        can_reverse=journal.can_reverse,
    )


async def _read_issue(run: Run) -> Ticket:
    """The ticket, with what its issue says now as its description. A tracker that is down stops nothing."""
    with suppress(ActivityError):
        if run.origin:
            live = await workflow.execute_activity_method(Tracker.read_issue, run, **policies.OPTIONAL)
            return run.ticket.but(description=live.description)
    return run.ticket
