"""Whole runs and lessons, a page at a time, so that neither memory nor a transaction grows with the store."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any

from sqlalchemy import Connection, Row, Text, cast, func, select

from twiceshy_core.brains.calls import Usage
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.measures.tally import Cited, StoredRun, cites
from twiceshy_core.runs.progress import up_to_date
from twiceshy_core.runs.records import Decision, Report, Run, Trial
from twiceshy_core.store.database import Database
from twiceshy_core.store.parsing import by_run, parser
from twiceshy_core.store.tables import decisions, lessons, model_calls, rehearsals, runs, trials

_PAGE = 100
RUN_ROWS = select(*runs.c["arrival", "id", "attempt", "created_at", "untallied"], cast(runs.c.data, Text).label("text"))


def whole(connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[StoredRun]:
    """`rows` are from `RUN_ROWS`."""
    ids = [row.id for row in rows]
    calls = model_calls.c
    tried = by_run(connection, trials, ids, parser(Trial))
    rehearsed = by_run(connection, rehearsals, ids, parser(Trial))
    decided = by_run(connection, decisions, ids, parser(Decision))
    sums = select(calls.run_id, func.count(), func.sum(calls.tokens), func.sum(calls.cost), func.count(calls.cost))
    used = {id: rest for id, *rest in connection.execute(sums.where(calls.run_id.in_(ids)).group_by(calls.run_id))}
    found = []
    for row in rows:
        count, tokens, cost, priced = used.get(row.id, (0, 0, None, 0))
        report = Report(
            run=parser(Run)(row.text),
            trials=tuple(sorted(tried[row.id], key=lambda trial: trial.number)),
            rehearsals=tuple(sorted(rehearsed[row.id], key=lambda trial: trial.number)),
            decisions=tuple(sorted(decided[row.id], key=lambda decision: decision.at)),
            usage=Usage(calls=count, tokens=tokens, cost=cost),
        )
        at = row.created_at.replace(tzinfo=row.created_at.tzinfo or UTC).astimezone(UTC)
        found.append(StoredRun(report=up_to_date(report), at=at, again=row.attempt > 1, unpriced=count - priced))
    return found


def cited(connection: Connection, ids: set[str]) -> dict[str, Cited]:
    """Each of these lessons, with the marks of the failure that taught it."""
    taught = list(map(Lesson.model_validate, connection.scalars(select(lessons.c.data).where(lessons.c.id.in_(ids)))))
    rows = connection.execute(RUN_ROWS.where(runs.c.id.in_({lesson.run_id for lesson in taught}))).all()
    origins = {stored.report.run.id: stored.report for stored in whole(connection, rows)}
    return {each.id: Cited(lesson=each, marks=cites(each, origins.get(each.run_id or ""))) for each in taught}


def each_run(database: Database) -> Iterator[StoredRun]:
    """In order of arrival."""
    query = RUN_ROWS.order_by(runs.c.arrival).limit(_PAGE)
    last = 0
    while True:
        with database.reading() as connection:
            if not (rows := connection.execute(query.where(runs.c.arrival > last)).all()):
                return
            page = whole(connection, rows)
            last = rows[-1].arrival
        yield from page


def each_lesson(database: Database) -> Iterator[Lesson]:
    query = select(lessons.c.data).order_by(lessons.c.id).limit(_PAGE)
    last = ""
    while True:
        with database.reading() as connection:
            page = list(map(Lesson.model_validate, connection.scalars(query.where(lessons.c.id > last))))
        if not page:
            return
        yield from page
        last = page[-1].id
