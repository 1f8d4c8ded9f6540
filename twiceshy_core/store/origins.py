"""The runs that one issue has started, whatever ids their tickets gave."""

from sqlalchemy import select

from twiceshy_core.intake.origin import Origin
from twiceshy_core.runs.records import Run
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import runs


def runs_from(database: Database, origin: Origin) -> list[Run]:
    """In order of arrival."""
    with database.reading() as connection:
        rows = connection.scalars(select(runs.c.data).filter_by(origin=origin.key).order_by(runs.c.arrival))
        return [run for run in map(Run.model_validate, rows) if origin.is_of(run.origin)]
