"""Reads the service's logs before a trial and after its failure, so that only what came between is evidence."""

from temporalio import workflow

from activities.commands.context import Logs, Observer
from twiceshy_core.config.fields import Command
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.logs import LogHistory
from twiceshy_core.runs.target import Target
from workflows import policies


class LogReader:
    def __init__(self) -> None:
        self._history = LogHistory()
        self._trials = 0

    async def before_trial(self, target: Target) -> None:
        self._trials += 1
        command = target.playbook.logs
        if command and not _is_own_report(command) and policies.is_current(f"logs-{self._trials}"):
            self._history.start_trial(await _read(target.argv(command), "before any change"))

    async def added_to(self, failure: Failure, target: Target) -> Failure:
        if not (command := target.playbook.logs):
            return failure
        logs = await _read(target.argv(command))
        if _is_own_report(command):
            return failure.but(logs=logs, old_lines=tuple(range(len(logs.splitlines()))))
        return self._history.marked(failure.but(logs=logs))


def _is_own_report(command: Command) -> bool:
    """A migration preset has no service to read, so all that its `logs` prints is in twiceshy's words."""
    call = Call.of(command)
    return call is not None and call.program in ("alembic", "django")


async def _read(argv: Command, summary: str | None = None) -> str:
    return (await workflow.execute_activity_method(Observer.read_logs, Logs(argv=argv), **policies.brief(summary))).text
