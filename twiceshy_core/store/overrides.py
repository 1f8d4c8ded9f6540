"""Emergency overrides that people have asked for, by the receipt of their decision."""

from sqlalchemy import select

from twiceshy_core.runs.overrides import Override
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import overrides


class Overrides:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, receipt: str, override: Override) -> None:
        with self._database.writing() as connection:
            put(connection, overrides, override, receipt=receipt)

    def get(self, receipt: str) -> Override | None:
        with self._database.reading() as connection:
            data = connection.scalar(select(overrides.c.data).filter_by(receipt=receipt))
        return Override.model_validate(data) if data else None
