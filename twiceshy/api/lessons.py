"""Reading and editing what has been learned."""

from datetime import datetime

from twiceshy.api.operation import Call, Limit, Offset, looking_up, operation
from twiceshy.api.reports import count_runs
from twiceshy_core.learning.effects import Effect, State
from twiceshy_core.learning.lessons import Lesson, LessonStatus
from twiceshy_core.model import Model


class ListedLesson(Model):
    id: str
    playbook: str
    status: LessonStatus
    text: str
    why: str
    """How it came to its present status."""
    rule: str | None
    workflow_id: str | None
    """Of the run that it came from."""


class PastLesson(ListedLesson):
    at: datetime


class CurrentLesson(ListedLesson):
    effect: State
    """What it does to the plans of new tickets. It is `none` unless it is proven."""
    effect_why: str
    overridden_by: tuple[str, ...]
    imposed_by: tuple[str, ...]
    """The ids of the lessons and skills' rules that make plans follow its rule, although it does not."""


class CitedTrial(Model):
    ticket: str
    says: str


class ShownLesson(CurrentLesson):
    passed: int
    failed: int
    """With `passed`: the trials whose plan it bound."""
    incidents: int
    """Those of `failed` that passed, and were then marked as broken."""
    history: tuple[PastLesson, ...]
    """Each state that it has been in, oldest first."""
    evidence: tuple[CitedTrial, ...]


class TaughtLesson(ShownLesson):
    problem: str | None
    """Why Claude made no rule of it, if Claude was asked and failed."""


class Addendum(Model):
    playbook: str
    version: int
    since: int | None
    text: str


@operation("GET /lessons", "viewer", stable=True)
def list_lessons(call: Call, playbook: str | None = None, limit: Limit = 50, offset: Offset = 0) -> list[CurrentLesson]:
    """Oldest first."""
    lessons = call.services.lessons.all(playbook)[offset : offset + limit]
    return list(map(current, call.services.bindings.effects(lessons)))


@operation("GET /lessons/{id}", "viewer", stable=True)
def show_lesson(call: Call, id: str) -> ShownLesson:
    """A lesson and its history, by its id or the start of it."""
    return _shown(call, id)


@operation("POST /lessons", "editor", stable=True)
def add_lesson(call: Call, playbook: str, text: str, rule: str | None = None) -> ShownLesson:
    """With a `rule`, such as `flags before migrate`, it binds every later plan."""
    return _shown(call, call.services.lessons.add(playbook, text, rule, call.by).id)


@operation("POST /lessons/teach", "editor")
def teach_lesson(call: Call, playbook: str, text: str) -> TaughtLesson:
    """Add a lesson in a person's own words, and make a rule of it if one fits."""
    taught = call.services.lessons.teach(playbook, text, call.by)
    return TaughtLesson(**dict(_shown(call, taught.lesson.id)), problem=taught.problem)


@operation("POST /lessons/{id}/retire", "editor", stable=True, repeatable=True)
def retire_lesson(call: Call, id: str, note: str = "") -> ShownLesson:
    """Stop a lesson from binding."""
    return _shown(call, call.services.lessons.retire(_shown(call, id).id, call.by, note).id)


@operation("POST /lessons/{id}/restore", "editor", stable=True)
def restore_lesson(call: Call, id: str, note: str = "") -> ShownLesson:
    """Take back a lesson's retirement, or vouch for one that is unproven or contested."""
    return _shown(call, call.services.lessons.restore(_shown(call, id).id, call.by, note).id)


@operation("GET /playbooks/{playbook}/addendum", "viewer", stable=True)
def show_addendum(call: Call, playbook: str, version: int | None = None, since: int | None = None) -> Addendum:
    """A playbook's standing lessons in Markdown or, with `since`, a diff from that version."""
    return Addendum(**dict(call.services.lessons.addendum(playbook, version, since)))


def listed(lesson: Lesson) -> ListedLesson:
    fields = lesson.model_dump(include={"id", "playbook", "status", "text", "why"})
    return ListedLesson(**fields, rule=str(lesson.rule) if lesson.rule else None, workflow_id=lesson.run_id)


def current(effect: Effect) -> CurrentLesson:
    return CurrentLesson(
        **dict(listed(effect.lesson)),
        effect=effect.state,
        effect_why=effect.why,
        overridden_by=tuple(each.id for each in effect.overridden_by),
        imposed_by=tuple(each.id for each in effect.imposed_by),
    )


def _shown(call: Call, id: str) -> ShownLesson:
    services = call.services
    with looking_up():
        record = services.lessons.record(id)
    count_runs(services)
    [figures] = services.reports.of_lessons(record.lesson.playbook, [record.lesson])
    return ShownLesson(
        **dict(current(record.effect)),
        passed=figures.passed.count,
        failed=figures.applied - figures.passed.count,
        incidents=figures.incidents,
        history=tuple(PastLesson(**dict(listed(then)), at=at) for at, then in record.history),
        evidence=tuple(CitedTrial(ticket=each.ticket, says=each.says) for each in record.evidence),
    )
