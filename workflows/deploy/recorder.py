"""Keeps the store and the Temporal UI in step with the run."""

from collections.abc import Awaitable, Callable
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.records import Decided, Records, RunUpdate
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.runs import decisions
from twiceshy_core.runs.records import OPEN, Decision, Report, Run, Trial
from workflows import policies, store
from workflows.deploy import details, telemetry
from workflows.waiting import until


class Logbook:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.trials: list[Trial] = []
        self.notes: list[Lesson] = []
        """People's notes that have yet to be read for a rule."""
        self._decisions: list[Decision] = []
        self.edition = 0
        """Rises with each thing that is worth telling people."""
        self.last_stop = 0
        """The edition of the latest wait for a person, or of the ending."""
        self.closed = False
        self._milestone = ""
        self._unwritten: Trial | None = None
        self.backlog = store.Backlog()

    @property
    def has_acted(self) -> bool:
        return bool(self.run.applied) or any(trial.failure for trial in self.trials)

    @property
    def report(self) -> Report:
        return Report(run=self.run, trials=tuple(self.trials), decisions=tuple(self._decisions))

    def update(self, **changes: object) -> None:
        """Change the run. It is written with the next note."""
        self.run = self.run.but(**changes)

    async def jot(self, doing: str, trial: Trial, **changes: object) -> None:
        """A note that is written with the next one, which comes before anything more is changed."""
        if policies.saves_round_trips():
            self.update(doing=doing, **changes)
            self.trials[trial.number - 1 :] = [trial]
            self._unwritten = trial
        else:
            await self.note(doing, trial, **changes)

    async def catch_up(self) -> None:
        if self._unwritten:
            await self.note(self.run.doing)

    async def note(self, doing: str, trial: Trial | None = None, **changes: object) -> None:
        write = self._prepare(doing, trial, changes, store.call)
        await self.backlog.finish()
        await write()

    async def mention(self, doing: str, trial: Trial | None = None, **changes: object) -> None:
        """A note on the way to an undo, which must not wait for the store. The next `note` waits for it."""
        if policies.is_current(f"mention {doing}"):
            self.backlog.add(self._prepare(doing, trial, changes, store.call_apart))
        else:
            await self.note(doing, trial, **changes)

    async def note_unless(self, is_urgent: Callable[[], object], doing: str, **changes: object) -> None:
        """A note that the run waits for only until something is more urgent."""
        if not policies.is_current(f"mention {doing}"):
            await self.note(doing, None, **changes)
            return
        write = self.backlog.add(self._prepare(doing, None, changes, store.call))
        await until(lambda: write.done() or is_urgent())
        if write.done():
            write.result()

    def _prepare(
        self, doing: str, trial: Trial | None, changes: dict[str, object], call: Callable[..., Awaitable[None]]
    ) -> Callable[[], Awaitable[None]]:
        self.update(doing=doing, **changes)
        trial = trial or self._unwritten
        self._unwritten = None
        if trial:
            self.trials[trial.number - 1 :] = [trial]
        is_milestone = self.run.milestone != self._milestone
        self._milestone = self.run.milestone
        if is_milestone:
            telemetry.reached(self.run)
        self._show()
        return partial(self._write, call, RunUpdate(run=self.run, trial=trial), bool(trial) or is_milestone)

    async def _write(self, call: Callable[..., Awaitable[None]], progress: RunUpdate, is_news: bool) -> None:
        await call(Records.record, progress, summary=progress.run.doing[:100])  # for the timeline in the UI
        self.edition += is_news
        if progress.run.status not in ("queued", "running"):
            self.last_stop = self.edition
        self.closed = progress.run.status not in OPEN

    async def note_decision(self, decision: Decision, playbook_version: int) -> None:
        decided = Decided(run=self.run, playbook_version=playbook_version, decision=decision)
        try:
            saved = await store.call(Records.record_decision, decided)
        except ActivityError as error:  # raised from a signal's handler, it would end the workflow in mid-step
            workflow.logger.error("The store refused the record of a decision: %s", error.cause)
            return
        self._decisions.append(saved)
        if note := decisions.advice(saved, self.run, playbook_version):
            self.notes.append(note)
        self._show()
        self.edition += not saved.refusal

    def abridged(self, whole_from: int) -> Report:
        """Small enough to carry into a new history. The store has the rest."""
        earlier = [
            trial.but(failure=trial.failure and trial.failure.but(output=trial.failure.gist[:300], logs=""))
            for trial in self.trials[:whole_from]
        ]
        return Report(run=self.run, trials=(*earlier, *self.trials[whole_from:]), decisions=tuple(self._decisions[-3:]))

    def reopen(self, report: Report) -> None:
        self.run = report.run.but(execution=self.run.execution)
        self._milestone = report.run.milestone
        self.trials = list(report.trials)
        self._decisions = list(report.decisions)
        self.edition = 1

    def _show(self) -> None:
        workflow.set_current_details(details.current(self.report))
