"""What could not be handed to Temporal, in order of arrival."""

from typing import Generic, Literal, TypeVar

from sqlalchemy import select

from twiceshy_core.model import Model
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import outbox

T = TypeVar("T", bound=Model)


class Outbox(Generic[T]):
    def __init__(self, database: Database, kind: Literal["run", "delivery"], model: type[T]) -> None:
        self._database = database
        self._kind = kind
        self._model = model

    def add(self, key: str, item: T) -> None:
        """Unless it already holds something under this key."""
        row = {"kind": self._kind, "key": key}
        with self._database.writing() as connection:
            if not connection.scalar(select(outbox.c.key).filter_by(**row)):
                connection.execute(outbox.insert(), row | {"data": item.model_dump(mode="json")})

    def remove(self, key: str) -> None:
        with self._database.writing() as connection:
            connection.execute(outbox.delete().filter_by(kind=self._kind, key=key))

    def all(self) -> dict[str, T]:
        query = select(outbox.c.key, outbox.c.data).filter_by(kind=self._kind).order_by(outbox.c.number)
        with self._database.reading() as connection:
            return {key: self._model.model_validate(data) for key, data in connection.execute(query)}
