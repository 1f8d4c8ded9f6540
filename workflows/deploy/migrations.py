"""Follows what a preset's `migrate` does to the database, for the run's report and for the tickets after it."""

from contextlib import suppress
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError
from temporalio.workflow import ActivityConfig

from activities.checks.read_ahead import NextReads, OutcomeAndReadings
from activities.checks.schemas import MigrationNews, SchemaQuestion, Schemas
from twiceshy_core.config.steps import DEPLOY, MIGRATE
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.migrations import Migration, with_measures
from twiceshy_core.runs.risk import why_approval
from twiceshy_core.runs.verdicts import Outlook
from workflows import compat, policies, store
from workflows.compat import Change
from workflows.deploy import commands, targets
from workflows.deploy.journal import Entry
from workflows.deploy.state import State
from workflows.deploy.undo import Undoer
from workflows.stopping import no_fix


class RiskChanged(Exception):
    """Ends a trial before it migrates, so that what it has found can be approved."""


async def read(state: State, policy: ActivityConfig | None = None) -> None:
    """Compare the database with the revision, if `migrate` uses a preset."""
    question = SchemaQuestion.about(state.target, state.run.live.get(DEPLOY))
    state.transient.database = None
    if question and compat.has(Change.READS_THE_DATABASE):
        policy = policy or policies.brief()
        database = await workflow.execute_activity_method(Schemas.read_schema, question, **policy)
        if any(_is_in_doubt(trial.failure) for trial in state.trials):  # a person has seen it, and resumed the run
            database = database.but(half_applied=())
        state.transient.database = database.but(outlook=None)
        state.transient.outlook = database.outlook or Outlook()
        state.transient.database_read_at = workflow.now()
        state.transient.database_read_ahead_of = None
        state.update(migrations=tuple(each for each in state.run.migrations if not _is_pending(state, each)))


async def read_again(state: State, ahead_of: str) -> None:
    """An earlier step may have brought other files. Those that do not load are left for their precheck to report."""
    await read(state)
    state.transient.database_read_ahead_of = ahead_of
    if not awaits_files(state) and _needs_another_approval(state):
        await targets.release(state)
        await Undoer(state.journal, state.run).release()
        raise RiskChanged


def awaits_files(state: State) -> bool:
    return state.transient.database is not None and state.transient.database.awaits_files


async def recheck(state: State) -> None:
    """An undo or a person may have taken some back."""
    if state.run.migrations:
        await read(state)


def stop_if_blocked(state: State) -> None:
    database = state.transient.database
    if database and database.problem:
        raise no_fix(database.problem)


async def migrate(state: State, entry: Entry, then: NextReads) -> OutcomeAndReadings:
    """Run the step. Its pending migrations go on record first, so that a crash loses nothing."""
    ran_before = entry.step in state.journal.entries
    if (state.journal.entries or awaits_files(state)) and state.transient.database_read_ahead_of != MIGRATE:
        await read_again(state, MIGRATE)
    stop_if_blocked(state)
    pending = state.transient.database.pending if state.transient.database else ()
    if pending and not state.is_copy:
        await store.call(Schemas.record_migrations, _news(state, kept=pending))
    state.checkpoint()
    outcome = await commands.run(state.journal, entry, state.run, then)
    if _is_known(state) and entry.reverses and not (pending or ran_before or outcome.failure):
        del state.journal.entries[entry.step]  # it had nothing to do
    state.trial_migrations = pending
    if pending and outcome.failure:
        state.trial_migrations = await _applied_before_failing(state, pending, outcome.failure)
    state.trial_migrations = with_measures(state.trial_migrations, outcome.measured)
    state.update(migrations=(*state.run.migrations, *state.trial_migrations))
    return outcome


async def settle(state: State) -> None:
    """The revision has passed its smoke test, so its migrations are no longer what a failed trial left."""
    kept = state.transient.database.kept if state.transient.database else ()
    if names := tuple(each.name for each in (*kept, *state.run.migrations)):
        await store.call(Schemas.record_migrations, _news(state, settled=names))


def _needs_another_approval(state: State) -> bool:
    shown = state.run.risk
    if not shown or shown.database == state.transient.database:
        return False
    risk = shown.but(database=state.transient.database)
    return bool(why_approval(state.trials[-1].plan, state.playbook, state.run.ticket, state.run.promotion, risk))


async def _applied_before_failing(
    state: State, tried: tuple[Migration, ...], failure: Failure
) -> tuple[Migration, ...]:
    """The rollback comes next, so this does not wait for the store."""
    with suppress(ActivityError):
        await read(state, policies.ONCE)
    left = tuple(each for each in tried if _is_pending(state, each))
    in_doubt = (left[:1] if _is_known(state) else tried) if _is_in_doubt(failure) else ()
    forgotten = tuple(each.name for each in left if each not in in_doubt)
    news = _news(state, half_applied=in_doubt, forgotten=forgotten)
    if not state.is_copy:
        state.transient.backlog.add(partial(store.call_apart, Schemas.record_migrations, news))
    return tuple(each for each in tried if each not in left) if _is_known(state) else ()


def _is_in_doubt(failure: Failure | None) -> bool:
    return failure is not None and failure.step == MIGRATE and failure.kind in ("half_applied", "unknown")


def _is_known(state: State) -> bool:
    return state.transient.database is not None and not state.transient.database.unreadable


def _is_pending(state: State, migration: Migration) -> bool:
    database = state.transient.database
    return database is not None and any(each.name == migration.name for each in database.pending)


def _news(state: State, **changes: object) -> MigrationNews:
    ticket = state.run.ticket
    return MigrationNews(playbook=ticket.playbook, environment=ticket.environment).but(**changes)
