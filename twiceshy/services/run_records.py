"""The part of `RunService` that needs only the store."""

import asyncio
import os
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from twiceshy.services.bindings import BindingService
from twiceshy.services.changes import attribution
from twiceshy_core.config.users import Person
from twiceshy_core.file_locks import is_held
from twiceshy_core.learning import curation
from twiceshy_core.learning.bad_revisions import incident_id
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import InputError, Model
from twiceshy_core.review.incidents import Answer
from twiceshy_core.review.proposals import Proposal
from twiceshy_core.runs import admission, urgency
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.records import OPEN, Decision, Report, Run
from twiceshy_core.runs.renames import is_same
from twiceshy_core.runs.search import Search
from twiceshy_core.store.listing import ListedRun, Listing
from twiceshy_core.store.locks import Locks
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from temporalio.client import Client

ENDED = "the run has ended"


class Incident(Model):
    run_id: str
    is_repeat: bool = False
    """It had been marked before, so only the note was added."""
    contested: tuple[Lesson, ...] = ()
    still_imposed: tuple[str, ...] = ()
    """A sentence for each of their rules that something else imposes."""
    proposals: tuple[Proposal, ...] = ()
    """Applied ones that rest on a lesson which the run proved. A person may want to revert them."""
    answers: tuple[Answer, ...] = ()
    """To the paths that a smoke check might be made of."""


def refusal_of(answer: Decision | None) -> str | None:
    """Why a decision was not obeyed, given what `RunService.decide` returned."""
    return answer.refusal if answer else ENDED


class RunRecords:
    _client: "Client | None" = None

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._runs = workspace.runs
        self._locks = Locks(workspace.database)
        self._listing = Listing(workspace.database)

    def find(self, name: str) -> Run:
        """By a workflow id, or by a ticket's id."""
        return self._runs.find(name)

    def report(self, name: str) -> Report:
        return self._runs.report(self.find(name).id)

    def latest(self, limit: int, offset: int = 0) -> list[Report]:
        """Runs that wait for a person, then other open runs, then the rest. Each group is newest first."""
        self.notice_terminated()
        return self._listing.reports(self._runs.latest(limit, offset))

    def search(self, search: Search, limit: int, offset: int) -> list[ListedRun]:
        """Newest first."""
        return self._listing.runs(search, limit, offset)

    def count(self, search: Search) -> int:
        return self._listing.count(search)

    def others_of_ticket(self, run: Run) -> list[Run]:
        """Newest first."""
        return [each for each in self._runs.named(run.ticket.id)[::-1] if each.id != run.id]

    def notice_terminated(self, name: str = "") -> None:
        """Call it before showing open runs, or those of one name. It blocks, and starts no Temporal server."""
        ids = [run.id for run in self._runs.named(name) if run.status in OPEN] if name else self._runs.open_ids()
        embedded = self.workspace.home / "engine" / "alive.lock"
        if ids and (self._client or os.environ.get("TEMPORAL_ADDRESS") or (embedded.exists() and is_held(embedded))):
            from twiceshy.services import terminations  # Temporal is slow to import

            terminations.notice_and_wait(self.workspace, ids, self._client)

    def open(self) -> list[Run]:
        return self._runs.open()

    def in_progress(self) -> list[Run]:
        """Open runs that need only a worker to go on."""
        runs = self._runs.open()
        locks = self._locks.in_force()
        return [run for run in runs if not _waits_for_person(run, locks) and not self._blocker(run, runs, locks)]

    def blocker(self, run: Run) -> Run | None:
        """The run ahead of this queued one that waits for a person, or for their lock to be lifted."""
        return self._blocker(run, self._runs.open(run.lock), self._locks.in_force())

    def is_deferred(self, run: Run) -> bool:
        """Whether it is on file, but its workflow has yet to be started."""
        return bool(self._runs.unstarted(run.id))

    def outdated(self, run: Run) -> str | None:
        """What has been deployed over a run since it ended."""
        return admission.outdated(self.workspace, run)

    def for_submitter(self, submitted: Run, report: Report | None = None) -> Report:
        """The report on a run that `submit` returned. If it had ended by then, that says what has replaced it."""
        report = report or self._runs.report(submitted.id)
        return report if submitted.status in OPEN else admission.as_of_now(self.workspace, report)

    def any_replaced(self, submitted: Sequence[Run]) -> bool:
        """Whether one of them had been deployed, but has been replaced since by a run that is not among them."""
        later = (self._runs.replacement(run) for run in submitted if run.status == "deployed")
        return any(each and each.id not in [run.id for run in submitted] for each in later)

    def mark_incident(self, name: str, by: Person, note: str = "") -> Incident:
        """Mark a deployment that passed as broken after all, and contest the lessons that it proved."""
        found = self.find(name)
        said = attribution(self.workspace, "marked", by, note)
        if found.status not in ("deployed", "resolved"):
            raise InputError(f"{found.ticket.id} is {found.status}; only a deployment that passed can be an incident")
        broken = [found]
        while promotion := broken[-1].promotion:  # a promotion proves nothing: its plan was proved where it came from
            broken.append(self.find(promotion.source))
        lessons = self.workspace.lessons.all(found.ticket.playbook)
        why = f"{found.ticket.id}, which proved it, was an incident, {said}"
        unmarked = (each for each in broken if each.incident is None)  # a person may have restored the others' lessons
        contested = [lesson for each in unmarked for lesson in curation.contested(lessons, each.id, why)]
        self.workspace.lessons.save(contested)
        for each in broken:
            self._runs.mark_incident(each.id, said)
            self.workspace.known.forget_clearing(incident_id(each))
        own = {lesson.id for lesson in lessons for each in broken if lesson.run_id == each.id}
        resting = (each for each in self.workspace.proposals.all("applied") if own.intersection(each.absorbs))
        effects = BindingService(self.workspace).effects(contested)
        return Incident(
            run_id=found.id,
            is_repeat=found.incident is not None,
            contested=tuple(contested),
            still_imposed=tuple(each.imposition for each in effects if each.imposed_by),
            proposals=tuple(resting),
            answers=self._try_its_paths(self.find(found.id)),
        )

    def _try_its_paths(self, incident: Run) -> tuple[Answer, ...]:
        """Now, since its revision will hardly be live for long."""
        from activities.review import incidents  # slow to import

        return (
            tuple(asyncio.run(incidents.read(self.workspace, incident)))
            if incidents.has_leads(self.workspace, incident)
            else ()
        )

    def _blocker(self, run: Run, open_runs: list[Run], locks: list[Lock]) -> Run | None:
        def gives_way(other: Run) -> bool:
            if other.question and run.replaces(other):
                return True
            return run.is_urgent and not urgency.obstacle(self._runs.report(other.id), run)

        if run.status != "queued":
            return None
        queue = urgency.in_turn(each for each in open_runs if each.lock == run.lock)
        ahead = takewhile(lambda other: other.id != run.id, queue)
        return next((each for each in ahead if _waits_for_person(each, locks) and not gives_way(each)), None)


def _waits_for_person(run: Run, locks: list[Lock]) -> bool:
    return run.status == "needs_human" or any(run.hold and is_same(run.hold, lock) for lock in locks)
