"""A lesson: prose plus, where one fits, a rule."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Literal

from pydantic import Field

from twiceshy_core.config.pins import Pin
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning.rules import Order, Rule, flaw
from twiceshy_core.model import Model
from twiceshy_core.runs import plans
from twiceshy_core.runs.failures import OWN_LOG_LINE

LessonStatus = Literal["provisional", "proven", "advice", "refuted", "archived", "contested", "retired"]


class Lesson(Model):
    id: str
    playbook: str
    playbook_version: int
    status: LessonStatus
    text: str
    rule: Rule | None = None
    this_ticket_only: bool = False
    """Claude's mark on one that binds its own run, and that no pass proves."""
    why: str
    """How it came to its present status."""
    created_at: datetime
    run_id: str | None = None
    """The run that it came from. A lesson added by hand has none."""
    failure: str | None = None
    """The signature of the failure that it cites."""
    failed_step: str | None = None
    """The step of that failure. Releases up to 0.3.0 did not record it."""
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
    """The lessons that apply to a ticket. Where they contradict each other, `in_force` says which win."""
    return candidates((each for each in lessons if each.rule and each.rule.applies(facts)), playbook)


def candidates(lessons: Iterable[Lesson], playbook: Playbook) -> list[Lesson]:
    """The lessons that can bind a plan, weakest first: proven ones by age, then the run's scratchpad."""
    standing = (each for each in lessons if each.rule and each.status in ("proven", "provisional"))
    found = (each for each in standing if not misfit(each, playbook))
    return sorted(found, key=lambda lesson: (lesson.status == "provisional", lesson.created_at))


def in_force(lessons: Sequence[Lesson], pins: Sequence[Pin] = (), steps: Sequence[str] = ()) -> list[Lesson]:
    """Of lessons given weakest first, those that are not overridden."""
    kept = set(map(id, plans.in_force(rules_of(lessons), pins, steps)))
    return [lesson for lesson in lessons if id(lesson.rule) in kept]


def misfit(lesson: Lesson, playbook: Playbook) -> str | None:
    """Why the playbook, as it is now, does not let the lesson bind."""
    if not lesson.guide and lesson.playbook_version != playbook.version:
        return f"it was learned under version {lesson.playbook_version}, and this is version {playbook.version}"
    return (lesson.rule and flaw(lesson.rule, playbook)) or harm(lesson, playbook)


def harm(lesson: Lesson, playbook: Playbook) -> str | None:
    """Why the lesson must not bind, whatever proved it."""
    if lesson.failure and OWN_LOG_LINE in lesson.text:
        return "it rests on a log line of twiceshy's own, which is no evidence"
    if not isinstance(lesson.rule, Order):
        return None
    pins = playbook.pins
    if lesson.failure:
        pins += playbook.pins_after_failure(_failed_step(lesson, lesson.rule), playbook.runbook)
    why = plans.ruled_out(lesson.rule, playbook, pins)
    return why and f"`{lesson.rule}` is ruled out: {why}"


def _failed_step(lesson: Lesson, rule: Order) -> str:
    """Where it is not recorded, the rules brain's prose opens with it. Any other's rule is taken to end in it."""
    opening = re.match(r"The (?:(\S+) step|smoke test) should have passed", lesson.text)
    return lesson.failed_step or ((opening[1] or SMOKE) if opening else rule.steps[-1])


def rules_of(lessons: Iterable[Lesson]) -> list[Rule]:
    return [lesson.rule for lesson in lessons if lesson.rule]
