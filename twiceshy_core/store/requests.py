"""Requests that asked for a change, and their answers. They are kept for a day, in case one is sent again."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from twiceshy_core.model import Model
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import requests

_KEPT = timedelta(days=1)


class Sending(Model):
    digest: str
    """Of what it asked for."""
    at: datetime
    status: int | None = None
    """None until it has been answered."""
    answer: str = ""


class Requests:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, key: str, digest: str) -> Sending | None:
        """The earlier sending with this key. If there is none, this one is put on record."""
        now = datetime.now(UTC)
        with self._database.writing() as connection:
            connection.execute(requests.delete().where(requests.c.at < now - _KEPT))
            if data := connection.scalar(select(requests.c.data).filter_by(key=key)):
                return Sending.model_validate(data)
            put(connection, requests, Sending(digest=digest, at=now), key=key, at=now)
            return None

    def answer(self, key: str, digest: str, status: int, answer: str) -> None:
        now = datetime.now(UTC)
        with self._database.writing() as connection:
            put(connection, requests, Sending(digest=digest, at=now, status=status, answer=answer), key=key, at=now)

    def forget(self, key: str) -> None:
        with self._database.writing() as connection:
            connection.execute(requests.delete().filter_by(key=key))
