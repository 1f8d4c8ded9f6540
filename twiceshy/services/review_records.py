"""The part of `Reviews` that needs only the store, so that a command can use it without Temporal.

Every change takes the person who makes it. `InputError` says why it was refused, and then nothing has changed.
"""

from datetime import UTC, datetime

from twiceshy_core.config.users import Person
from twiceshy_core.learning import curation
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import InputError, Model, named
from twiceshy_core.review.findings import Evidence, Review
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import Condenser, Hit
from twiceshy_core.review.proposals import Proposal, ProposalStatus, StatusChange
from twiceshy_core.review.settings import ReviewSettings
from twiceshy_core.store.history import History
from twiceshy_core.store.reviews import Adjustment
from twiceshy_core.workspace import Workspace

_SEARCHED_RUNS = 500


class Forbidden(InputError):
    """The person's role does not allow it."""


class LessonRecord(Model):
    lesson: Lesson
    history: tuple[tuple[datetime, Lesson], ...]
    """Each state that it has been in, oldest first."""
    evidence: tuple[Evidence, ...] = ()
    """The trial that taught it, then the latest of those that it bound."""


class Incident(Model):
    run_id: str
    contested: tuple[Lesson, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    """Applied ones that rest on a lesson which the run proved. A person may want to revert them."""


class Library:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def reviews(self, limit: int = 50) -> list[Review]:
        """Newest first, skipped ones too."""
        return self._workspace.reviews.latest(limit)

    def review(self, id: str) -> Review:
        return self._workspace.reviews.get(id)

    def proposals(self, status: ProposalStatus | None = None) -> list[Proposal]:
        """Newest first."""
        return self._workspace.proposals.all(status)

    def proposal(self, id: str) -> Proposal:
        """By its id, or the start of it."""
        return self._workspace.proposals.find(id)

    def obstacle(self, proposal: Proposal) -> str | None:
        """Why a pending proposal cannot be applied, or an applied one reverted, as things stand."""
        try:
            return self._workspace.proposals.obstacle(proposal, self._workspace.playbooks_now())
        except InputError as error:
            return self._workspace.redact(str(error))

    def dismiss(self, id: str, by: Person, note: str = "") -> Proposal:
        """It does not return without new evidence."""
        return self._workspace.proposals.change(
            id, self._event("dismissed", by, note), self._workspace.config.playbooks
        )

    def settings(self) -> ReviewSettings:
        """The config's, with the owners' changes over them."""
        return self._workspace.review_settings()

    def adjustments(self) -> dict[str, Adjustment]:
        """The settings that differ from the config, with who changed each and when."""
        return self._workspace.reviews.adjustments()

    def guides(self) -> dict[str, list[Guide]]:
        """Skills, runbook fixes and instructions by name, each with its versions, oldest first."""
        return self._workspace.guides.versions()

    def lessons(self, playbook: str | None = None) -> list[Lesson]:
        """Oldest first."""
        playbooks = self._workspace.config.playbooks
        self._workspace.lessons.align_with(playbooks)
        return self._workspace.lessons.all(playbook and named("playbook", playbook, playbooks))

    def lesson(self, id: str) -> LessonRecord:
        lesson = self._workspace.lessons.find(id)
        bound = History(self._workspace.database).bound_by(lesson, _SEARCHED_RUNS)
        return LessonRecord(
            lesson=lesson,
            history=tuple(self._workspace.lessons.history(lesson.id)),
            evidence=(*self._origin(lesson), *(hit.evidence() for hit in bound[:10])),
        )

    def retire(self, id: str, by: Person, note: str = "") -> Lesson:
        lesson = self._workspace.lessons.find(id).but(
            status="retired", replaced_by=None, why=self._why("retired", by, note)
        )
        self._workspace.lessons.save([lesson])
        return lesson

    def restore(self, id: str, by: Person, note: str = "") -> Lesson:
        lesson = self._workspace.lessons.find(id)
        playbooks = self._workspace.config.playbooks
        playbook = playbooks[named("playbook", lesson.playbook, playbooks)]
        lesson = curation.restored(lesson, playbook, self._why("restored", by, note), datetime.now(UTC))
        self._workspace.lessons.save([lesson])
        return lesson

    def incident(self, run: str, by: Person, note: str = "") -> Incident:
        """Mark a deployment that passed as broken after all, and contest the lessons that it proved."""
        found = self._workspace.runs.find(run)
        said = self._why("marked", by, note)
        if found.status not in ("deployed", "resolved"):
            raise InputError(f"{found.ticket.id} is {found.status}; only a deployment that passed can be an incident")
        broken = [found]
        while promotion := broken[-1].promotion:  # a promotion proves nothing: its plan was proved where it came from
            broken.append(self._workspace.runs.find(promotion.source))
        lessons = self._workspace.lessons.all(found.ticket.playbook)
        why = f"{found.ticket.id}, which proved it, was an incident, {said}"
        contested = [lesson for each in broken for lesson in curation.contested(lessons, each.id, why)]
        self._workspace.lessons.save(contested)
        for each in broken:
            self._workspace.runs.save(each.but(incident=said))
        own = {lesson.id for lesson in lessons for each in broken if lesson.run_id == each.id}
        resting = (each for each in self.proposals("applied") if own.intersection(each.absorbs))
        return Incident(run_id=found.id, contested=tuple(contested), proposals=tuple(resting))

    def _origin(self, lesson: Lesson) -> list[Evidence]:
        if not (lesson.run_id and lesson.failure):
            return []
        report = self._workspace.runs.report(lesson.run_id)
        taught = [each for each in report.trials if each.failure and each.failure.has_signature(lesson.failure)][:1]
        episodes = (Condenser().episode(report.run, [trial], (), ()) for trial in taught)
        return [Hit(episode, episode.attempts[0], "that taught it").evidence() for episode in episodes]

    def _event(self, status: ProposalStatus, by: Person, note: str) -> StatusChange:
        return StatusChange(status=status, by=by.name, at=datetime.now(UTC), note=self._note(by, note))

    def _why(self, done: str, by: Person, note: str) -> str:
        return f"{done} by {by.name}" + (f": {note}" if (note := self._note(by, note)) else "")

    def _note(self, by: Person, note: str) -> str:
        """Every change passes here, so that a viewer makes none."""
        if not by.may_change:
            raise Forbidden(f"{by.name} is a viewer; ask an editor or an owner")
        return self._workspace.redact(note).strip()[:1000]
