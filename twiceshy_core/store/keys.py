"""Fingerprints of the payload keys that the last standing worker to start had."""

from collections.abc import Iterable

from sqlalchemy import select

from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import payload_keys


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def known(self) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(payload_keys.c.fingerprint)))

    def replace(self, fingerprints: Iterable[str]) -> None:
        with self._database.writing() as connection:
            connection.execute(payload_keys.delete())
            connection.execute(payload_keys.insert(), [{"fingerprint": each} for each in set(fingerprints)])
