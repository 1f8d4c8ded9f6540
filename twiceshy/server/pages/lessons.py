"""Each playbook's lessons, the skills and instructions that people have approved, and what all of them bind."""

import asyncio
from functools import partial
from typing import get_args

from fastapi import Response

from twiceshy.server.pages.report import current_reports
from twiceshy.server.pages.visit import Visit
from twiceshy_core.learning.lessons import LessonStatus
from twiceshy_core.model import named

_CURRENT = ("proven", "advice", "provisional", "contested")
_PAST = tuple(status for status in get_args(LessonStatus) if status not in _CURRENT)


def index(visit: Visit) -> Response:
    lessons = visit.services.lessons
    counts = lessons.counts()
    current = _totals(counts, _CURRENT)
    past = _totals(counts, _PAST)
    first = next(filter(current.get, counts), next(iter(counts)))
    playbook = named("playbook", visit.asked("playbook") or first, counts)
    paged = visit.paged(partial(lessons.page, playbook, _PAST if visit.asked("past") else _CURRENT))
    records = current_reports(visit).of_lessons(playbook, paged.items)
    rows = list(zip(visit.services.bindings.effects(paged.items), records, strict=True))
    return visit.render("lessons", playbook=playbook, current=current, past=past, paged=paged, rows=rows)


def show(visit: Visit) -> Response:
    record = visit.services.lessons.record(visit.id)
    [figures] = current_reports(visit).of_lessons(record.lesson.playbook, [record.lesson])
    return visit.render("lesson", record=record, figures=figures)


async def act(visit: Visit) -> Response:
    lessons = visit.services.lessons
    restore = partial(lessons.restore, seen=visit.form.get("seen"))
    change = lessons.retire if visit.action("retire", "restore") == "retire" else restore
    lesson = await asyncio.to_thread(change, visit.id, visit.person, visit.note)
    return visit.redirect(visit.link("/lessons", lesson.id), f"The lesson is now {lesson.status}.")


def skills(visit: Visit) -> Response:
    return visit.render("skills", skills=visit.services.bindings.skills())


def playbook(visit: Visit) -> Response:
    return visit.render("playbook", binding=visit.services.bindings.of(visit.id))


def _totals(counts: dict[str, dict[str, int]], statuses: tuple[str, ...]) -> dict[str, int]:
    return {playbook: sum(each.get(status, 0) for status in statuses) for playbook, each in counts.items()}
