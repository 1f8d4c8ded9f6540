"""When each issue last stopped being a ticket, by its tracker's clock."""

from sqlalchemy import Connection, select

from twiceshy_core.intake.origin import Origin
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import withdrawals


class Withdrawals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, origin: Origin) -> None:
        with self._database.writing() as connection:
            if origin.as_of and not _covers(connection, origin):
                put(connection, withdrawals, origin, issue=origin.name)

    def covers(self, origin: Origin) -> bool:
        """Whether the issue has been withdrawn since it was like this, or within the same second."""
        with self._database.reading() as connection:
            return _covers(connection, origin)


def _covers(connection: Connection, origin: Origin) -> bool:
    found = connection.scalar(select(withdrawals.c.data).filter_by(issue=origin.name))
    return bool(found and origin.as_of) and not origin.follows(Origin.model_validate(found))
