"""Writes to the store, which outlives Temporal's retention. Every write can be repeated."""

import logging
from contextlib import suppress

from temporalio import activity

from activities.commands import sending
from twiceshy_core.brains.situation import Situation
from twiceshy_core.learning import lifecycle
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.messages.summary import decision_line
from twiceshy_core.model import Model
from twiceshy_core.runs import decisions, overrides
from twiceshy_core.runs.records import Decision, Run, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.doubts import Doubts
from twiceshy_core.store.overrides import Overrides
from twiceshy_core.workspace import Workspace

_log = logging.getLogger("twiceshy.runs")


class RunUpdate(Model):
    run: Run
    trial: Trial | None = None


class Learned(Model):
    run_id: str
    trial: Trial
    lessons: tuple[Lesson, ...]


class Decided(Model):
    run: Run
    playbook_version: int
    decision: Decision


class Records:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._runs = workspace.runs
        self._lessons = workspace.lessons

    @activity.defn(no_thread_cancel_exception=True)
    def record(self, progress: RunUpdate) -> None:
        if progress.run.status not in ("queued", "running"):
            with suppress(Exception):  # so that whoever sees the run stop has all its output. It is also sent apart
                sending.send(self._workspace)
        if progress.run.status == "resolved":
            Doubts(self._workspace.database).clear(progress.run.doubts)
        if progress.trial:
            self._runs.keep(progress.run)
            self._runs.save_trial(progress.run.id, progress.trial)
        self._runs.save(progress.run)
        _log_about(progress.run, progress.run.doing)

    @activity.defn(no_thread_cancel_exception=True)
    def record_decision(self, decided: Decided) -> Decision:
        redact = self._workspace.redact
        decision = decided.decision
        refusal = decision.refusal and redact(decision.refusal)
        decision = decision.but(note=redact(decision.note), by=redact(decision.by)[:100], refusal=refusal)
        decision = decision.but(receipt=redact(decision.receipt)[:100])
        if lesson := decisions.advice(decision, decided.run, decided.playbook_version):
            self._lessons.save([lesson])
        self._runs.keep(decided.run)
        self._runs.save_decision(decided.run.id, decision)
        _log_about(decided.run, decision_line(decision))
        return decision

    @activity.defn(no_thread_cancel_exception=True)
    def check_override(self, claimed: Decided) -> Decision:
        override = Overrides(self._workspace.database).get(claimed.decision.receipt)
        return overrides.judged(claimed.decision, claimed.run, override, self._workspace.config)

    @activity.defn(no_thread_cancel_exception=True)
    def read_incidents(self, ticket: Ticket) -> tuple[str, ...]:
        return self._runs.incidents(ticket)

    @activity.defn(no_thread_cancel_exception=True)
    def write_lesson(self, learned: Learned) -> None:
        self._lessons.save_unless_retired(learned.lessons)
        self._runs.save_trial(learned.run_id, learned.trial)

    @activity.defn(no_thread_cancel_exception=True)
    def record_note(self, lesson: Lesson) -> None:
        self._lessons.save_unless_retired([lesson])

    @activity.defn(no_thread_cancel_exception=True)
    def prove_lessons(self, situation: Situation) -> None:
        known = self._lessons.recall(situation.ticket.playbook, situation.run_id)
        self._lessons.save_unless_retired(lifecycle.after_pass(situation.but(lessons=known)))

    @activity.defn(no_thread_cancel_exception=True)
    def clear_scratchpad(self, run: Run) -> None:
        self._lessons.clear_scratchpad(run.id, f"{run.ticket.id} went to a person before it was proven")


def _log_about(run: Run, text: str) -> None:
    fields = run.ticket.model_dump(include={"playbook", "environment", "revision"})
    fields |= {"ticket": run.ticket.id, "workflow_id": run.id, "status": run.status}
    _log.info("%s: %s", run.ticket.id, text, extra={"fields": fields})
