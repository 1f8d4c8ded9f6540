"""Reads the report. It adds up whole weeks or months, so its time does not grow with the number of runs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Subquery, Table, func, literal, select, union_all

from twiceshy_core.config.settings import Config
from twiceshy_core.learning.effects import Effect
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.measures import comparing
from twiceshy_core.measures.figures import Comparison, LessonFigures, Scorecard, Sums, figures, lesson_figures
from twiceshy_core.measures.scope import Period, Scope, ScopeNames, fitting, following, start_of
from twiceshy_core.measures.tally import Tally
from twiceshy_core.store import guides
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import lessons
from twiceshy_core.store.tally_tables import EVER, POOLED, lesson_sums, run_sums, tallies

_SUMS = [column.name for column in run_sums.c if not column.primary_key]
_UNUSED = (0, 0, 0, 0)


class Scorecards:
    def __init__(self, database: Database) -> None:
        self._database = database

    def places(self, config: Config) -> ScopeNames:
        """The config's playbooks and environments, and any that it has dropped since they had a run."""
        query = select(run_sums.c.playbook, run_sums.c.environment).filter_by(period=EVER).distinct()
        configured = {(name, each) for name, playbook in config.playbooks.items() for each in playbook.environments}
        with self._database.reading() as connection:
            pairs = configured | set(connection.execute(query))
        return ScopeNames(
            playbooks=sorted({name for name, _ in pairs}), environments=sorted({name for _, name in pairs})
        )

    def read(
        self,
        scope: Scope,
        now: datetime,
        period: Period | None = None,
        most: int | None = None,
        effects: Callable[[Sequence[Lesson]], Sequence[Effect]] = lambda _: (),
    ) -> Scorecard:
        """With `most`, for the page, it has only so many lessons, none that never applied, and no period's curves."""
        with self._database.reading() as connection:
            period = period or fitting(_first_day(connection, scope) or now.date(), now.date())
            playbooks = _grouped(connection, _cells(run_sums, scope), "playbook")
            periods = _grouped(connection, _cells(run_sums, scope, period), "day")
            split = {} if most else _by_day_and_playbook(connection, scope, period)
            followed = _lessons(connection, scope, most)
            comparison = _comparison(connection, scope, now)
        states = {(each.lesson.playbook, each.lesson.id): each.state for each in effects([it for it, _ in followed])}
        records = [lesson_figures(it, sums, states.get((it.playbook, it.id), "none")) for it, sums in followed]
        return Scorecard(
            scope=scope,
            total=figures([row for sums in playbooks.values() for row in sums], now, playbooks.values()),
            playbooks={name: figures(sums, now, [sums]) for name, sums in playbooks.items()},
            period=period,
            periods={day: figures(sums, now, split.get(day)) for day, sums in periods.items()},
            lessons=tuple(sorted(records, key=lambda each: not each.applied or each.effect != "in_force")),
            comparison=comparison,
        )

    def of_lessons(self, playbook: str, wanted: Sequence[Lesson]) -> list[LessonFigures]:
        """Over all time."""
        used = _used(Scope(playbook=playbook))
        with self._database.reading() as connection:
            rows = connection.execute(select(used).where(used.c.lesson.in_([lesson.id for lesson in wanted])))
            counts = {id: sums for _, id, *sums in rows}
        return [lesson_figures(lesson, counts.get(lesson.id, _UNUSED)) for lesson in wanted]

    def latest(self, scope: Scope, limit: int) -> list[Tally]:
        """Of tickets' first runs. Oldest first."""
        query = select(tallies.c.data).filter_by(kind="ticket", **scope.place)
        query = query.where(tallies.c.day >= (scope.since or date.min)).order_by(tallies.c.arrival.desc()).limit(limit)
        with self._database.reading() as connection:
            return [Tally.model_validate(data) for data in connection.scalars(query)][::-1]


def _cells(table: Table, scope: Scope, by: Period | None = None, *, pools: bool = True) -> Subquery:
    """The fewest rows that cover the scope. Of a period that it cuts, they are the days left, dated as that period."""
    is_pooled = table.c.playbook == POOLED[0]
    period = by or "month"
    here = select(table).filter_by(**scope.place).where(is_pooled if pools and by and not scope.place else ~is_pooled)
    if not scope.since:
        return here.filter_by(period=by or EVER).subquery()
    whole = following(period, scope.since)
    rest = [column for column in table.c if column.name != "day"]
    days = here.filter_by(period="day").where(table.c.day >= scope.since, table.c.day < whole)
    first = literal(start_of(period, scope.since)).label("day")
    later = here.filter_by(period=period).where(table.c.day >= whole)
    return union_all(later.with_only_columns(table.c.day, *rest), days.with_only_columns(first, *rest)).subquery()


def _grouped(connection: Connection, cells: Subquery, by: str) -> dict[Any, Sums]:
    keys = (cells.c[by], cells.c.kind, cells.c.solved_at)
    query = select(*keys, *(func.sum(cells.c[name]) for name in _SUMS)).where(cells.c.runs > 0).group_by(*keys)
    found = defaultdict(list)
    for key, *row in connection.execute(query):
        found[key].append(dict(zip(("kind", "solved_at", *_SUMS), row, strict=True)))
    return dict(sorted(found.items()))


def _by_day_and_playbook(connection: Connection, scope: Scope, period: Period) -> dict[date, list[Sums]]:
    """Only what the curves need."""
    cells = _cells(run_sums, scope, period, pools=False).c
    keys = (cells.day, cells.playbook, cells.kind, cells.solved_at)
    query = select(*keys, func.sum(cells.runs).label("runs")).where(cells.runs > 0).group_by(*keys).order_by(*keys)
    found: dict[date, list[Sums]] = defaultdict(list)
    for (day, _), rows in groupby(connection.execute(query), lambda row: row[:2]):
        found[day].append([row._asdict() for row in rows])
    return found


def _comparison(connection: Connection, scope: Scope, now: datetime) -> Comparison | None:
    first = _first_day(connection, scope.but(since=None))
    since = scope.since or comparing.usual_start(first or now.date(), now.date())
    if not first or first >= since:
        return None
    days = (now.date() - since).days + 1
    start = since - timedelta(days=min(days, (since - first).days))
    recent, both = (_grouped(connection, _cells(run_sums, scope.but(since=day)), "playbook") for day in (since, start))
    # What both periods hold less what the later one holds, since that can be read by whole months.
    taken = {name: [row | {each: -row[each] for each in _SUMS} for row in map(dict, recent[name])] for name in recent}
    before: dict[str, Sums] = {name: [*sums, *taken.get(name, ())] for name, sums in both.items()}
    return comparing.compare(since, days, recent, before, now)


def _first_day(connection: Connection, scope: Scope) -> date | None:
    days = select(run_sums.c.day).filter_by(period="day", **scope.place).order_by(run_sums.c.day).limit(1)
    day: date | None = connection.scalar(days.where(run_sums.c.day >= (scope.since or date.min)))
    return day


def _used(scope: Scope) -> Subquery:
    cells = _cells(lesson_sums, scope).c
    sums = (func.sum(cells[name]).label(name) for name in ("applied", "passed", "came_back", "incidents"))
    keys = (cells.playbook, cells.lesson)
    return select(*keys, *sums).where(cells.applied > 0).group_by(*keys).subquery()


def _lessons(connection: Connection, scope: Scope, most: int | None) -> list[tuple[Lesson, Sequence[float]]]:
    """The proven are first and, among them, those whose failure came back. Then the most applied."""
    each = _used(scope)
    past = each.c.lesson.in_(select(lessons.c.id).where(lessons.c.status != "proven"))
    order = (past, each.c.came_back.desc(), each.c.applied.desc(), each.c.lesson, each.c.playbook)
    ranked = select(each).order_by(*order).limit(most)
    counts = {(playbook, id): sums for playbook, id, *sums in connection.execute(ranked)}
    query = select(lessons.c.data).order_by(lessons.c.created_at)
    query = query.filter_by(playbook=scope.playbook) if scope.playbook else query
    query = query.where(lessons.c.id.in_([id for _, id in counts])) if most else query
    stored = {(it.playbook, it.id): it for it in map(Lesson.model_validate, connection.scalars(query))}
    skills = [guide for versions in guides.versions(connection).values() for guide in versions]
    rules = {(name, rule.id): rule for guide in skills for name in guide.playbooks for rule in guide.as_lessons(name)}
    known = rules | stored
    counts = counts | {key: list(_UNUSED) for key in stored if key not in counts}
    return [(known[key], sums) for key, sums in counts.items() if key in known]
