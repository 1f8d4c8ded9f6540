"""Reviews, and the settings that owners have changed."""

from collections.abc import Iterable
from datetime import UTC, datetime

from pydantic import JsonValue
from sqlalchemy import select

from twiceshy_core.model import InputError, Model
from twiceshy_core.review.findings import Review
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.review_tables import adjustments, reviews


class Adjustment(Model):
    """A setting that overrides the config."""

    name: str
    value: JsonValue
    by: str
    at: datetime


class ReviewLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, review: Review) -> None:
        with self._database.writing() as connection:
            started = review.started_at.astimezone(UTC)
            put(connection, reviews, review, id=review.id, status=review.status, started_at=started)

    def get(self, id: str) -> Review:
        with self._database.reading() as connection:
            if data := connection.scalar(select(reviews.c.data).filter_by(id=id.strip().lower())):
                return Review.model_validate(data)
        raise InputError(f"no review has the id {id[:80]!r}; see `twiceshy reviews list`")

    def latest(self, limit: int, status: str | None = None) -> list[Review]:
        query = select(reviews.c.data).order_by(reviews.c.started_at.desc()).limit(limit)
        query = query.filter_by(status=status) if status else query
        with self._database.reading() as connection:
            return list(map(Review.model_validate, connection.scalars(query)))

    def adjustments(self) -> dict[str, Adjustment]:
        with self._database.reading() as connection:
            return {row.name: Adjustment.model_validate(row.data) for row in connection.execute(select(adjustments))}

    def adjust(self, changed: Iterable[Adjustment], dropped: Iterable[str]) -> None:
        with self._database.writing() as connection:
            connection.execute(adjustments.delete().where(adjustments.c.name.in_(list(dropped))))
            for each in changed:
                put(connection, adjustments, each, name=each.name)
