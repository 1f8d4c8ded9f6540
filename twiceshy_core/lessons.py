"""A lesson: prose plus, where one fits, a rule."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import sha256
from typing import Literal

from pydantic import Field

from twiceshy_core.model import Model
from twiceshy_core.playbook import Playbook
from twiceshy_core.rules import Rule, flaw

LessonStatus = Literal["provisional", "proven", "advice", "refuted", "archived", "contested", "retired"]


class Lesson(Model):
    id: str
    playbook: str
    playbook_version: int
    status: LessonStatus
    text: str
    rule: Rule | None = None
    why: str
    """How it came to its present status."""
    created_at: datetime
    run_id: str | None = None
    """The run that it came from. A lesson added by hand has none."""
    failure: str | None = None
    """The signature of the failure that it cites."""
    facts: dict[str, str] = Field(default={})
    """The facts of that episode."""
    replaced_by: str | None = None
    """For a retired one: the lesson that it was merged into, or the guide that took its place."""
    guide: str | None = None
    """The skill, runbook fix or instruction that it stands for. Those outlast the playbook's version."""


def lesson_id(*origin: object) -> str:
    """The same origin gives the same id, so a retried write adds no second lesson."""
    return sha256(repr(origin).encode()).hexdigest()[:10]


def binding(lessons: Iterable[Lesson], playbook: Playbook, facts: Mapping[str, str]) -> list[Lesson]:
    """The lessons that a plan must follow, weakest first: proven ones by age, then the run's scratchpad."""
    found = [
        lesson
        for lesson in lessons
        if lesson.status in ("proven", "provisional")
        if lesson.guide or lesson.playbook_version == playbook.version
        if lesson.rule and not flaw(lesson.rule, playbook) and lesson.rule.applies(facts)
    ]
    return sorted(found, key=lambda lesson: (lesson.status == "provisional", lesson.created_at))


def rules_of(lessons: Iterable[Lesson]) -> list[Rule]:
    return [lesson.rule for lesson in lessons if lesson.rule]
