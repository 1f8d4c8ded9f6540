"""Reads what earlier runs have left for this one to heed, other than lessons."""

from temporalio import activity

from twiceshy_core.brains.situation import Situation
from twiceshy_core.learning import bad_revisions, retests
from twiceshy_core.learning.known_failures import KnownFailure
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import Model
from twiceshy_core.review.guides import Guide
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import Retest, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.retests import Retests
from twiceshy_core.workspace import Workspace


class Recalled(Model):
    known_bad: str = ""
    """Why the ticket's revision waits for approval."""
    checks: tuple[Guide, ...] = ()
    """Applied proposals that stop a trial before any change."""


class FailureQuestion(Model):
    playbook: str
    signature: str


class RetestQuestion(Model):
    situation: Situation
    rehearsed: Trial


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

    @activity.defn(no_thread_cancel_exception=True)
    def choose_retest(self, question: RetestQuestion) -> Retest | None:
        workspace = self._workspace
        situation = question.situation
        name = situation.ticket.playbook
        place = situation.ticket.environment
        rehearsal = situation.playbook.environments[place].rehearsal
        assert rehearsal
        if not retests.is_due(workspace.runs.ended(name, place, rehearsal.retest_every), rehearsal.retest_every):
            return None
        lessons = workspace.lessons.all(name)

        def origins(rule: Rule) -> list[retests.Origin]:
            return [(each, workspace.runs.report(each.run_id)) for each in retests.behind(rule, lessons) if each.run_id]

        past = [run.retest for run in Retests(workspace.database).runs(name) if run.retest]
        situation = situation.but(lessons=workspace.lessons.recall(name, situation.run_id))
        return retests.choose(situation, question.rehearsed, past, origins)
