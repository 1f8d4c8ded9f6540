"""Runs, with their trials and decisions."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, ScalarSelect, String, bindparam, case, func, select

from twiceshy_core.brains.calls import Usage
from twiceshy_core.model import Ambiguous, InputError, unknown
from twiceshy_core.runs.progress import up_to_date
from twiceshy_core.runs.records import OPEN, Decision, Report, Run, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.runs.watches import Watched
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.episodes import index_trial
from twiceshy_core.store.tables import decisions, model_calls, rehearsals, runs, trials
from twiceshy_core.store.tally_tables import touch

# Building a statement costs more than running it, so those that each run needs many times are built once.
_RUN = bindparam("run", type_=String)
_UPDATE = runs.update().where(runs.c.id == _RUN)
# A run that has ended is saved again if it becomes an incident, and must keep its place among the others.
_SAVE = _UPDATE.values(
    read_at=case((runs.c.status.in_(OPEN), bindparam("at", type_=runs.c.read_at.type)), else_=runs.c.read_at)
)
_DATA = select(runs.c.data).where(runs.c.id == _RUN)
_ANNOUNCED = select(runs.c.announced).where(runs.c.id == _RUN)
_TRIALS = select(trials.c.data).where(trials.c.run_id == _RUN).order_by(trials.c.number)
_REHEARSALS = select(rehearsals.c.data).where(rehearsals.c.run_id == _RUN).order_by(rehearsals.c.number)
_DECISIONS = select(decisions.c.data).where(decisions.c.run_id == _RUN)
_USAGE = select(func.count(), func.sum(model_calls.c.tokens), func.sum(model_calls.c.cost)).where(
    model_calls.c.run_id == _RUN
)


class LeaseInUse(NamedTuple):
    playbook: str
    environment: str
    lock: str
    run_id: str


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def admit(self, ticket: Ticket, lock: str, *, again: bool = False, **known: object) -> tuple[Run, bool]:
        """The ticket's one run, and whether its workflow has been started. `again` adds a run once that has ended."""
        key = _key(ticket)
        with self._database.writing() as connection:
            last = connection.execute(select(runs).filter_by(**key).order_by(runs.c.attempt.desc())).first()
            if last and (not again or last.status in OPEN):
                return Run.model_validate(last.data), last.started
            attempt = last.attempt + 1 if last else 1
            name = ticket.id if attempt == 1 else f"{ticket.id}~{attempt}"
            run = Run(id=f"{ticket.playbook}/{ticket.environment}/{name}@{ticket.revision}", ticket=ticket, lock=lock)
            run = run.but(**known)
            _insert(connection, run, attempt, started=False)
            return run, False

    def mark_started(self, run_id: str) -> None:
        self._update(run_id, started=True)

    def mark_announced(self, run: Run) -> None:
        self._update(run.id, announced=run.milestone)

    def is_announced(self, run: Run) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(_ANNOUNCED, {"run": run.id}) == run.milestone)

    def save(self, run: Run) -> None:
        with self._database.writing() as connection:
            _save(connection, run)

    def mark_incident(self, run_id: str, said: str) -> None:
        """It is added to what people have said already."""
        with self._database.writing() as connection:
            run = Run.model_validate(connection.scalar(_DATA, {"run": run_id}))
            if f"\n{said}\n" not in f"\n{run.incident}\n":
                _save(connection, run.but(incident=f"{run.incident}\n{said}" if run.incident else said))

    def save_unstarted(self, run: Run) -> None:
        """Unless its workflow has been started meanwhile."""
        with self._database.writing() as connection:
            connection.execute(_UPDATE.where(~runs.c.started), {"run": run.id, "data": run.model_dump(mode="json")})

    def keep(self, run: Run) -> None:
        """Give it a row if it has none, as in a store that was restored from an older backup."""
        if not self.get(run.id):
            self.save(run)

    def restore(self, report: Report, seen: Run | None) -> None:
        """Add what a workflow knows and the store lacks. A run that has changed since `seen` is newer, and stays."""
        run = report.run.but(incident=seen and seen.incident)
        which = {"run": report.run.id}
        with self._database.writing() as connection:
            data = connection.scalar(_DATA, which)
            is_as_seen = (data and Run.model_validate(data)) == seen
            if is_as_seen and run != seen:
                _save(connection, run)
                connection.execute(_UPDATE, which | {"announced": run.milestone})
            rows = [row for query in (_TRIALS, _REHEARSALS) for row in connection.scalars(query, which).all()]
            settled = {trial.name for trial in map(Trial.model_validate, rows) if trial.ended_at or not is_as_seen}
            for trial in report.attempts:
                if trial.name not in settled:
                    _save_trial(connection, run.id, trial)
            for decision in report.decisions:
                put(connection, decisions, decision, run_id=run.id, id=decision.id)
            touch(connection, run.id)

    def save_trial(self, run_id: str, trial: Trial) -> None:
        with self._database.writing() as connection:
            _save_trial(connection, run_id, trial)

    def save_watch(self, run_id: str, number: int, watched: Watched) -> None:
        """Its progress. A write that comes late changes nothing."""
        with self._database.writing() as connection:
            stored = connection.scalar(select(trials.c.data).filter_by(run_id=run_id, number=number))
            trial = Trial.model_validate(stored) if stored else None
            if trial and trial.result == "running" and trial.watches:
                *earlier, last = trial.watches
                if last.is_first_wave == watched.is_first_wave and last.watched_for <= watched.watched_for:
                    _save_trial(connection, run_id, trial.but(watches=(*earlier, watched)))

    def save_decision(self, run_id: str, decision: Decision) -> None:
        with self._database.writing() as connection:
            put(connection, decisions, decision, run_id=run_id, id=decision.id)
            touch(connection, run_id)

    def report(self, run_id: str) -> Report:
        which = {"run": run_id}
        with self._database.reading() as connection:
            run = connection.execute(_DATA, which).scalar_one()
            tried = connection.scalars(_TRIALS, which).all()
            rehearsed = connection.scalars(_REHEARSALS, which).all()
            decided = connection.scalars(_DECISIONS, which).all()
            calls, tokens, cost = connection.execute(_USAGE, which).one()
        usage = Usage(calls=calls, tokens=tokens or 0, cost=cost)
        in_order = sorted(map(Decision.model_validate, decided), key=lambda decision: decision.at)
        parts = {"run": run, "trials": tried, "rehearsals": rehearsed, "decisions": in_order, "usage": usage}
        return up_to_date(Report.model_validate(parts))

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._select(runs.c.id == run_id)), None)

    def unstarted(self, run_id: str) -> Run | None:
        return next(iter(self._select(runs.c.id == run_id, ~runs.c.started)), None)

    def find(self, name: str) -> Run:
        """By workflow id, or by ticket id: the run that has the environment, else an open one, else the latest."""
        found = self.named(name)
        active = [run for run in found if run.status in ("running", "needs_human")]
        if len(active) > 1:
            raise Ambiguous(f"{name} has several open runs; name one of {', '.join(run.id for run in active)}")
        return (active or [run for run in found if run.status in OPEN] or found)[-1]

    def of(self, ticket: Ticket) -> Run | None:
        return next(reversed(self.attempts(ticket)), None)

    def attempts(self, ticket: Ticket) -> list[Run]:
        """Its first run, and each that was asked for again."""
        return self._select(*(runs.c[name] == value for name, value in _key(ticket).items()))

    def is_filed_since(self, ticket: Ticket, at: datetime) -> bool:
        return bool(self._select(runs.c.created_at >= at, *(runs.c[name] == v for name, v in _key(ticket).items())))

    def named(self, name: str) -> list[Run]:
        """The run with this workflow id, or all of this ticket's. Oldest first."""
        if found := self._select(runs.c.id == name) or self._select(runs.c.ticket == name.strip().casefold()):
            return found
        raise InputError(unknown("ticket", name, [run.ticket.id for run in self.latest(10)]))

    def latest(self, limit: int, offset: int = 0) -> list[Run]:
        """Newest first. Open runs come before the rest, so that the limit hides none of them behind history."""
        with self._database.reading() as connection:
            newest = select(runs.c.data).order_by(runs.c.arrival.desc()).limit(limit)
            groups = (
                runs.c.status == "needs_human",
                runs.c.status.in_(("queued", "running")),
                ~runs.c.status.in_(OPEN),
            )
            rows: list[object] = []
            for group in groups:
                rows += connection.scalars(newest.where(group).offset(offset))
                if offset:
                    size = connection.execute(select(func.count()).select_from(runs).where(group)).scalar_one()
                    offset = max(offset - size, 0)
        return [Run.model_validate(data) for data in rows[:limit]]

    def open(self, lock: str | None = None) -> list[Run]:
        """Runs whose workflows have started and not ended, in order of arrival."""
        return self._select(runs.c.status.in_(OPEN), runs.c.started, *([runs.c.lock == lock] if lock else []))

    def open_ids(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(runs.c.id).where(runs.c.status.in_(OPEN), runs.c.started)))

    def ahead_of(self, run: Run) -> list[Run]:
        """The open runs that came to its lease before it."""
        return self._select(runs.c.status.in_(OPEN), runs.c.lock == run.lock, runs.c.arrival < _arrival(run))

    def leases_in_use(self) -> list[LeaseInUse]:
        """Each with one of the runs that have it or wait for it."""
        keys = (runs.c.playbook, runs.c.environment, runs.c.lock)
        query = select(*keys, func.min(runs.c.id)).where(runs.c.status.in_(OPEN)).group_by(*keys)
        with self._database.reading() as connection:
            return [LeaseInUse(*row) for row in connection.execute(query)]

    def replacement(self, run: Run) -> Run | None:
        """The latest run to have deployed to its environment since, unless that put the same revision there."""
        own = select(func.coalesce(runs.c.read_at, runs.c.created_at)).filter_by(id=run.id).correlate(None)
        later = select(runs.c.data).filter_by(playbook=run.ticket.playbook, environment=run.ticket.environment)
        later = later.filter_by(has_deployed=True).where(runs.c.read_at > own.scalar_subquery())
        with self._database.reading() as connection:
            data = connection.scalar(later.order_by(runs.c.read_at.desc()).limit(1))
        latest = Run.model_validate(data) if data else None
        return latest if latest and latest.ticket.revision != run.ticket.revision else None

    def ended(self, playbook: str, environment: str, limit: int) -> list[Run]:
        """Newest first."""
        query = (
            select(runs.c.data).filter_by(playbook=playbook, environment=environment).where(~runs.c.status.in_(OPEN))
        )
        with self._database.reading() as connection:
            rows = connection.scalars(query.order_by(runs.c.arrival.desc()).limit(limit))
            return [Run.model_validate(data) for data in rows]

    def last_tried(self, playbook: str, environment: str, revision: str) -> Report | None:
        """The newest run of this revision that made a trial. A rollback does not count, since it runs no whole plan."""
        query = (
            select(runs.c.data).filter_by(playbook=playbook, environment=environment, revision=revision).join(trials)
        )
        with self._database.reading() as connection:
            tried = map(Run.model_validate, connection.scalars(query.order_by(runs.c.arrival.desc())).all())
        return next((self.report(run.id) for run in tried if not run.is_rollback), None)

    def incidents(self, ticket: Ticket) -> tuple[str, ...]:
        """What people reported of the ticket's revision, in any of the playbook's environments."""
        found = self._select(runs.c.playbook == ticket.playbook, runs.c.revision == ticket.revision)
        marked = [run for run in found if run.incident is not None]
        return tuple(f"{run.ticket.id} in {run.ticket.environment}: {run.incident or 'broken'}" for run in marked)

    def first_trials(self, playbook: str, limit: int = 100) -> list[Trial]:
        """Of the playbook's latest runs, newest first."""
        query = select(trials.c.data).join(runs).where(runs.c.playbook == playbook, trials.c.number == 1)
        with self._database.reading() as connection:
            rows = connection.scalars(query.order_by(runs.c.arrival.desc()).limit(limit))
            return [Trial.model_validate(data) for data in rows]

    def _select(self, *conditions: ColumnElement[bool]) -> list[Run]:
        with self._database.reading() as connection:
            rows = connection.scalars(select(runs.c.data).where(*conditions).order_by(runs.c.arrival))
            return [Run.model_validate(data) for data in rows]

    def _update(self, run_id: str, **values: object) -> None:
        with self._database.writing() as connection:
            connection.execute(_UPDATE, {"run": run_id, **values})


def _save(connection: Connection, run: Run) -> None:
    values = {"run": run.id, "status": run.status, "started": True, "data": run.model_dump(mode="json")}
    values |= {"incident": run.incident is not None}
    if not connection.execute(_SAVE, values | {"has_deployed": run.has_deployed, "at": _read_at(run)}).rowcount:
        taken = connection.scalars(select(runs.c.attempt).filter_by(**_key(run.ticket))).all()
        attempt = int(run.id.partition("@")[0].partition("~")[2] or 1)
        _insert(connection, run, max(taken) + 1 if attempt in taken else attempt, started=True)


def _save_trial(connection: Connection, run_id: str, trial: Trial) -> None:
    put(connection, rehearsals if trial.rehearsed else trials, trial, run_id=run_id, number=trial.number)
    index_trial(connection, run_id, trial)


def _insert(connection: Connection, run: Run, attempt: int, *, started: bool) -> None:
    row = {"id": run.id, "attempt": attempt, "lock": run.lock, "status": run.status, "started": started}
    row |= {"origin": run.origin and run.origin.key, "created_at": datetime.now(UTC)}
    row |= {"has_deployed": run.has_deployed, "read_at": _read_at(run), "incident": run.incident is not None}
    connection.execute(runs.insert(), _key(run.ticket) | row | {"data": run.model_dump(mode="json")})


def _read_at(run: Run) -> datetime | None:
    return (run.live_at or datetime.now(UTC)) if run.live or run.has_deployed else None


def _arrival(run: Run) -> ScalarSelect[int]:
    return select(runs.c.arrival).filter_by(id=run.id).correlate(None).scalar_subquery()


def _key(ticket: Ticket) -> dict[str, str]:
    return ticket.model_dump(include={"playbook", "environment", "revision"}) | {"ticket": ticket.id.casefold()}
