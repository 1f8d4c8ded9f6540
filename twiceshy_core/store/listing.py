"""Runs, lessons and proposals a page at a time, newest first."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Text, cast, func, select

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import Model
from twiceshy_core.review.proposals import Proposal
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.runs.search import Search
from twiceshy_core.store.database import Database
from twiceshy_core.store.export import RUN_ROWS, whole
from twiceshy_core.store.parsing import parser
from twiceshy_core.store.review_tables import proposals
from twiceshy_core.store.tables import lessons, runs, trials


class ListedRun(Model):
    run: Run
    submitted_at: datetime
    trials: int


class _Rank(Model):
    """All of a proposal that decides its place."""

    created_at: datetime
    support: int
    id: str


class Listing:
    def __init__(self, database: Database) -> None:
        self._database = database

    def runs(self, search: Search, limit: int, offset: int) -> list[ListedRun]:
        wanted = self._wanted(search)
        # Choosing the rows first spares the store from sorting every run's data.
        page = select(runs.c.arrival).where(*wanted).order_by(runs.c.arrival.desc()).limit(limit).offset(offset)
        tried = select(func.count()).where(trials.c.run_id == runs.c.id).scalar_subquery()
        query = select(runs.c.data, runs.c.created_at, tried).where(runs.c.arrival.in_(page.correlate(None)))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(runs.c.arrival.desc())).all()
        return [
            ListedRun(run=data, submitted_at=at if at.tzinfo else at.replace(tzinfo=UTC), trials=count)
            for data, at, count in rows
        ]

    def count(self, search: Search) -> int:
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).select_from(runs).where(*self._wanted(search))).scalar_one()

    def _wanted(self, search: Search) -> list[ColumnElement[bool]]:
        words = search.text.split()[:10]
        # SQLite's LIKE ignores case by itself, and lowering every id would double the time.
        contains = runs.c.id.icontains if self._database.shared else runs.c.id.contains
        wanted = [runs.c.status.in_(search.statuses), *(contains(word, autoescape=True) for word in words)]
        if words or search.exact:
            is_named = runs.c.ticket.in_([word.casefold() for word in words]) | runs.c.id.in_(words)
            is_exact = runs.c.arrival.in_(select(runs.c.arrival).where(is_named).correlate(None))
            wanted.append(is_exact if search.exact else ~is_exact)
        return [*wanted, runs.c.incident] if search.incidents else wanted

    def reports(self, of: Sequence[Run]) -> list[Report]:
        """As `Runs.report` of each, in a few queries."""
        found: dict[str, Report] = {}
        with self._database.reading() as connection:
            for start in range(0, len(of), 500):
                rows = connection.execute(RUN_ROWS.where(runs.c.id.in_([run.id for run in of[start : start + 500]])))
                found |= {stored.report.run.id: stored.report for stored in whole(connection, rows.all())}
        return [found[run.id] for run in of]

    def proposals(self, status: str, limit: int, offset: int) -> list[Proposal]:
        """Within a review, the best supported are first."""
        query = select(cast(proposals.c.data, Text))
        with self._database.reading() as connection:
            texts = connection.scalars(query.where(proposals.c.status == status) if status else query).all()
        ranked = sorted(texts, key=lambda text: tuple(parser(_Rank)(text)), reverse=True)
        return list(map(parser(Proposal), ranked[offset : offset + limit]))

    def proposal_counts(self) -> Counter[str]:
        query = select(proposals.c.status, func.count()).group_by(proposals.c.status)
        with self._database.reading() as connection:
            return Counter(dict(connection.execute(query).all()))

    def lessons(self, playbook: str, statuses: Collection[str], limit: int, offset: int) -> list[Lesson]:
        query = select(lessons.c.data).filter_by(playbook=playbook).where(lessons.c.status.in_(statuses))
        query = query.order_by(lessons.c.created_at.desc(), lessons.c.id).limit(limit).offset(offset)
        with self._database.reading() as connection:
            return list(map(Lesson.model_validate, connection.scalars(query)))

    def lesson_counts(self) -> dict[str, dict[str, int]]:
        """By playbook, then by status."""
        keys = (lessons.c.playbook, lessons.c.status)
        counts: dict[str, dict[str, int]] = {}
        with self._database.reading() as connection:
            for playbook, status, count in connection.execute(select(*keys, func.count()).group_by(*keys)):
                counts.setdefault(playbook, {})[status] = count
        return counts
