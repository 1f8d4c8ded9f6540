"""Reading and editing what has been learned."""

from collections.abc import Collection
from datetime import UTC, datetime

from twiceshy.services.changes import attribution
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.users import Person
from twiceshy_core.learning import curation, rules
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.memory.addendum import Addendum
from twiceshy_core.model import Model, named
from twiceshy_core.review.findings import Evidence
from twiceshy_core.review.history import Condenser, Hit
from twiceshy_core.store.history import History
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.listing import Listing
from twiceshy_core.workspace import Workspace

_SEARCHED_RUNS = 500


class LessonRecord(Model):
    lesson: Lesson
    history: tuple[tuple[datetime, Lesson], ...]
    """Each state that it has been in, oldest first."""
    evidence: tuple[Evidence, ...] = ()
    """The trial that taught it, then the latest of those that it bound."""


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
        return LessonRecord(
            lesson=lesson,
            history=tuple(self._workspace.lessons.history(lesson.id)),
            evidence=(*self._origin(lesson), *(hit.evidence() for hit in bound[:10])),
        )

    def addendum(self, playbook: str, version: int | None = None, since: int | None = None) -> AddendumText:
        """In Markdown or, with `since`, as a diff."""
        name, _ = self._playbook(playbook)
        addendum = Addendum(name, self._aligned().changes(name))
        version = addendum.version if version is None else version
        text = addendum.text(version) if since is None else addendum.diff(since, version)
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

    def restore(self, id: str, by: Person, note: str = "") -> Lesson:
        lesson = self._aligned().find(id)
        _, playbook = self._playbook(lesson.playbook)
        why = attribution(self._workspace, "restored", by, note)
        return self._save(curation.restored(lesson, playbook, why, datetime.now(UTC)))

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

    def _origin(self, lesson: Lesson) -> list[Evidence]:
        if not (lesson.run_id and lesson.failure):
            return []
        report = self._workspace.runs.report(lesson.run_id)
        taught = [each for each in report.trials if each.failure and each.failure.has_signature(lesson.failure)][:1]
        episodes = (Condenser().episode(report.run, [trial], (), ()) for trial in taught)
        return [Hit(episode, episode.attempts[0], "that taught it").evidence() for episode in episodes]
