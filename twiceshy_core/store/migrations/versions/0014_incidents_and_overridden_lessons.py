"""Runs can be found by incident, and earlier trials stop counting for the lessons that were overridden in them."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import sqlalchemy as sa
from alembic import op

from twiceshy_core.learning.lessons import Lesson, in_force
from twiceshy_core.review.guides import Guide

revision = "0014"
down_revision = "0013"

_PAGE = 500


def _table(name: str, *columns: str) -> sa.TableClause:
    return sa.table(name, sa.column("data", sa.JSON), *map(sa.column, columns))


_runs = _table("runs", "id", "incident", "untallied")
_trials = _table("trials", "run_id", "number")
_lessons = _table("lessons", "run_id", "rule")


def upgrade() -> None:
    op.add_column("runs", sa.Column("incident", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("runs_by_incident", "runs", ["incident", "arrival"])
    op.add_column("lesson_sums", sa.Column("incidents", sa.Double, nullable=False, server_default="0"))
    connection = op.get_bind()
    _mark_incidents(connection)
    _set_apart_overridden(connection)
    with_numbers = sa.select(_lessons.c.run_id).where(_lessons.c.rule.contains("="))  # these may have grown
    connection.execute(_runs.update().where(_runs.c.id.in_(with_numbers)).values(untallied=1))


def _mark_incidents(connection: sa.Connection) -> None:
    likely = sa.select(_runs.c.id, _runs.c.data).where(sa.cast(_runs.c.data, sa.Text).contains('"incident": "'))
    for id, run in connection.execute(likely).all():
        if run.get("incident") is not None:
            connection.execute(_runs.update().filter_by(id=id).values(incident=True, untallied=1))


def _set_apart_overridden(connection: sa.Connection) -> None:
    """A trial listed all the lessons that applied to it, weakest first, which is enough to tell which of them won."""
    guides = map(Guide.model_validate, connection.scalars(sa.select(_table("guides").c.data)).all())
    lessons = map(Lesson.model_validate, connection.scalars(sa.select(_lessons.c.data)).all())
    known = {each.id: each for each in (*lessons, *(rule for it in guides for rule in it.as_lessons(""))) if each.rule}

    @cache
    def overridden(*ids: str) -> list[str]:
        applying = [known[id] for id in ids if id in known]
        followed = {each.id for each in in_force(applying)}
        return [each.id for each in applying if each.id not in followed]

    for run_id, number, trial in _each_trial(connection) if len(known) > 1 else ():
        if lost := overridden(*trial.get("lessons", ())):
            trial |= {"lessons": [id for id in trial["lessons"] if id not in lost], "overridden": lost}
            connection.execute(_trials.update().filter_by(run_id=run_id, number=number).values(data=trial))
            connection.execute(_runs.update().filter_by(id=run_id).values(untallied=1))


def _each_trial(connection: sa.Connection) -> Iterator[sa.Row[str, int, dict[str, Any]]]:
    key = (_trials.c.run_id, _trials.c.number)
    query = sa.select(*key, _trials.c.data).order_by(*key).limit(_PAGE)
    last: tuple[Any, ...] = ("", 0)
    while page := connection.execute(query.where(sa.tuple_(*key) > last)).all():
        yield from page
        last = page[-1][:2]
