"""The lines of an export, in a shape of their own that later releases only add to."""

from collections.abc import Iterator
from datetime import UTC, datetime

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.measures.tally import StoredRun, tally
from twiceshy_core.runs.records import Trial
from twiceshy_core.store.export import each_lesson, each_run
from twiceshy_core.workspace import Workspace

_Line = dict[str, object]


def lines(workspace: Workspace) -> Iterator[_Line]:
    workspace.lessons.align_with(workspace.config.playbooks)
    for stored in each_run(workspace.database):
        yield _run(stored)
        yield from (_trial(stored.report.run.id, trial) for trial in stored.report.attempts)
    yield from map(_lesson, each_lesson(workspace.database))


def _run(stored: StoredRun) -> _Line:
    run = stored.report.run
    usage = stored.report.usage
    counted = tally(stored, {})
    return {
        "type": "run",
        "workflow_id": run.id,
        "ticket": run.ticket.id,
        **run.ticket.model_dump(include={"playbook", "environment", "revision"}),
        "filed_at": _time(stored.at),
        "status": run.status,
        "counts_as": counted.kind,
        "solved_at_trial": counted.solved_at or None,
        "takeover": "takeovers" in counted.sums,
        "stops": [question.reason for question in run.questions],
        "wait_seconds": counted.sums.get("waited", 0),
        "incident": run.incident,
        "tokens": usage.tokens,
        "cost_usd": None if stored.unpriced else usage.cost or 0,
    }


def _trial(run_id: str, trial: Trial) -> _Line:
    return {
        "type": "rehearsal" if trial.rehearsed else "trial",
        "workflow_id": run_id,
        "number": trial.number,
        "started_at": _time(trial.started_at),
        "ended_at": trial.ended_at and _time(trial.ended_at),
        "brain": trial.brain,
        "plan": trial.plan.steps,
        "params": trial.plan.params,
        "lessons": trial.lessons,
        "passed": trial.passed,
        "failed_step": trial.failure and trial.failure.step,
        "error": trial.failure and trial.failure.error,
    }


def _lesson(lesson: Lesson) -> _Line:
    return {
        "type": "lesson",
        **lesson.model_dump(include={"id", "playbook", "status", "text"}),
        "rule": lesson.rule and str(lesson.rule),
        "workflow_id": lesson.run_id,
        "created_at": _time(lesson.created_at),
    }


def _time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
