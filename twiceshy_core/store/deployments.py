"""The runs that say what is live: those that have deployed, and those that have only looked."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

from sqlalchemy import Select, Text, bindparam, cast, column, select, text

from twiceshy_core.runs.records import OPEN, Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.database import Database
from twiceshy_core.store.parsing import parser
from twiceshy_core.store.tables import runs

_PAGE = 100
_ROWS = select(runs.c.arrival, cast(runs.c.data, Text))


class Deployments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def latest(self, places: Sequence[Name], *, has_deployed: bool) -> dict[Name, Run]:
        """Of each place, the last run that has deployed there or, of those that have not, the last to have read it."""
        names = {f"n{number}": name for number, name in enumerate(chain.from_iterable(places))}
        found = self._select(_latest(len(places)), {"has_deployed": has_deployed, **names})
        return {Name(run.ticket.playbook, run.ticket.environment): run for run in found}

    def open(self, playbook: str | None = None) -> list[Run]:
        """In order of arrival, with those whose workflow has yet to start."""
        query = _ROWS.where(runs.c.status.in_(OPEN))
        return self._select(query.where(runs.c.playbook == playbook) if playbook else query, {})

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

    def _select(self, query: Select[int, str], values: Mapping[str, object]) -> list[Run]:
        with self._database.reading() as connection:
            rows = connection.execute(query, values).all()
        return [parser(Run)(data) for _, data in sorted(rows)]


@cache
def _latest(places: int) -> Select[int, str]:
    """SQLAlchemy compiles its own `values` afresh for each query, which takes longer than the query does."""
    rows = ", ".join(f"(:n{2 * number}, :n{2 * number + 1})" for number in range(places))
    wanted = text(f"VALUES {rows}").columns(column("column1"), column("column2")).cte("places")
    newest = (
        select(runs.c.arrival)
        .where(runs.c.playbook == wanted.c.column1, runs.c.environment == wanted.c.column2)
        .where(runs.c.has_deployed == bindparam("has_deployed"), runs.c.read_at.is_not(None))
        .order_by(runs.c.read_at.desc())
        .limit(1)
        .correlate(wanted)
    )
    return _ROWS.where(runs.c.arrival.in_(select(newest.scalar_subquery()).select_from(wanted)))
