"""Checks a rehearsal again on the worker, where two variables or two paths may turn out to be one."""

import os
from string import Template

from temporalio import activity

from twiceshy_core.config.copies import Copy
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.model import Model
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace


class CopyQuestion(Model):
    ticket: Ticket
    playbook: Playbook


class Copies:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def check_copy(self, question: CopyQuestion) -> str | None:
        ticket = question.ticket
        return Copy(ticket.playbook, question.playbook, ticket.environment, self._resolved).fault()

    def _resolved(self, word: str) -> str:
        word = Template(word).safe_substitute(self._workspace.command_environment)
        path = self._workspace.folder / word
        return str(path.resolve()) if word and os.path.lexists(path) else word
