"""Each playbook's lessons, and the skills and instructions that people have approved."""

import asyncio
from functools import partial
from typing import get_args

from fastapi import Response

from twiceshy.server.pages.report import current_scorecards
from twiceshy.server.pages.visit import Visit
from twiceshy_core.learning.lessons import LessonStatus
from twiceshy_core.model import named
from twiceshy_core.store.listing import Listing

_CURRENT = ("proven", "advice", "provisional", "contested")
_PAST = tuple(status for status in get_args(LessonStatus) if status not in _CURRENT)


def index(visit: Visit) -> Response:
    workspace = visit.desk.workspace
    workspace.lessons.align_with(workspace.config.playbooks)
    listing = Listing(workspace.database)
    counts: dict[str, dict[str, int]] = {name: {} for name in workspace.config.playbooks} | listing.lesson_counts()
    current, past = (
        {name: sum(each.get(status, 0) for status in statuses) for name, each in counts.items()}
        for statuses in (_CURRENT, _PAST)
    )
    first = next(filter(current.get, counts), next(iter(counts)))
    playbook = named("playbook", visit.asked("playbook") or first, counts)
    paged = visit.paged(partial(listing.lessons, playbook, _PAST if visit.asked("past") else _CURRENT))
    records = current_scorecards(workspace).of_lessons(playbook, paged.items)
    return visit.render("lessons", playbook=playbook, current=current, past=past, paged=paged, records=records)


def show(visit: Visit) -> Response:
    record = visit.reviews.lesson(visit.id)
    [figures] = current_scorecards(visit.desk.workspace).of_lessons(record.lesson.playbook, [record.lesson])
    return visit.render("lesson", record=record, figures=figures)


async def act(visit: Visit) -> Response:
    change = visit.reviews.retire if visit.action("retire", "restore") == "retire" else visit.reviews.restore
    lesson = await asyncio.to_thread(change, visit.id, visit.person, visit.note)
    return visit.redirect(visit.link("/lessons", lesson.id), f"The lesson is now {lesson.status}.")


def skills(visit: Visit) -> Response:
    return visit.render("skills", guides=visit.reviews.guides())
