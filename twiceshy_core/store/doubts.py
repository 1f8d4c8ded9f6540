"""Doubts about environments. They are kept here, since losing Temporal's data is one way to get one."""

from collections.abc import Collection

from sqlalchemy import select

from twiceshy_core.runs.doubts import Doubt
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import doubts


class Doubts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, doubt: Doubt) -> None:
        with self._database.writing() as connection:
            put(connection, doubts, doubt, run_id=doubt.run_id)

    def clear(self, run_ids: Collection[str]) -> None:
        if run_ids:
            with self._database.writing() as connection:
                connection.execute(doubts.delete().where(doubts.c.run_id.in_(run_ids)))

    def all(self) -> list[Doubt]:
        with self._database.reading() as connection:
            return list(map(Doubt.model_validate, connection.scalars(select(doubts.c.data).order_by(doubts.c.run_id))))
