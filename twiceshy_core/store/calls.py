"""Model calls. Transcripts live here and not in Temporal, whose history would grow with the square of the turns."""

from sqlalchemy import select

from twiceshy_core.brains.calls import ModelCall
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import model_calls
from twiceshy_core.store.tally_tables import touch


class Calls:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, call: ModelCall) -> None:
        columns = call.model_dump(include={"conversation", "turn", "run_id", "cost"})
        with self._database.writing() as connection:
            put(connection, model_calls, call, tokens=call.tokens.total, **columns)
            touch(connection, call.run_id)

    def of(self, conversation: str) -> list[ModelCall]:
        query = select(model_calls.c.data).filter_by(conversation=conversation).order_by(model_calls.c.turn)
        with self._database.reading() as connection:
            return [ModelCall.model_validate(data) for data in connection.scalars(query)]
