"""Which home started each mutating command of 0.3.0 and earlier. Later ones are claimed in Temporal."""

from sqlalchemy import select

from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import claims


class Claims:
    def __init__(self, database: Database) -> None:
        self._database = database

    def home_of(self, command: str) -> str | None:
        with self._database.reading() as connection:
            home: str | None = connection.scalar(select(claims.c.home).filter_by(command=command))
            return home
