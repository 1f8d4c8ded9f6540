"""Keeps the report's sums in step with the runs. No ticket waits for it: a run is only marked when it changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from importlib import import_module
from itertools import product
from typing import Any

from sqlalchemy import Connection, Table, func, select

from twiceshy_core.measures.scope import PERIODS, start_of
from twiceshy_core.measures.tally import Cited, StoredRun, Tally, tally
from twiceshy_core.store import export
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import runs
from twiceshy_core.store.tally_tables import EVER, POOLED, lesson_sums, run_sums, tallies

_Changes = defaultdict[tuple[str | date | int, ...], Counter[str]]
_BEHIND = runs.c.untallied > 0


class Tallies:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cited: dict[str, Cited] = {}

    def behind(self) -> int:
        """How many runs have changed since they were counted."""
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).where(_BEHIND)).scalar_one()

    def advance(self, limit: int = 500) -> bool:
        """Count a page of those, the latest changes first. Says whether there may be more."""
        with self._database.reading() as connection:
            query = export.RUN_ROWS.where(_BEHIND).order_by(runs.c.untallied.desc()).limit(limit)
            if not (rows := connection.execute(query).all()):
                return False
            page = export.whole(connection, rows)
            changed = {row.id for row in rows}  # a lesson's rule grows with the run that wrote it
            self._cited = {id: each for id, each in self._cited.items() if each.lesson.run_id not in changed}
            failed = (trial for each in page for trial in each.report.attempts if trial.failure)
            if unseen := {id for trial in failed for id in trial.lessons} - self._cited.keys():
                self._cited |= export.cited(connection, unseen)
        # Counted outside the writers' turn, so that a long history does not keep tickets from the store.
        counted = {
            (row.arrival, row.untallied): _row(row.arrival, each, tally(each, self._cited))
            for row, each in zip(rows, page, strict=True)
        }
        marks = select(runs.c.arrival, runs.c.untallied).where(runs.c.arrival.in_([row.arrival for row in rows]))
        with self._database.writing() as connection:
            # A run whose mark differs has changed again meanwhile, or another process has counted it.
            if fresh := [counted[key] for key in map(tuple, connection.execute(marks)) if key in counted]:
                _replace(connection, fresh)
        return len(rows) == limit


def _row(arrival: int, run: StoredRun, counted: Tally) -> dict[str, Any]:
    place = run.report.run.ticket.model_dump(include={"playbook", "environment"})
    return place | {"arrival": arrival, "day": run.at.date(), "kind": counted.kind, "data": counted.model_dump()}


def _replace(connection: Connection, fresh: list[dict[str, Any]]) -> None:
    arrivals = [row["arrival"] for row in fresh]
    stale = connection.execute(tallies.delete().where(tallies.c.arrival.in_(arrivals)).returning(tallies)).mappings()
    of_runs: _Changes = defaultdict(Counter)
    of_lessons: _Changes = defaultdict(Counter)
    rows: Iterable[Mapping[Any, Any]]
    for change, rows in ((Counter.subtract, stale.all()), (Counter.update, fresh)):
        for row in rows:
            counted = row["data"]
            place = (row["playbook"], row["environment"])
            days = {period: (period, start_of(period, row["day"])) for period in PERIODS}
            ever = (EVER, date.min)
            for cell in ((*ever, *place), *((*when, *where) for when in days.values() for where in (place, POOLED))):
                change(of_runs[*cell, row["kind"], counted["solved_at"]], counted["sums"])
            for when, (lesson, counts) in product((ever, days["month"], days["day"]), counted["lessons"].items()):
                change(of_lessons[*when, *place, lesson], counts)
    _add(connection, run_sums, of_runs)
    _add(connection, lesson_sums, of_lessons)
    connection.execute(tallies.insert(), fresh)
    connection.execute(runs.update().where(runs.c.arrival.in_(arrivals)).values(untallied=0))


def _add(connection: Connection, table: Table, changes: _Changes) -> None:
    keys = table.primary_key.columns.keys()
    sums = [column.name for column in table.c if not column.primary_key]
    insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)  # the other is slow to load
    added = {name: table.c[name] + insert.excluded[name] for name in sums}
    rows = [
        dict(zip(keys, key, strict=True)) | {name: float(counts[name]) for name in sums}
        for key, counts in changes.items()
        if any(counts.values())
    ]
    if rows:
        connection.execute(insert.on_conflict_do_update(index_elements=keys, set_=added), rows)
