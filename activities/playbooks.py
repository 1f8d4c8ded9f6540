"""Reads the config again, for a run that a person resumes."""

from temporalio import activity

from twiceshy_core.config import settings
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.settings import Trials
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs.ticket import Ticket, resolved
from twiceshy_core.workspace import Workspace


class Snapshot(Model):
    """The part of the config that a run keeps to, whatever happens to the file."""

    playbook: Playbook
    trials: Trials


class Reloaded(Model):
    snapshot: Snapshot | None = None
    problem: str = ""


class Playbooks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def reload_playbook(self, ticket: Ticket) -> Reloaded:
        try:
            loaded = settings.load(self._workspace.config_path)
            if resolved(ticket, loaded) != ticket:
                raise InputError("the playbook or the environment has been renamed")
        except InputError as error:
            return Reloaded(problem=self._workspace.redact(str(error)))
        self._workspace.guard_secrets_of(loaded)  # the edit may be too new for this worker to have taken it up
        playbook = self._workspace.playbook(ticket.playbook, loaded)
        return Reloaded(snapshot=Snapshot(playbook=playbook, trials=loaded.trials))
