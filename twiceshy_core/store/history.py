"""Reads runs for a review, a page at a time, so that neither memory nor a transaction grows with the store."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Select, Text, cast, func, select

from twiceshy_core.lessons import Lesson
from twiceshy_core.review.history import Condenser, Episode, Hit, Outline
from twiceshy_core.runs import Decision, Trial
from twiceshy_core.store.database import Database
from twiceshy_core.store.tables import decisions, model_calls, runs, trials

_PAGE = 500
_ANSWER = re.compile(r'<data name="(\w+)">\n(.*)\n</data>', re.DOTALL)


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def ended(self) -> int:
        query = select(func.count()).where(runs.c.status.in_(("deployed", "resolved", "aborted")))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def episodes(self, since: datetime) -> Iterator[Episode]:
        """Runs that have had a trial and are not in the middle of one, in order of arrival.

        A promotion that passed is left out: its plan was copied, so it is no new evidence and no rule would alter it.
        """
        wanted = select(runs.c.arrival, runs.c.id, cast(runs.c.data, Text)).order_by(runs.c.arrival).limit(_PAGE)
        wanted = wanted.where(runs.c.created_at >= since.astimezone(UTC), runs.c.status.not_in(("queued", "running")))
        condenser, last = Condenser(), -1
        while True:
            with self._database.reading() as connection:
                if not (page := connection.execute(wanted.where(runs.c.arrival > last)).all()):
                    return
                ids, last = [id for _, id, _ in page], page[-1].arrival
                tried = _by_run(
                    connection,
                    select(trials.c.run_id, cast(trials.c.data, Text))
                    .where(trials.c.run_id.in_(ids))
                    .order_by(trials.c.run_id, trials.c.number),
                )
                decided = _by_run(
                    connection,
                    select(decisions.c.run_id, cast(decisions.c.data, Text)).where(decisions.c.run_id.in_(ids)),
                )
                sent = _by_run(
                    connection,
                    select(model_calls.c.run_id, model_calls.c.data["sent"]).where(
                        model_calls.c.run_id.in_(ids), model_calls.c.turn > 0
                    ),
                )
            for _, id, run in page:
                attempts = [Trial.model_validate_json(each) for each in tried[id]]
                if attempts and not (attempts[0].brain == "promoted" and attempts[0].passed):
                    signals = map(Decision.model_validate_json, decided[id])
                    yield condenser.episode(Outline.model_validate_json(run), attempts, signals, _answers(sent[id]))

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
        found, condenser = (
            ((Outline.model_validate_json(run), Trial.model_validate_json(trial)) for run, trial in rows),
            Condenser(),
        )
        episodes = (condenser.episode(run, [trial], (), ()) for run, trial in found if lesson.id in trial.lessons)
        return [Hit(episode, episode.attempts[0]) for episode in episodes]


def _by_run(connection: Connection, query: Select[Any, Any]) -> defaultdict[str, list[Any]]:
    found = defaultdict(list)
    for run_id, value in connection.execute(query):
        found[run_id].append(value)
    return found


def _answers(messages: list[list[dict[str, Any]]]) -> Iterator[tuple[str, str]]:
    for block in (block for message in messages for block in message if block["type"] == "tool_result"):
        if found := _ANSWER.fullmatch(block["content"]):
            yield found[1], found[2]
