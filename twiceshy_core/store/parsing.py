"""Reads many rows' `data` quickly: as text, which pydantic parses itself."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from sqlalchemy import ColumnElement, Connection, Table, Text, cast, select

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


def parser(model: type[M]) -> Callable[[str], M]:
    def parse(text: str) -> M:
        try:
            return model.model_validate_json(text)
        except ValidationError:  # pydantic's JSON has no lone surrogates, which a note typed in Latin-1 leaves
            return model.model_validate(json.loads(text))

    return parse


def by_run(
    connection: Connection, table: Table, ids: list[str], read: Callable[[str], T], *conditions: ColumnElement[bool]
) -> defaultdict[str, list[T]]:
    found = defaultdict(list)
    query = select(table.c.run_id, cast(table.c.data, Text)).where(table.c.run_id.in_(ids), *conditions)
    for run_id, text in connection.execute(query):
        found[run_id].append(read(text))
    return found
