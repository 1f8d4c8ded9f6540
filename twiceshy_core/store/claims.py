"""Which home started each mutating command. A supervisor's record can be read only in that home."""

from sqlalchemy import select

from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import claims


class Claims:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, command: str, home: str) -> str:
        """The home that asked first."""
        with self._database.writing() as connection:
            if first := connection.scalar(select(claims.c.home).filter_by(command=command)):
                return str(first)
            connection.execute(claims.insert(), {"command": command, "home": home})
            return home
