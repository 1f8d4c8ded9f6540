"""Reads the service's logs before a trial and after its failure, so that only what came between is evidence."""

from temporalio import workflow

from activities.commands.context import Logs, Observer
from twiceshy_core.config.fields import Command
from twiceshy_core.config.presets.migrations import is_migration_preset
from twiceshy_core.runs.failures import Failure
from workflows import compat, policies
from workflows.compat import Addition, Change
from workflows.deploy.state import State


async def read_before_trial(state: State) -> None:
    command = state.playbook.logs
    if command and not is_migration_preset(command) and compat.has(Change.READS_LOGS_FIRST):
        state.transient.logs.start_trial(await _read(state.target.argv(command), "before any change"))


async def read_before_deploy(state: State, *, is_first: bool) -> None:
    """What an earlier step has made the old revision log is not the new one's, then or later."""
    command = state.playbook.logs
    if command and not is_migration_preset(command):
        is_due = not is_first and compat.has(Addition.READS_LOGS_BEFORE_DEPLOY)
        logs = await _read(state.target.argv(command), "before deploy") if is_due else None
        state.transient.logs.start_deploy(logs, state.old_revision, state.run.ticket.revision)


async def add_to(state: State, failure: Failure) -> Failure:
    if not (command := state.playbook.logs):
        return failure
    logs = await _read(state.target.argv(command))
    if is_migration_preset(command):  # it has no service to read, so all that it prints is in twiceshy's words
        return failure.but(logs=logs, old_lines=tuple(range(len(logs.splitlines()))))
    return state.transient.logs.marked(failure.but(logs=logs))


async def _read(argv: Command, summary: str | None = None) -> str:
    return (await workflow.execute_activity_method(Observer.read_logs, Logs(argv=argv), **policies.brief(summary))).text
