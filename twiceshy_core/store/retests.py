"""Retests have no table. Each is part of its run's record."""

from sqlalchemy import Connection, Text, cast, select

from twiceshy_core.runs.records import Run
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import runs

_HAS_RETEST = cast(runs.c.data, Text).contains('"retest": {')


class Retests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def runs(self, playbook: str) -> list[Run]:
        with self._database.reading() as connection:
            return retested(connection, playbook)


def retested(connection: Connection, playbook: str) -> list[Run]:
    """All the playbook's runs that made one, oldest first. However old a failed one is, it still shows a need."""
    query = select(runs.c.data).filter_by(playbook=playbook).where(_HAS_RETEST).order_by(runs.c.arrival)
    return [run for run in map(Run.model_validate, connection.scalars(query)) if run.retest]
