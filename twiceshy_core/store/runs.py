"""Runs, with their trials and decisions."""

from datetime import UTC, datetime

from sqlalchemy import ColumnElement, String, bindparam, func, select

from twiceshy_core.calls import Usage
from twiceshy_core.model import InputError, unknown
from twiceshy_core.runs import OPEN, Decision, Report, Run, Trial
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.episodes import index_trial
from twiceshy_core.store.tables import decisions, model_calls, runs, trials
from twiceshy_core.store.tally_tables import touch
from twiceshy_core.ticket import Ticket

# Building a statement costs more than running it, so those that each run needs many times are built once.
_RUN = bindparam("run", type_=String)
_UPDATE = runs.update().where(runs.c.id == _RUN)
_DATA = select(runs.c.data).where(runs.c.id == _RUN)
_ANNOUNCED = select(runs.c.announced).where(runs.c.id == _RUN)
_TRIALS = select(trials.c.data).where(trials.c.run_id == _RUN).order_by(trials.c.number)
_DECISIONS = select(decisions.c.data).where(decisions.c.run_id == _RUN)
_USAGE = select(func.count(), func.sum(model_calls.c.tokens), func.sum(model_calls.c.cost)).where(
    model_calls.c.run_id == _RUN
)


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
            row = key | {"id": run.id, "attempt": attempt, "lock": lock, "status": run.status, "started": False}
            row["origin"] = run.origin and run.origin.key
            row |= {"created_at": datetime.now(UTC), "data": run.model_dump(mode="json")}
            connection.execute(runs.insert(), row)
            return run, False

    def mark_started(self, run_id: str) -> None:
        self._update(run_id, started=True)

    def mark_announced(self, run: Run) -> None:
        self._update(run.id, announced=run.milestone)

    def is_announced(self, run: Run) -> bool:
        with self._database.reading() as connection:
            return bool(connection.scalar(_ANNOUNCED, {"run": run.id}) == run.milestone)

    def save(self, run: Run) -> None:
        self._update(run.id, status=run.status, started=True, data=run.model_dump(mode="json"))

    def save_trial(self, run_id: str, trial: Trial) -> None:
        with self._database.writing() as connection:
            put(connection, trials, trial, run_id=run_id, number=trial.number)
            index_trial(connection, run_id, trial)

    def save_decision(self, run_id: str, decision: Decision) -> None:
        with self._database.writing() as connection:
            put(connection, decisions, decision, run_id=run_id, id=decision.id)
            touch(connection, run_id)

    def report(self, run_id: str) -> Report:
        which = {"run": run_id}
        with self._database.reading() as connection:
            run = connection.execute(_DATA, which).scalar_one()
            tried, decided = connection.scalars(_TRIALS, which).all(), connection.scalars(_DECISIONS, which).all()
            calls, tokens, cost = connection.execute(_USAGE, which).one()
        usage = Usage(calls=calls, tokens=tokens or 0, cost=cost)
        in_order = sorted(map(Decision.model_validate, decided), key=lambda decision: decision.at)
        return Report.model_validate({"run": run, "trials": tried, "decisions": in_order, "usage": usage})

    def find(self, name: str) -> Run:
        """By workflow id, or by ticket id: the run that has the environment, else an open one, else the latest."""
        found = self.named(name)
        active = [run for run in found if run.status in ("running", "needs_human")]
        if len(active) > 1:
            raise InputError(f"{name} has several open runs; name one of {', '.join(run.id for run in active)}")
        return (active or [run for run in found if run.status in OPEN] or found)[-1]

    def of(self, ticket: Ticket) -> Run | None:
        return next(reversed(self._select(*(runs.c[name] == value for name, value in _key(ticket).items()))), None)

    def named(self, name: str) -> list[Run]:
        """The run with this workflow id, or all of this ticket's. Oldest first."""
        if found := self._select(runs.c.id == name) or self._select(runs.c.ticket == name.strip().casefold()):
            return found
        raise InputError(unknown("ticket", name, [run.ticket.id for run in self.latest(10)]))

    def latest(self, limit: int) -> list[Run]:
        """Newest first. Open runs come before the rest, so that the limit hides none of them behind history."""
        with self._database.reading() as connection:
            newest = select(runs.c.data).order_by(runs.c.arrival.desc()).limit(limit)
            groups = (
                runs.c.status == "needs_human",
                runs.c.status.in_(("queued", "running")),
                ~runs.c.status.in_(OPEN),
            )
            rows = [data for group in groups for data in connection.scalars(newest.where(group))]
        return [Run.model_validate(data) for data in rows[:limit]]

    def open(self, lock: str | None = None) -> list[Run]:
        """Runs whose workflows have started and not ended, in order of arrival."""
        return self._select(runs.c.status.in_(OPEN), runs.c.started, *([runs.c.lock == lock] if lock else []))

    def ended(self, playbook: str, environment: str, limit: int) -> list[Run]:
        """Newest first."""
        query = (
            select(runs.c.data).filter_by(playbook=playbook, environment=environment).where(~runs.c.status.in_(OPEN))
        )
        with self._database.reading() as connection:
            rows = connection.scalars(query.order_by(runs.c.arrival.desc()).limit(limit))
            return [Run.model_validate(data) for data in rows]

    def last_tried(self, playbook: str, environment: str, revision: str) -> Report | None:
        """The newest run of this revision that made a trial."""
        query = select(runs.c.id).filter_by(playbook=playbook, environment=environment, revision=revision).join(trials)
        with self._database.reading() as connection:
            run_id = connection.scalar(query.order_by(runs.c.arrival.desc()).limit(1))
        return self.report(run_id) if run_id else None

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


def _key(ticket: Ticket) -> dict[str, str]:
    return ticket.model_dump(include={"playbook", "environment", "revision"}) | {"ticket": ticket.id.casefold()}
