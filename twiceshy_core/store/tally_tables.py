"""The schema of the report. All of it is worked out from the other tables."""

from time import time_ns
from typing import Any

from sqlalchemy import JSON, Column, Connection, Date, Double, Integer, String, Table

from twiceshy_core.store.tables import metadata, runs

EVER = "ever"
"""A period that holds all time."""
POOLED = ("", "")
"""A playbook and an environment that hold all the others' runs."""

tallies = Table(
    "tallies",
    metadata,
    Column("arrival", Integer, primary_key=True, autoincrement=False),
    Column("day", Date, nullable=False),
    Column("playbook", String, nullable=False),
    Column("environment", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("data", JSON, nullable=False),
)


def _sums(name: str, keys: list[Column[Any]], sums: str) -> Table:
    """A row for each period, by its first day. Doubles, because a sum of squares outgrows an integer."""
    return Table(
        name,
        metadata,
        Column("period", String, primary_key=True),
        Column("day", Date, primary_key=True),
        Column("playbook", String, primary_key=True),
        Column("environment", String, primary_key=True),
        *keys,
        *(Column(each, Double, nullable=False) for each in sums.split()),
        sqlite_with_rowid=False,
    )


run_sums = _sums(
    "run_sums",
    [Column("kind", String, primary_key=True), Column("solved_at", Integer, primary_key=True)],
    "runs takeovers passes incidents waits waited waited_squares waiting waiting_since "
    "calls unpriced tokens tokens_squares tokens_passed cost cost_squares cost_passed "
    "caught_by_precheck caught_in_rehearsal caught_for_real",
)
lesson_sums = _sums("lesson_sums", [Column("lesson", String, primary_key=True)], "applied passed came_back incidents")


def touch(connection: Connection, run_id: str | None) -> None:
    """Have a run tallied again, after a write that leaves its own row alone."""
    connection.execute(runs.update().filter_by(id=run_id).values(untallied=time_ns()))
