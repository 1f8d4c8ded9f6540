"""The record of one ticket's run: its state, its trials and people's decisions."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from twiceshy_core.brains.calls import Usage
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.steps import DEPLOY, MIGRATE
from twiceshy_core.intake.origin import Origin
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.runs.verdicts import Squawk, Verdict
from twiceshy_core.runs.watches import Watched

Status = Literal["queued", "running", "needs_human", "deployed", "resolved", "aborted", "superseded", "rejected"]
Reason = Literal[
    "repeated_failure", "oscillation", "trial_cap", "budget", "unsafe_state", "no_fix", "requested", "approval"
]
Planner = Literal["rules", "claude", "reused", "promoted"]
Verb = Literal["takeover", "abort", "resume", "approve", "resolve"]
OPEN: tuple[Status, ...] = ("queued", "running", "needs_human")
PASSED: tuple[Status, ...] = ("deployed", "resolved")
UNREADABLE = "unreadable"


class Stop(Model):
    """Why a run asks for a person."""

    reason: Reason
    why: str


class Cause(Model):
    """What the failure behind a stop points to."""

    likely: str
    evidence: str
    advice: str = ""
    """The next command, where a precheck knows it."""


class Question(Stop):
    """A stop at which the run waited."""

    id: str
    at: datetime
    cause: Cause | None = None


class Trial(Model):
    number: int
    rehearsed: bool = False
    """It ran on a copy. Rehearsals are numbered apart from real trials."""
    is_retest: bool = False
    plan: Plan
    left_out: tuple[str, ...] = ()
    """The plan's steps, and `smoke`, that a rehearsal did not try."""
    breaks_live: str = ""
    """How the live revision failed on the copy, after the migrations of a rehearsal that passed."""
    brain: Planner = "rules"
    playbook_digest: str = ""
    lessons: tuple[str, ...] = ()
    """Ids of the lessons that bound the plan."""
    overridden: tuple[str, ...] = ()
    """Ids of those that applied too, but were overridden."""
    finished: tuple[str, ...] | None = None
    """Once it has ended: the steps that it got through. None in earlier releases' records."""
    facts: dict[str, str] = Field(default={})
    started_at: datetime
    ended_at: datetime | None = None
    cut_off: bool = False
    """Its run's workflow vanished, so it has no `ended_at`."""
    passed: bool = False
    failure: Failure | None = None
    """None in a trial that ended without passing means that a person interrupted it."""
    rolled_back: bool = False
    undone: tuple[str, ...] | None = None
    """The steps whose undo ran and worked, last first. None in the records of 0.3.0."""
    recovered: bool = False
    """The old revision passed its smoke test after the undo."""
    kept: tuple[str, ...] = ()
    """Steps that the rollback left applied, because they have no undo."""
    migrations: tuple[Migration, ...] = ()
    """Those that a preset applied in it."""
    tolerated: tuple[str, ...] = ()
    """The failed rounds that its smoke test passed in spite of."""
    old_checks: dict[str, bool] = Field(default={})
    """Whether the old revision passed each smoke check, before the trial's first change."""
    watches: tuple[Watched, ...] = ()
    """After the first wave, and after the smoke test."""
    lesson: str | None = None
    remark: str | None = None
    """Why the failure taught no lesson."""

    @property
    def name(self) -> str:
        return "retest" if self.is_retest else f"{'rehearsal' if self.rehearsed else 'trial'} {self.number}"

    @property
    def result(self) -> str:
        is_over = self.ended_at or self.cut_off
        return "passed" if self.passed else "failed" if self.failure else "interrupted" if is_over else "running"


class Retest(Model):
    """A try on a copy without one rule, to see whether that is still needed. It is none of the run's attempts."""

    source: str
    """The lesson or the skill that has the rule, as people are told it."""
    rule: Rule
    beside: tuple[str, ...] = ()
    """The rules that its plan still followed."""
    trial: Trial
    doubt: str = ""
    """Why the copy might pass although the rule is needed."""
    needs_migration: bool = False
    """A pass shows nothing unless the ticket has one."""
    problem: str = ""
    """Why it neither passed nor failed."""


class Decision(Model):
    """A signal from a person, whether or not it was obeyed."""

    id: str
    verb: Verb
    note: str = ""
    by: str = ""
    keep: bool = False
    reverse: bool = False
    """An abort that also reverses the run's migrations, whatever data that loses."""
    receipt: str = ""
    """The sender's own mark, by which it finds its decision in the record."""
    refusal: str | None = None
    override: str | None = None
    """The verified role with which its sender set the two-person rule aside, in an emergency."""
    at: datetime


class Promotion(Model):
    """The pass that lets a ticket into a protected environment."""

    source: str
    """The id of the run that passed."""
    plan: Plan
    passed_at: datetime
    requesters: tuple[str, ...] = ()
    """Everyone who filed or promoted the ticket on its way here. None of them can be its second person."""


class Risk(Model):
    """What a plan would put at stake, for whoever is about to let it run."""

    live: str | None = None
    """The revision that it would replace, if `deploy` has a `current`."""
    migrates: bool = False
    database: Schema | None = None
    """None unless `migrate` uses a preset."""
    migrate_has_undo: bool = False
    safeguards: tuple[str, ...] = ()
    """The team's own steps that the plan runs ahead of `migrate`."""
    backups: tuple[str, ...] = ()
    """Those of them whose name or description says that they are one."""
    down: dict[str, str] = Field(default={})
    """The targets that an approval would leave out, each with what is wrong with it."""
    incidents: tuple[str, ...] = ()
    """What people reported of this revision, in any environment."""
    known_bad: str = ""
    """How the revision went wrong under other tickets, until a person has approved it."""
    squawk: Squawk | None = None
    breaks_live: str = ""
    """How the live revision failed on the copy, after these migrations."""


class Rollback(Model):
    """What makes a run one of `twiceshy rollback`: it only deploys a revision again, and goes ahead of the queue."""

    source: str | None = None
    """The id of the run in which its own revision passed in this environment."""
    plan: Plan | None = None
    """By which it passed."""
    migrated_to: str | None = None
    """What the `current` of migrate printed then."""
    warning: str = ""
    """That the schema is newer than the revision, or may be."""


class Run(Model):
    id: str
    """The workflow's id."""
    execution: str | None = None
    """Temporal's run id, once the workflow has begun."""
    ticket: Ticket
    lock: str
    requester: str = ""
    """Who asked for it, where that is known."""
    origin: Origin | None = None
    promotion: Promotion | None = None
    rollback: Rollback | None = None
    task_queue: str = DEFAULT_QUEUE
    has_lease: bool = False
    stepped_aside: int = 0
    """How often it has given its lease back, to let an urgent run go first."""
    hold: Lock | None = None
    """The person's lock that it waits for."""
    doubts: tuple[str, ...] = ()
    """The vanished runs about which it has asked a person."""
    newer_than: tuple[str, ...] = ()
    """Revisions that came later on its ticket, and did not take its place."""
    status: Status = "queued"
    doing: str = "waiting to start"
    """What is happening now or, once the run has ended, how it ended."""
    questions: tuple[Question, ...] = ()
    proposed: Plan | None = None
    """The plan that waits for approval."""
    risk: Risk | None = None
    """Of the latest plan."""
    prechecks: tuple[Verdict, ...] = ()
    """Those of the latest plan that have run."""
    before: dict[str, str] = Field(default={})
    """What was live before the first change."""
    live: dict[str, str] = Field(default={})
    """What was live when last observed."""
    live_at: datetime | None = None
    migrations: tuple[Migration, ...] = ()
    """Those that a preset applied, and that are still applied."""
    applied: tuple[str, ...] = ()
    """Steps that were run and have not been undone."""
    finished: tuple[str, ...] | None = None
    """Steps that the latest trial has got through so far. None in earlier releases' records."""
    undoable: tuple[str, ...] = ()
    """Those of them that `abort` would undo."""
    undone: tuple[str, ...] = ()
    """Steps whose undo has run in a rollback, and worked."""
    unhealthy: str | None = None
    """When and how the old revision failed its checks after an undo, if no check has passed since."""
    can_reverse: bool = False
    """Whether an `abort` with `reverse` has migrations to take back."""
    skipped: tuple[str, ...] = ()
    """Targets that are down, and that a person chose to go on without."""
    unrehearsed: str | None = None
    """Why the latest plan was not rehearsed, though its environment has a rehearsal."""
    copy_left: str | None = None
    """Why the latest rehearsal's copy may still exist."""
    retest: Retest | None = None
    fallback: str | None = None
    """Why the run left Claude for the rules brain."""
    incident: str | None = None
    """Why people marked it as broken after it had passed, with a line for each time."""

    @property
    def question(self) -> Question | None:
        """The open one, while the run waits for a person."""
        return self.questions[-1] if self.status == "needs_human" else None

    @property
    def is_rollback(self) -> bool:
        """A ticket with `rollback: true` is not one: it only lets an older revision run the whole plan."""
        return self.rollback is not None

    @property
    def is_urgent(self) -> bool:
        return self.is_rollback or self.ticket.hotfix

    @property
    def repeats_a_plan(self) -> bool:
        """It gets one trial, and teaches nothing."""
        return self.is_rollback or bool(self.promotion)

    @property
    def has_deployed(self) -> bool:
        """It passed, or its `deploy` has not been undone and was not seen to leave `current` as it was."""
        before = self.before.get(DEPLOY, UNREADABLE)
        is_unmoved = self.status != "running" and self.live.get(DEPLOY) == before != UNREADABLE
        return self.status in PASSED or (DEPLOY in self.applied and not is_unmoved)

    @property
    def has_migrated(self) -> bool:
        """A preset applied a migration, or the `current` of migrate was seen to move."""
        values = {self.before.get(MIGRATE, UNREADABLE), self.live.get(MIGRATE, UNREADABLE)}
        return bool(self.migrations) or (len(values) == 2 and UNREADABLE not in values)

    @property
    def awaits_first_approval(self) -> bool:
        """In a protected environment, or for a known bad revision. Until then it is as good as queued."""
        if self.proposed and self.risk and self.risk.known_bad and len(self.questions) == 1 and not self.applied:
            return True
        return bool(self.promotion) and (not self.questions or bool(self.proposed and len(self.questions) == 1))

    def replaces(self, older: "Run") -> bool:
        """A new revision on a ticket supersedes its runs that are queued, or as good as."""
        mine, theirs = ((t.playbook, t.environment, t.id.casefold()) for t in (self.ticket, older.ticket))
        is_idle = older.status == "queued" or older.awaits_first_approval
        is_new = self.ticket.revision not in (older.ticket.revision, *older.newer_than)
        return mine == theirs and is_new and is_idle

    @property
    def milestone(self) -> str:
        """Changes with each wait and each ending."""
        return self.question.id if self.question else "locked" if self.hold else self.status


class Report(Model):
    """All that the store knows of a run."""

    run: Run
    trials: tuple[Trial, ...] = ()
    rehearsals: tuple[Trial, ...] = ()
    decisions: tuple[Decision, ...] = ()
    usage: Usage = Usage()

    @property
    def attempts(self) -> list[Trial]:
        """Rehearsals and real trials, in the order in which they began."""
        return sorted((*self.rehearsals, *self.trials), key=lambda trial: trial.started_at)
