"""Each set of playbook and environment names under which a ticket was submitted or a lock was set."""

import json
from hashlib import sha256

from sqlalchemy import select

from twiceshy_core.runs.renames import Names
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import config_names


class KnownNames:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, names: Names) -> None:
        digest = sha256(json.dumps(names, sort_keys=True).encode()).hexdigest()
        known = select(config_names.c.digest).filter_by(digest=digest)
        with self._database.writing() as connection:
            if not connection.scalar(known):
                connection.execute(config_names.insert(), {"digest": digest, "data": names})

    def all(self) -> list[Names]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(config_names.c.data)))
