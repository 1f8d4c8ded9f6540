"""People's locks on environments."""

from datetime import UTC, datetime

from sqlalchemy import select

from twiceshy_core.runs.locks import Lock
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import holds


class Locks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, hold: Lock) -> None:
        with self._database.writing() as connection:
            put(connection, holds, hold, playbook=hold.playbook, environment=hold.environment)

    def lift(self, hold: Lock) -> None:
        with self._database.writing() as connection:
            connection.execute(holds.delete().filter_by(playbook=hold.playbook, environment=hold.environment))

    def in_force(self) -> list[Lock]:
        with self._database.reading() as connection:
            found = map(Lock.model_validate, connection.scalars(select(holds.c.data)))
            return [hold for hold in found if hold.is_in_force(datetime.now(UTC))]

    def on(self, playbook: str, environment: str) -> Lock | None:
        return next((h for h in self.in_force() if (h.playbook, h.environment) == (playbook, environment)), None)
