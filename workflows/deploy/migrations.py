"""Follows what a preset's `migrate` does to the database, for the run's report and for the tickets after it."""

from contextlib import suppress
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError
from temporalio.workflow import ActivityConfig

from activities.checks.read_ahead import NextReads, OutcomeAndReadings
from activities.checks.schemas import MigrationNews, SchemaQuestion, Schemas
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.runs.migrations import Migration
from workflows import compat, policies, store
from workflows.compat import Change
from workflows.deploy import commands
from workflows.deploy.journal import Entry
from workflows.deploy.state import State
from workflows.stopping import no_fix


async def read(state: State, policy: ActivityConfig | None = None) -> None:
    """Compare the database with the revision, if `migrate` uses a preset."""
    question = SchemaQuestion.about(state.target, state.run.live.get(DEPLOY))
    state.transient.database = None
    if question and compat.has(Change.READS_THE_DATABASE):
        policy = policy or policies.brief()
        state.transient.database = await workflow.execute_activity_method(Schemas.read_schema, question, **policy)
        state.update(migrations=tuple(each for each in state.run.migrations if not _is_pending(state, each)))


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
    if state.journal.entries:  # a step ahead of it may have brought other files
        await read(state)
    stop_if_blocked(state)
    pending = state.transient.database.pending if state.transient.database else ()
    if pending:
        await store.call(Schemas.record_migrations, _news(state, kept=pending))
    state.checkpoint()
    outcome = await commands.run(state.journal, entry, state.run, then)
    if _is_known(state) and entry.reverses and not (pending or ran_before or outcome.failure):
        del state.journal.entries[entry.step]  # it had nothing to do
    state.trial_migrations = await _applied_before_failing(state, pending) if pending and outcome.failure else pending
    state.update(migrations=(*state.run.migrations, *state.trial_migrations))
    return outcome


async def settle(state: State) -> None:
    """The revision has passed its smoke test, so its migrations are no longer what a failed trial left."""
    kept = state.transient.database.kept if state.transient.database else ()
    if names := tuple(each.name for each in (*kept, *state.run.migrations)):
        await store.call(Schemas.record_migrations, _news(state, settled=names))


async def _applied_before_failing(state: State, tried: tuple[Migration, ...]) -> tuple[Migration, ...]:
    """The rollback comes next, so this does not wait for the store."""
    with suppress(ActivityError):
        await read(state, policies.ONCE)
    if not _is_known(state):
        return ()
    news = _news(state, forgotten=tuple(each.name for each in tried if _is_pending(state, each)))
    state.transient.backlog.add(partial(store.call_apart, Schemas.record_migrations, news))
    return tuple(each for each in tried if not _is_pending(state, each))


def _is_known(state: State) -> bool:
    return state.transient.database is not None and not state.transient.database.unreadable


def _is_pending(state: State, migration: Migration) -> bool:
    database = state.transient.database
    return database is not None and any(each.name == migration.name for each in database.pending)


def _news(state: State, **changes: object) -> MigrationNews:
    ticket = state.run.ticket
    return MigrationNews(playbook=ticket.playbook, environment=ticket.environment).but(**changes)
