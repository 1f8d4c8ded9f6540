"""All that a run knows. The other modules are functions over it, and continuing as new passes it on whole."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field, PrivateAttr

from activities.checks.read_ahead import Readings
from activities.checks.smoke import SmokeTest
from activities.flags import FlagState
from activities.memory import Recalled
from activities.playbooks import Snapshot
from twiceshy_core.brains.situation import ProposedPlan
from twiceshy_core.config.environments import Environment
from twiceshy_core.config.playbook import Playbook, Value
from twiceshy_core.config.rehearsal import Rehearsal
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import Model
from twiceshy_core.runs.logs import LogHistory
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Question, Report, Run, Stop, Trial
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.verdicts import Outlook
from twiceshy_core.runs.watches import Track, Watched
from workflows.brain.brain import BrainState
from workflows.deploy.journal import Journal
from workflows.stopping import TAKEN_OVER, Stopped
from workflows.store import Backlog


class Round(Model):
    """The trials since the start, or since a person last resumed the run. Each has a fresh budget and stop rules."""

    first: int
    """How many trials came before."""
    first_rehearsal: int = 0
    rehearsed: str | None = None
    """A digest of what has passed on a copy, since the last real trial that ran a step."""
    proposal: ProposedPlan | None = None
    approved: Plan | None = None


class TargetState(BaseModel, defer_build=True):
    """What a run knows of one target. The fields are as in `State` and `Run`."""

    journal: Journal = Field(default_factory=Journal)
    old_revision: str | None = None
    was_healthy: SmokeTest | None = None
    old_checks: dict[str, bool] = {}
    answered: bool = False
    fails_while_out: bool = False
    before: dict[str, str] = {}
    unhealthy: str | None = None

    @classmethod
    def of(cls, state: "State") -> Self:
        return cls(
            **{name: getattr(state if name in State.model_fields else state.run, name) for name in cls.model_fields}
        )


class BeforeRelease(Model):
    """What the watch's checks gave before the trial's first change."""

    at: datetime
    tracks: tuple[Track, ...]


@dataclass
class Transient:
    """Work in progress, and readings that go stale. A run that continues as new starts these afresh."""

    backlog: Backlog = field(default_factory=Backlog)
    unwritten: Trial | None = None
    written: Run | None = None
    """The run as the store has it."""
    milestone: str = ""
    news: int = 0
    """Rises with each thing that is worth telling people."""
    news_at_last_stop: int = 0
    notifiers: list[asyncio.Task[None]] = field(default_factory=list)
    posting: int = 0
    comparing: int = 0
    answering: int = 0
    receipts: set[str] = field(default_factory=set)
    flags: FlagState = field(default_factory=FlagState)
    database: Schema | None = None
    """None unless `migrate` uses a preset."""
    database_read_at: datetime | None = None
    database_read_ahead_of: str | None = None
    """The step that was next, if it was read in the middle of a plan."""
    outlook: Outlook = field(default_factory=Outlook)
    read_after_pass: Readings | None = None
    recalled: Recalled = field(default_factory=Recalled)
    down: dict[str, str] = field(default_factory=dict)
    """Targets that are down, and that nobody has yet chosen to go on without."""
    logs: LogHistory = field(default_factory=LogHistory)
    was_broken: bool = True
    """The team's `is_broken` spoke before the deploy, or was not asked then."""


class State(BaseModel, defer_build=True):
    # What goes on record.
    run: Run
    trials: list[Trial] = []
    rehearsals: list[Trial] = []
    decisions: list[Decision] = []
    snapshot: Snapshot
    has_slack: bool
    is_copy: bool = False
    """The playbook is aimed at a rehearsal's copy."""
    only: tuple[str, ...] = ()
    """On a copy: the marker or the identities of the only databases that a step may use."""
    is_recorded: bool = True

    # People's decisions.
    signals: int = 0
    question: Question | None = None
    """The one that can still be answered."""
    pending: Decision | None = None
    """Accepted, and to be acted on at the next checkpoint."""
    in_hand: Decision | None = None
    """Taken, but not to be acted on until the run has the lease."""
    closing: str | None = None
    """Why nothing more can be decided."""
    notes: list[Lesson] = []
    """People's notes that have yet to be read for a rule."""
    was_reminded: bool = False
    """A person has approved its known bad revision, or been told of its known failure. Neither stops it again."""

    # The queue.
    vanished: str | None = None
    superseded_by: str | None = None
    withdrawn: bool = False
    """A later revision took its place while it waited for its first approval."""
    unlocked: bool = False

    # The trials.
    round: Round | None = None
    brain: BrainState
    escalation: Stop | None = None
    params: dict[str, Value] = {}
    journal: Journal = Field(default_factory=Journal)
    old_revision: str | None = None
    was_healthy: SmokeTest | None = None
    """The test that the old revision passed."""
    old_checks: dict[str, bool] = {}
    """Whether the old revision passed each check, before this trial's first change."""
    answered: bool = False
    """Whether any of those checks was answered at all."""
    fails_while_out: bool = False
    """On a target: its checks fail for as long as it is out of its balancer."""
    targets: dict[str, TargetState] = {}
    tolerated: tuple[str, ...] = ()
    """The failures that the latest test passed in spite of."""
    trial_migrations: tuple[Migration, ...] = ()

    # The watch.
    before_release: BeforeRelease | None = None
    deployed_at: datetime | None = None
    watches: tuple[Watched, ...] = ()
    """The latest trial's."""
    cut_by: str | None = None
    """The ticket of the urgent run that will not wait for it."""

    _transient: Transient = PrivateAttr(default_factory=Transient)

    @property
    def transient(self) -> Transient:
        return self._transient

    @property
    def playbook(self) -> Playbook:
        return self.snapshot.playbook

    @property
    def target(self) -> Target:
        return Target(self.run.ticket, self.playbook, self.params, (*self.run.skipped, *self.transient.down))

    @property
    def environment(self) -> Environment:
        return self.playbook.environments[self.run.ticket.environment]

    @property
    def rehearsal(self) -> Rehearsal | None:
        return self.environment.rehearsal

    @property
    def round_trials(self) -> tuple[Trial, ...]:
        """What a brain learns from: the round's real trials and its failed rehearsals, in order."""
        round = self.current_round
        failed = [each for each in self.rehearsals[round.first_rehearsal :] if each.failure]
        return tuple(sorted((*failed, *self.trials[round.first :]), key=lambda each: each.started_at))

    @property
    def report(self) -> Report:
        tried = {"trials": tuple(self.trials), "rehearsals": tuple(self.rehearsals)}
        return Report(run=self.run, decisions=tuple(self.decisions)).but(**tried)

    @property
    def current_round(self) -> Round:
        assert self.round, "no round has begun"
        return self.round

    def update(self, **changes: object) -> None:
        """Change the run. It is written with the next note."""
        self.run = self.run.but(**changes)

    def keep(self, trial: Trial) -> None:
        """Add a trial or a rehearsal, or replace the latest with what is now known of it."""
        (self.rehearsals if trial.rehearsed else self.trials)[trial.number - 1 :] = [trial]

    def checkpoint(self) -> None:
        """A place where the run can safely stop for a person's decision."""
        if self.pending:
            raise Stopped(TAKEN_OVER)

    def trials_in_brief(self, count: int) -> list[Trial]:
        """The first few, without their output."""
        return list(map(in_brief, self.trials[:count]))

    def abridged(self) -> Self:
        """Small enough to start a new history with. The store has the rest."""
        whole_from = self.round.first if self.round else len(self.trials) - 1
        trials = [*self.trials_in_brief(whole_from), *self.trials[whole_from:]]
        whole_from = self.round.first_rehearsal if self.round else len(self.rehearsals) - 1
        rehearsals = [*map(in_brief, self.rehearsals[:whole_from]), *self.rehearsals[whole_from:]]
        return self.model_copy(update={"trials": trials, "rehearsals": rehearsals, "decisions": self.decisions[-3:]})


def in_brief(trial: Trial) -> Trial:
    left_out = {"logs": "", "new_revision_logged": None, "probes": ()}
    failure = trial.failure and trial.failure.but(output=trial.failure.gist[:300], **left_out)
    return trial.but(failure=failure, watches=())
