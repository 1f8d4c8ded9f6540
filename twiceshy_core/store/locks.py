"""People's locks on environments."""

from datetime import UTC, datetime

from sqlalchemy import select

from twiceshy_core.runs.locks import Lock
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import locks


class Locks:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, lock: Lock) -> None:
        with self._database.writing() as connection:
            put(connection, locks, lock, playbook=lock.playbook, environment=lock.environment)

    def lift(self, lock: Lock) -> None:
        with self._database.writing() as connection:
            connection.execute(locks.delete().filter_by(playbook=lock.playbook, environment=lock.environment))

    def in_force(self) -> list[Lock]:
        with self._database.reading() as connection:
            found = map(Lock.model_validate, connection.scalars(select(locks.c.data)))
            return [lock for lock in found if lock.is_in_force(datetime.now(UTC))]

    def on(self, playbook: str, environment: str) -> Lock | None:
        return next((h for h in self.in_force() if (h.playbook, h.environment) == (playbook, environment)), None)
