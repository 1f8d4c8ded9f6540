"""The actor's tools that read the store. Its other tools are the activities that read the service."""

from temporalio import activity

from twiceshy_core.messages.summary import summarise, trial_line
from twiceshy_core.model import Model
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace


class Search(Model):
    playbook: str
    query: str


class Found(Model):
    items: tuple[str, ...]


class Lookups:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def read_ticket(self, ticket: Ticket) -> Found:
        runs = self._workspace.runs
        reports = [runs.report(run.id) for run in runs.ended(ticket.playbook, ticket.environment, limit=5)]
        latest = ("; ".join([summarise(each).title, *map(trial_line, each.trials[-4:])]) for each in reports)
        return Found(items=(ticket.model_dump_json(), *latest))

    @activity.defn(no_thread_cancel_exception=True)
    def search_episodes(self, search: Search) -> Found:
        return Found(items=tuple(self._workspace.memory.episodes(search.query, search.playbook)))
