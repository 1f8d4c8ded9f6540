"""Known bad revisions and known failures. They are read from the runs, and only their clearings are written."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from sqlalchemy import ColumnElement, Connection, Table, Text, cast, exists, func, select

from twiceshy_core.config.steps import SMOKE, WATCH
from twiceshy_core.learning import bad_revisions, known_failures
from twiceshy_core.learning.bad_revisions import BadRevision
from twiceshy_core.learning.clearings import Clearing
from twiceshy_core.learning.known_failures import KnownFailure
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.export import RUN_ROWS, whole
from twiceshy_core.store.tables import clearings, decisions, rehearsals, runs, trials

_SEARCHED_RUNS = 500
_PASSED = runs.c.status.in_(("deployed", "resolved"))
_IS_INCIDENT = cast(runs.c.data, Text).contains('"incident": "')
_Known = TypeVar("_Known", BadRevision, KnownFailure)


class Known:
    """Each list is newest first."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def bad_revision(self, playbook: str, revision: str) -> list[BadRevision]:
        """Why the revision, in any spelling, is known bad in any of the playbook's environments. Empty if it is not."""
        with self._database.reading() as connection:
            return [each for each in _of_revision(connection, playbook, revision) if not each.cleared]

    def bad_revisions(self, playbook: str) -> list[BadRevision]:
        """With those that people have cleared."""
        has_failed = ~_PASSED & (_holds(trials, SMOKE) | _holds(trials, WATCH) | _holds(rehearsals, SMOKE))
        suspects = select(runs.c.revision).filter_by(playbook=playbook).where(has_failed | _IS_INCIDENT)
        with self._database.reading() as connection:
            revisions = connection.scalars(suspects.order_by(runs.c.arrival.desc()).limit(_SEARCHED_RUNS)).all()
            found = (_of_revision(connection, playbook, revision) for revision in dict.fromkeys(revisions))
            return list({each.id: each for some in found for each in some}.values())

    def incidents(self, playbook: str, limit: int) -> list[Run]:
        query = select(runs.c.data).filter_by(playbook=playbook).where(_IS_INCIDENT)
        with self._database.reading() as connection:
            found = map(Run.model_validate, connection.scalars(query.order_by(runs.c.arrival.desc()).limit(limit)))
            return [run for run in found if run.incident is not None]

    def failures(self, playbook: str) -> list[KnownFailure]:
        """One for each run in which a person fixed it, with those that people have cleared."""
        was_helped = _holds(decisions, "resume") | _holds(decisions, "resolve")
        with self._database.reading() as connection:
            reports = _reports(connection, runs.c.playbook == playbook, _PASSED, was_helped)
            sound = (report for report in reports if report.run.incident is None)
            return _with_clearings(connection, list(known_failures.found_in(sound)))

    def failure(self, playbook: str, signature: str) -> KnownFailure | None:
        alike = [each for each in self.failures(playbook) if each.signature == signature and not each.cleared]
        return known_failures.most_telling(alike) if alike else None

    def clear(self, ids: Iterable[str], clearing: Clearing) -> None:
        with self._database.writing() as connection:
            for id in ids:
                put(connection, clearings, clearing, id=id)

    def forget_clearing(self, id: str) -> None:
        with self._database.writing() as connection:
            connection.execute(clearings.delete().filter_by(id=id))


def _of_revision(connection: Connection, playbook: str, revision: str) -> list[BadRevision]:
    plain = bad_revisions.plain(revision)
    stored = func.lower(runs.c.revision)
    may_be_one = (
        stored.startswith(plain[:7]) if re.fullmatch("[0-9a-f]{7,}", plain) else stored.in_((plain, f"v{plain}"))
    )
    found = connection.scalars(select(runs.c.revision).filter_by(playbook=playbook).where(may_be_one).distinct())
    spellings = [each for each in found if bad_revisions.are_one(each, revision)]
    reports = _reports(connection, runs.c.playbook == playbook, runs.c.revision.in_(spellings))
    return _with_clearings(connection, list(bad_revisions.found_in(reports)))


def _holds(table: Table, word: str) -> ColumnElement[bool]:
    """A quick sieve. PostgreSQL refuses to look inside JSON that holds a NUL, as a command's output may."""
    return exists().where(table.c.run_id == runs.c.id, cast(table.c.data, Text).contains(f'"{word}"'))


def _reports(connection: Connection, *conditions: ColumnElement[bool]) -> list[Report]:
    rows = connection.execute(RUN_ROWS.where(*conditions).order_by(runs.c.arrival.desc()).limit(_SEARCHED_RUNS)).all()
    return [stored.report for stored in whole(connection, rows)] if rows else []


def _with_clearings(connection: Connection, found: Sequence[_Known]) -> list[_Known]:
    query = select(clearings).where(clearings.c.id.in_([each.id for each in found]))
    cleared = {row.id: Clearing.model_validate(row.data) for row in connection.execute(query)} if found else {}
    return [each.but(cleared=cleared.get(each.id)) for each in found]
