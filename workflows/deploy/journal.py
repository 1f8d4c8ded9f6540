"""What a run has changed, and how to take it back. Databases do not reset, so each change is journaled first."""

from dataclasses import dataclass, field, replace

from temporalio import workflow

from activities.checks.read_ahead import NextReads, OutcomeAndReadings
from activities.commands.context import Observer, Questions
from activities.commands.steps import Mutation, Steps
from activities.flags import FlagService, WantedFlags
from twiceshy_core.config.fields import Command
from twiceshy_core.config.presets.migrations import is_reversal
from twiceshy_core.runs.records import Stop
from workflows import policies
from workflows.deploy.decisions import Stopped


def unsafe(why: str) -> Stopped:
    return Stopped(Stop(reason="unsafe_state", why=why))


@dataclass
class Entry:
    """It holds whole commands, so an undo keeps to the playbook as it was when the step ran."""

    step: str
    run: Mutation | None = None
    undo: Mutation | WantedFlags | None = None
    current: Command | None = None
    previous: str | None = None
    temporary: bool = False
    finished: bool = False
    released: bool = False
    half_applied: bool = False
    left: list[str | None] = field(default_factory=list)
    """Once the run has stopped for a person: the `current` that the step was left with, or None if unreadable."""
    may_reach: list[str] = field(default_factory=list)
    """What its command may yet bring about by itself, if it lost its supervisor and ran on."""

    @property
    def reverses(self) -> bool:
        """Its undo takes back a preset's migrations. That can destroy data, so only a person may choose it."""
        return isinstance(self.undo, Mutation) and is_reversal(self.undo.argv)

    def stands(self, now: str | None) -> bool:
        """Whether the step ran before a takeover, and is known to be as it was left."""
        return self.finished and not self.released and now is not None and self.left == [now]

    def was_moved(self, now: str | None) -> bool:
        return self.left not in ([], [None], [now]) and now not in self.may_reach


class Journal:
    def __init__(self, revision: str = "", lock: str = "") -> None:
        self._revision = revision
        self._lock = lock
        self.entries: dict[str, Entry] = {}
        self.lasting: dict[str, None] = {}  # steps of earlier trials that have no undo
        self.reversal: Entry | None = None  # takes back all the migrations that rollbacks have left applied
        self.undone: list[str] = []  # by the latest rollback
        self._reversing = False

    @property
    def applied(self) -> tuple[str, ...]:
        return tuple(self.lasting | {name: None for name, entry in self.entries.items() if not entry.released})

    @property
    def undoable(self) -> tuple[str, ...]:
        in_force = [entry for entry in self.entries.values() if not entry.released]
        return tuple(entry.step for entry in in_force if entry.undo and not entry.reverses)

    @property
    def can_reverse(self) -> bool:
        return bool(self.reversal) or any(entry.reverses for entry in self.entries.values())

    def mark(self, current: dict[str, str]) -> None:
        """Keep the first sight of each step after it ran, to tell later what a person has changed."""
        for name, entry in self.entries.items():
            entry.left = entry.left or [current.get(name)]

    async def apply(self, entry: Entry, then: NextReads | None = None) -> OutcomeAndReadings:
        assert entry.run
        self.entries[entry.step] = entry
        entry.finished = False
        entry.released = False
        entry.left = []
        activity = {"migrate": Steps.migrate, "deploy": Steps.deploy}.get(entry.step, Steps.run_step)
        policy = policies.lasting(entry.run.timeout, entry.step if activity is Steps.run_step else None)
        outcome = await workflow.execute_activity_method(activity, entry.run.but(then=then, lock=self._lock), **policy)
        if outcome.unseen and await self._has_arrived(entry):
            outcome = OutcomeAndReadings()
        entry.finished = not outcome.failure
        entry.half_applied = bool(outcome.failure and outcome.failure.kind == "half_applied")
        runs_on = outcome.failure and outcome.failure.kind == "unknown" and policies.saves_round_trips()
        entry.may_reach = [self._revision] if runs_on else []
        return outcome

    async def _has_arrived(self, entry: Entry) -> bool:
        """Only a move to the ticket's very revision shows that a step did its work. Any other may be half of it."""
        return bool(entry.current) and entry.previous != self._revision and await read(entry) == self._revision

    async def release(self, *earlier_problems: str, spare: Entry | None = None) -> None:
        """Undo the temporary steps. All are tried, even if one fails."""
        held = [entry for entry in reversed(self.entries.values()) if entry.temporary and entry is not spare]
        if problems := [*earlier_problems, *[problem for entry in held if (problem := await self._undo(entry))]]:
            raise unsafe(" ".join(problems))

    async def reverse(self) -> None:
        """Roll back, and take the schema back to where the run found it."""
        if self.reversal:
            first = {self.reversal.step: self.reversal}
            self.entries = self.entries | first if self.reversal.step in self.entries else first | self.entries
        self._reversing = True
        try:
            await self.roll_back()
        finally:
            self._reversing = False
        self.reversal = None
        self.lasting.pop("migrate", None)

    async def roll_back(self) -> None:
        """Undo in reverse order, with each temporary step in force while the steps that it guarded are undone."""
        self.undone = []
        entries = list(self.entries.values())
        entry = None
        problem = await self._guard_again(entries)
        while entries and not problem:
            entry = entries.pop()
            if not (problem := await self._undo(entry)):
                del self.entries[entry.step]
        if problem:  # a temporary step whose own undo has just failed is left to the person
            await self.release(problem, spare=entry)

    async def _guard_again(self, entries: list[Entry]) -> str | None:
        for index, entry in enumerate(entries):
            guarded = any(self._undoes(later) and not later.temporary for later in entries[index + 1 :])
            if entry.released and guarded and (failure := (await self.apply(entry)).failure):
                return f"Nothing was undone, because {entry.step} could not be put in force again: {failure.brief}."
        return None

    def _undoes(self, entry: Entry) -> bool:
        if entry.reverses and not self._reversing:
            return not policies.is_current_here("keep-migrations")
        return bool(entry.undo)

    async def _undo(self, entry: Entry) -> str | None:
        """Take one step back, and say what went wrong if that did not work."""
        if entry.released:
            return None
        stays = entry.reverses and not self._undoes(entry)
        # A finished step is undone even if `current` shows no change, which may only be lag. Unless it did show one.
        if entry.current and (not entry.finished or entry.was_moved(entry.previous)):
            if (now := await read(entry)) is None and not stays:
                return f"{entry.step} was not undone, because its `current` cannot be read."
            if now == entry.previous:
                entry.released = entry.temporary
                if entry.half_applied:  # which `current` need not show
                    self.lasting |= {entry.step: None}
                return None
        if stays:
            self.reversal = self.reversal or replace(entry, finished=False, left=[])
            self.lasting |= {entry.step: None}
            return None
        if isinstance(entry.undo, WantedFlags):
            work = workflow.execute_activity_method(FlagService.set_flags, entry.undo, **policies.brief("undo"))
        elif entry.undo:
            work = workflow.execute_activity_method(
                Steps.undo, entry.undo.but(lock=self._lock), **policies.lasting(entry.undo.timeout, entry.step)
            )
        else:
            self.lasting |= {entry.step: None}
            return None
        entry.finished = False
        entry.left = []
        outcome = await work
        if outcome.failure and not (outcome.unseen and entry.current and await read(entry) == entry.previous):
            return f"The undo of {entry.step} failed: {outcome.failure.brief}."
        if entry.current and (now := await read(entry)) != entry.previous:
            return (
                f"After its undo, {entry.step} is {'unreadable' if now is None else repr(now)}, not {entry.previous!r}."
            )
        entry.released = entry.temporary
        self.undone.append(entry.step)
        return None


async def read(entry: Entry) -> str | None:
    """The step's current value, or None if it cannot be read."""
    assert entry.current
    questions = Questions(current={entry.step: entry.current})
    context = await workflow.execute_activity_method(Observer.read_current, questions, **policies.brief(entry.step))
    return context.current.get(entry.step)
