"""Reads what earlier runs have left for this one to heed, other than lessons."""

from temporalio import activity

from twiceshy_core.learning import bad_revisions
from twiceshy_core.learning.known_failures import KnownFailure
from twiceshy_core.model import Model
from twiceshy_core.review.guides import Guide
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace


class Recalled(Model):
    known_bad: str = ""
    """Why the ticket's revision waits for approval."""
    checks: tuple[Guide, ...] = ()
    """Applied proposals that stop a trial before any change."""


class FailureQuestion(Model):
    playbook: str
    signature: str


class Recollection:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def recall(self, ticket: Ticket) -> Recalled:
        workspace = self._workspace
        places = Places(workspace)
        known = workspace.known.bad_revision(ticket.playbook, ticket.revision)
        against = bad_revisions.against(ticket, known, lambda place: places.may_be_one(ticket, place))
        checks = tuple(guide for guide in workspace.guides.of(ticket.playbook) if guide.stop_if)
        return Recalled(known_bad=bad_revisions.warning(against), checks=checks)

    @activity.defn(no_thread_cancel_exception=True)
    def recall_failure(self, question: FailureQuestion) -> KnownFailure | None:
        return self._workspace.known.failure(question.playbook, question.signature)
