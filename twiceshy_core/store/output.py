"""The output of runs' commands, in the order in which it arrived."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import accumulate

from sqlalchemy import Connection, func, select

from twiceshy_core.runs.output import Output, Piece
from twiceshy_core.runs.records import OPEN
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import output_pieces as pieces
from twiceshy_core.store.tables import outputs, runs
from twiceshy_core.text.streaming import KEPT

_KEPT_OF_RUN = 1_000_000  # bytes from each end
_PAGE = 200
_MISSING = {
    "earlier": "This run began before twiceshy kept output, so what it printed until the upgrade is not here.",
    "pruned": "This run's output has been pruned, because it was older than the config's `keep_output_days`.",
}
_OPEN_RUNS = select(runs.c.id).where(runs.c.status.in_(OPEN))


class Outputs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, arrived: Sequence[Piece]) -> None:
        """It can be repeated. A piece that belongs to no stored run is dropped."""
        with self._database.writing() as connection:
            for run_id in connection.scalars(select(runs.c.id).where(runs.c.id.in_({p.run_id for p in arrived}))).all():
                own = [piece for piece in arrived if piece.run_id == run_id]
                _insert(connection, own)
                _trim(connection, run_id, own)
                now = {"active_at": datetime.now(UTC)}
                if not connection.execute(outputs.update().filter_by(run_id=run_id), now).rowcount:
                    connection.execute(outputs.insert(), now | {"run_id": run_id})

    def after(self, run_id: str, cursor: int) -> Output:
        query = select(pieces.c.number, pieces.c.data).filter_by(run_id=run_id).where(pieces.c.number > cursor)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(pieces.c.number).limit(_PAGE)).all()
            return Output(
                pieces=tuple(Piece.model_validate(row.data) for row in rows),
                cursor=rows[-1].number if rows else cursor,
                more=len(rows) == _PAGE,
                missing=_missing(connection, run_id),
            )

    def latest(self, run_id: str, size: int) -> Output:
        """The last pieces, as far as it takes to reach `size` bytes."""
        newest = select(pieces.c.number, pieces.c.size).filter_by(run_id=run_id).order_by(pieces.c.number.desc())
        with self._database.reading() as connection:
            rows = connection.execute(newest.limit(_PAGE)).all()
        fitting = sum(before < size for before in accumulate((row.size for row in rows[:-1]), initial=0))
        found = self.after(run_id, rows[fitting - 1].number - 1 if rows else 0)
        return found.but(more=fitting < len(rows) or len(rows) == _PAGE)

    def prune(self, before: datetime) -> None:
        """A few runs at a time, since other writers wait meanwhile. An open run's output does not age."""
        now = {"active_at": datetime.now(UTC)}
        with self._database.writing() as connection:
            connection.execute(outputs.update().where(outputs.c.run_id.in_(_OPEN_RUNS)), now)
        old = (
            select(outputs.c.run_id).where(outputs.c.active_at < before, outputs.c.run_id.not_in(_OPEN_RUNS)).limit(20)
        )
        while True:
            with self._database.writing() as connection:
                if not (ids := connection.scalars(old).all()):
                    return
                connection.execute(pieces.delete().where(pieces.c.run_id.in_(ids)))
                gone = {"active_at": None, "missing": "pruned"}
                connection.execute(outputs.update().where(outputs.c.run_id.in_(ids)), gone)

    def open_runs(self) -> dict[str, datetime]:
        """When each was filed."""
        with self._database.reading() as connection:
            rows = connection.execute(_OPEN_RUNS.add_columns(runs.c.created_at))
            return {id: at.replace(tzinfo=at.tzinfo or UTC) for id, at in rows}


def _missing(connection: Connection, run_id: str) -> str:
    return _MISSING.get(connection.scalar(select(outputs.c.missing).filter_by(run_id=run_id)) or "", "")


def _insert(connection: Connection, arrived: Sequence[Piece]) -> None:
    """Two workers of one home may both send a piece, and a worker that was killed may have sent it already."""
    commands = {piece.command for piece in arrived}
    newest = select(pieces.c.command, func.max(pieces.c.position)).where(pieces.c.command.in_(commands))
    stored = dict(connection.execute(newest.group_by(pieces.c.command)).all())
    rows = [
        {"run_id": piece.run_id, "command": piece.command, "position": piece.index, "start": piece.offset}
        | {"size": len(piece.text.encode()), "data": piece.model_dump(mode="json")}
        for piece in arrived
        if piece.index > stored.get(piece.command, -1)
    ]
    if rows:
        connection.execute(pieces.insert(), rows)


def _trim(connection: Connection, run_id: str, arrived: Sequence[Piece]) -> None:
    """The middle goes, of a command and then of the run. Pieces without text stay, so every command is still listed."""
    for command, end in {piece.command: piece.offset for piece in arrived if piece.offset > 2 * KEPT}.items():
        middle = pieces.c.start >= KEPT, pieces.c.start + pieces.c.size < end - KEPT, pieces.c.size > 0
        connection.execute(pieces.delete().filter_by(command=command).where(*middle))
    if any(piece.ending for piece in arrived):
        _trim_run(connection, run_id)


def _trim_run(connection: Connection, run_id: str) -> None:
    own = pieces.c.run_id == run_id, pieces.c.size > 0
    rows = connection.execute(select(pieces.c.number, pieces.c.size).where(*own).order_by(pieces.c.number)).all()
    total = sum(row.size for row in rows)
    ends = zip(rows, accumulate(row.size for row in rows), strict=True)
    if middle := [row.number for row, end in ends if end - row.size >= _KEPT_OF_RUN and end <= total - _KEPT_OF_RUN]:
        connection.execute(pieces.delete().where(*own, pieces.c.number.between(middle[0], middle[-1])))
