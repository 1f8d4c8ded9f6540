"""Reading and editing what has been learned."""

from collections.abc import Collection
from datetime import UTC, datetime

from twiceshy.services.bindings import BindingService
from twiceshy.services.changes import attribution
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.users import Person
from twiceshy_core.learning import curation, rules
from twiceshy_core.learning.effects import Effect
from twiceshy_core.learning.lessons import Lesson, LessonStatus
from twiceshy_core.learning.memory.addendum import Addendum, not_in_force
from twiceshy_core.messages.retests import retest_line
from twiceshy_core.model import InputError, Model, named
from twiceshy_core.review.findings import Evidence
from twiceshy_core.review.history import Condenser, Hit
from twiceshy_core.runs.records import OPEN
from twiceshy_core.store.history import History
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.listing import Listing
from twiceshy_core.store.retests import Retests
from twiceshy_core.workspace import Workspace

_SEARCHED_RUNS = 500


class LessonRecord(Model):
    lesson: Lesson
    effect: Effect
    restores_to: LessonStatus | None
    history: tuple[tuple[datetime, Lesson], ...]
    """Each state that it has been in, oldest first."""
    evidence: tuple[Evidence, ...] = ()
    """The trial that taught it, its latest retests, the latest trials that it bound, and older incidents."""


class Taught(Model):
    lesson: Lesson
    problem: str | None = None
    """Why Claude made no rule of it, if Claude was asked and failed."""


class AddendumText(Model):
    playbook: str
    version: int
    since: int | None
    text: str


class LessonService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._bindings = BindingService(workspace)

    def all(self, playbook: str | None = None) -> list[Lesson]:
        """Oldest first."""
        return self._aligned().all(playbook and self._playbook(playbook)[0])

    def counts(self) -> dict[str, dict[str, int]]:
        """By playbook, then by status."""
        self._aligned()
        declared: dict[str, dict[str, int]] = {name: {} for name in self._workspace.config.playbooks}
        return declared | Listing(self._workspace.database).lesson_counts()

    def page(self, playbook: str, statuses: Collection[str], limit: int, offset: int) -> list[Lesson]:
        """Newest first, of a playbook in `counts`."""
        return Listing(self._workspace.database).lessons(playbook, statuses, limit, offset)

    def record(self, id: str) -> LessonRecord:
        """By its id, or the start of it."""
        lesson = self._aligned().find(id)
        bound = History(self._workspace.database).bound_by(lesson, _SEARCHED_RUNS)
        shown = [hit for index, hit in enumerate(bound) if index < 10 or hit.episode.broken]
        return LessonRecord(
            lesson=lesson,
            effect=self._bindings.effects([lesson])[0],
            restores_to=self._restores_to(lesson),
            history=tuple(self._workspace.lessons.history(lesson.id)),
            evidence=(*self._origin(lesson), *self._retests(lesson)[:10], *(hit.evidence() for hit in shown[:20])),
        )

    def addendum(self, playbook: str, version: int | None = None, since: int | None = None) -> AddendumText:
        """In Markdown or, with `since`, as a diff."""
        name, _ = self._playbook(playbook)
        addendum = Addendum(name, self._aligned().changes(name))
        version = addendum.version if version is None else version
        text = addendum.text(version) if since is None else addendum.diff(since, version)
        if since is None and version == addendum.version:
            text += not_in_force(self._bindings.effects([each for each in self.all(name) if each.status == "proven"]))
        return AddendumText(playbook=name, version=version, since=since, text=text)

    def add(self, playbook: str, text: str, rule: str | None, by: Person) -> Lesson:
        return self._save(self._new(playbook, text, rule, attribution(self._workspace, "added", by)))

    def teach(self, playbook: str, text: str, by: Person) -> Taught:
        """Add a lesson in a person's own words, and make a rule of it if one fits."""
        from twiceshy.services.teaching import NoRule, ask_claude  # Claude's client is slow to import

        lesson = self._new(playbook, text, None, attribution(self._workspace, "taught", by))
        _, declared = self._playbook(playbook)
        try:
            rule = rules.spelt(lesson.text, declared) or ask_claude(self._workspace, lesson.text, declared)
        except NoRule as problem:
            return Taught(lesson=self._save(lesson), problem=str(problem))
        if rule:
            curation.check_pins(rule, declared)
            lesson = curation.with_rule(lesson, rule, declared)
        return Taught(lesson=self._save(lesson))

    def retire(self, id: str, by: Person, note: str = "") -> Lesson:
        lesson = self._aligned().find(id)
        why = attribution(self._workspace, "retired", by, note)
        return self._save(lesson.but(status="retired", replaced_by=None, why=why))

    def restore(self, id: str, by: Person, note: str = "", seen: str | None = None) -> Lesson:
        """`seen` is the status that the person saw. Restoring a lesson twice may take it from unproven to proven."""
        lesson = self._aligned().find(id)
        _, playbook = self._playbook(lesson.playbook)
        why = attribution(self._workspace, "restored", by, note)
        if seen and seen != lesson.status:
            if lesson.why == why:  # the second half of a double click
                return lesson
            raise InputError(f"lesson {lesson.id} is {lesson.status} by now: {lesson.why}")
        return self._save(curation.restored(lesson, self._restores_to(lesson), playbook, why, datetime.now(UTC)))

    def _restores_to(self, lesson: Lesson) -> LessonStatus | None:
        history = (then for _, then in self._workspace.lessons.history(lesson.id))
        run = self._workspace.runs.get(lesson.run_id or "")
        return curation.restores_to(lesson, history, run_has_ended=bool(run and run.status not in OPEN))

    def _aligned(self) -> Lessons:
        """The store's lessons, once those that an edit of their playbook has outdated are retired."""
        self._workspace.lessons.align_with(self._workspace.config.playbooks)
        return self._workspace.lessons

    def _playbook(self, typed: str) -> tuple[str, Playbook]:
        playbooks = self._workspace.config.playbooks
        name = named("playbook", typed, playbooks)
        return name, playbooks[name]

    def _new(self, playbook: str, text: str, rule: str | None, why: str) -> Lesson:
        self._aligned()
        name, declared = self._playbook(playbook)
        return curation.added(name, declared, self._workspace.redact(text), rule, why, datetime.now(UTC))

    def _save(self, lesson: Lesson) -> Lesson:
        self._workspace.lessons.save([lesson])
        return lesson

    def _retests(self, lesson: Lesson) -> list[Evidence]:
        """Newest first."""
        return [
            Evidence(
                run_id=run.id, ticket=run.ticket.id, at=retest.trial.started_at, says=f"retest: {retest_line(run)}"
            )
            for run in reversed(Retests(self._workspace.database).runs(lesson.playbook))
            if (retest := run.retest) and retest.rule == lesson.rule
        ]

    def _origin(self, lesson: Lesson) -> list[Evidence]:
        if not (lesson.run_id and lesson.failure):
            return []
        report = self._workspace.runs.report(lesson.run_id)
        taught = [each for each in report.attempts if each.failure and each.failure.has_signature(lesson.failure)][:1]
        episodes = (Condenser().episode(report.run, [trial], (), ()) for trial in taught)
        return [Hit(episode, episode.attempts[0], "that taught it").evidence() for episode in episodes]
