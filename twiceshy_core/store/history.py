"""Reads runs for a review, a page at a time, so that neither memory nor a transaction grows with the store."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain

from sqlalchemy import Text, cast, func, select

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.review.history import Condenser, Episode, Hit, Outline
from twiceshy_core.runs.records import Decision, Trial
from twiceshy_core.store.database import Database
from twiceshy_core.store.parsing import by_run, parser
from twiceshy_core.store.tables import decisions, model_calls, rehearsals, runs, trials

_PAGE = 100  # with more, rows live long enough to set off full garbage collections
_LOOK_BACK = timedelta(days=90)
_LEAST_RUNS = 500
_MOST_RUNS = 150_000
_ANSWER = re.compile(r'<data name="(\w+)">\n(.*)\n</data>', re.DOTALL)


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ended(self) -> int:
        query = select(func.count()).where(runs.c.status.in_(("deployed", "resolved", "aborted")))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def episodes(self, now: datetime) -> Iterator[Episode]:
        """Recent runs that are not in the middle of a trial, in order of arrival."""
        with self._database.reading() as connection:
            latest = connection.scalar(select(func.max(runs.c.arrival))) or 0
        is_recent = (runs.c.created_at >= now.astimezone(UTC) - _LOOK_BACK) | (runs.c.arrival > latest - _LEAST_RUNS)
        wanted = select(runs.c.arrival, runs.c.id, cast(runs.c.data, Text)).order_by(runs.c.arrival).limit(_PAGE)
        wanted = wanted.where(is_recent, runs.c.status.not_in(("queued", "running")))
        condenser = Condenser()
        last = latest - _MOST_RUNS
        while True:
            with self._database.reading() as connection:
                if not (page := connection.execute(wanted.where(runs.c.arrival > last)).all()):
                    return
                ids = [id for _, id, _ in page]
                last = page[-1].arrival
                tried = by_run(connection, trials, ids, parser(Trial))
                rehearsed = by_run(connection, rehearsals, ids, parser(Trial))
                decided = by_run(connection, decisions, ids, parser(Decision))
                answered = by_run(connection, model_calls, ids, _answers, model_calls.c.turn > 0)
            for _, id, run in page:
                attempts = sorted(tried[id], key=lambda trial: trial.number)
                if failed := [each for each in rehearsed[id] if each.failure]:
                    attempts = sorted((*failed, *attempts), key=lambda trial: trial.started_at)
                if attempts:
                    answers = chain.from_iterable(answered[id])
                    yield condenser.episode(parser(Outline)(run), attempts, decided[id], answers)

    def bound_by(self, lesson: Lesson, among: int) -> list[Hit]:
        """Of the trials of its playbook's latest runs, those that the lesson bound. Newest first."""
        latest = (
            select(runs).filter_by(playbook=lesson.playbook).order_by(runs.c.arrival.desc()).limit(among).subquery()
        )
        text = cast(trials.c.data, Text)
        query = select(cast(latest.c.data, Text), text).join_from(latest, trials, latest.c.id == trials.c.run_id)
        query = query.where(text.contains(lesson.id, autoescape=True)).order_by(
            latest.c.arrival.desc(), trials.c.number.desc()
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        found = ((parser(Outline)(run), parser(Trial)(trial)) for run, trial in rows)
        condenser = Condenser()
        episodes = (condenser.episode(run, [trial], (), ()) for run, trial in found if lesson.id in trial.lessons)
        return [Hit(episode, episode.attempts[0]) for episode in episodes]


def _answers(call: str) -> list[tuple[str, str]]:
    """What Claude's tools told it in this call, each with the tool's name."""
    results = (block["content"] for block in json.loads(call)["sent"] if block["type"] == "tool_result")
    return [(found[1], found[2]) for result in results if (found := _ANSWER.fullmatch(result))]
