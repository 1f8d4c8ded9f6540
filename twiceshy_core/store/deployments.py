"""The runs that say what is live: those that have deployed, and those that have only looked."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, String, Text, cast, column, select, values

from twiceshy_core.runs.records import OPEN, Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.database import Database
from twiceshy_core.store.parsing import parser
from twiceshy_core.store.tables import runs

_PAGE = 100


class Deployments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def latest(self, places: Sequence[Name], *, has_deployed: bool) -> dict[Name, Run]:
        """Of each place, the last run that has deployed there or, of those that have not, the last to have read it."""
        wanted = values(column("playbook", String), column("environment", String)).data(places).cte("places")
        newest = (
            select(runs.c.arrival)
            .where(runs.c.playbook == wanted.c.playbook, runs.c.environment == wanted.c.environment)
            .where(runs.c.has_deployed == has_deployed, runs.c.read_at.is_not(None))
            .order_by(runs.c.read_at.desc())
            .limit(1)
            .correlate(wanted)
        )
        found = self._select(runs.c.arrival.in_(select(newest.scalar_subquery()).select_from(wanted)))
        return {Name(run.ticket.playbook, run.ticket.environment): run for run in found}

    def open(self) -> list[Run]:
        """In order of arrival, with those whose workflow has yet to start."""
        return self._select(runs.c.status.in_(OPEN))

    def history(self, place: Name) -> Iterator[Run]:
        """Newest first. Most callers want only the first few."""
        query = select(runs.c.data).filter_by(**place._asdict(), has_deployed=True).order_by(runs.c.read_at.desc())
        offset = 0
        while True:
            with self._database.reading() as connection:
                page = connection.scalars(query.limit(_PAGE).offset(offset)).all()
            yield from map(Run.model_validate, page)
            if len(page) < _PAGE:
                return
            offset += _PAGE

    def _select(self, condition: ColumnElement[bool]) -> list[Run]:
        with self._database.reading() as connection:
            rows = connection.execute(select(runs.c.arrival, cast(runs.c.data, Text)).where(condition)).all()
        return [parser(Run)(text) for _, text in sorted(rows)]
