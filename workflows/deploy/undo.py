"""Takes a journal's steps back, and checks each against its `current`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.runs.records import Run
from workflows import compat
from workflows.compat import Change
from workflows.deploy import commands
from workflows.deploy.journal import Entry, Journal
from workflows.stopping import unsafe


@dataclass(frozen=True)
class Undoer:
    journal: Journal
    run: Run
    reverse: bool = False
    """Also take a preset's migrations back, which only a person may ask for."""
    on_targets: Callable[[Entry], Awaitable[str | None]] | None = None

    async def roll_back(self, only: Sequence[str] = ()) -> None:
        """Undo in reverse order, with each temporary step in force while the steps that it guarded are undone.

        A target undoes `only` its latest steps. If that fails, it stays out of its balancer.
        """
        journal = self.journal
        journal.undone = []
        is_half_applied = MIGRATE in journal.entries and journal.entries[MIGRATE].half_applied
        if self.reverse and journal.reversal:
            first = {MIGRATE: journal.reversal}
            journal.entries = journal.entries | first if MIGRATE in journal.entries else first | journal.entries
        entries = list(journal.entries.values())
        entry = None
        problem = await self._guard_again(entries)
        while entries and not problem and (not only or entries[-1].step in only):
            entry = entries.pop()
            if not (problem := await self._undo(entry)):
                del journal.entries[entry.step]
        if problem and only:
            raise unsafe(problem)
        if problem:  # a temporary step whose own undo has just failed is left to the person
            await self.release(problem, spare=entry)
        if self.reverse:
            journal.reversal = None
            journal.lasting = [step for step in journal.lasting if step != MIGRATE]
            if is_half_applied:  # a downgrade takes back only the migrations that finished
                journal.lasting.append(MIGRATE)

    async def release(self, *earlier_problems: str, spare: Entry | None = None, only: Sequence[str] = ()) -> None:
        """Undo the temporary steps. All are tried, even if one fails."""
        held = [entry for entry in reversed(self.journal.entries.values()) if entry.temporary and entry is not spare]
        held = [entry for entry in held if not only or entry.step in only]
        if problems := [*earlier_problems, *[problem for entry in held if (problem := await self._undo(entry))]]:
            raise unsafe(" ".join(problems))

    async def _guard_again(self, entries: list[Entry]) -> str | None:
        for index, entry in enumerate(entries):
            is_guard = any(
                later.can_undo and not (later.temporary or self._stays(later)) for later in entries[index + 1 :]
            )
            if (
                entry.run
                and entry.released
                and is_guard
                and (failure := (await commands.run(self.journal, entry, self.run)).failure)
            ):
                return f"Nothing was undone, because {entry.step} could not be put in force again: {failure.brief}."
        return None

    def _stays(self, entry: Entry) -> bool:
        return entry.reverses and not self.reverse and compat.has(Change.KEEPS_MIGRATIONS)

    def _may_have_nothing_to_undo(self, entry: Entry) -> bool:
        """A finished step is usually undone even if `current` shows no change, which may only be lag.

        A schema does not lag, and an undo such as `downgrade -1` would take back an earlier release's migration.
        """
        if not entry.finished or entry.was_moved(entry.previous):
            return True
        is_own_downgrade = entry.step == MIGRATE and bool(entry.undo) and not entry.reverses
        return is_own_downgrade and compat.has(Change.KEEPS_MIGRATIONS)

    async def _undo(self, entry: Entry) -> str | None:
        """Take one step back, and say what went wrong if that did not work."""
        if entry.group and self.on_targets:
            return await self.on_targets(entry)
        if entry.released:
            return None
        if entry.current and self._may_have_nothing_to_undo(entry):
            now = await commands.read_current(entry)
            if now is None and not self._stays(entry):
                return f"{entry.step} was not undone, because its `current` cannot be read."
            if now == entry.previous:
                entry.released = entry.temporary
                if entry.half_applied:  # which `current` need not show
                    self.journal.leave_applied(entry)
                return None
        if self._stays(entry):
            self.journal.reversal = self.journal.reversal or replace(entry, finished=False, left=[])
        elif entry.undo:
            return await self._run_undo(entry)
        self.journal.leave_applied(entry)
        return None

    async def _run_undo(self, entry: Entry) -> str | None:
        outcome = await commands.undo(self.journal, entry, self.run)
        if outcome.failure:
            has_worked = outcome.unseen and entry.current and await commands.read_current(entry) == entry.previous
            if not has_worked:
                return f"The undo of {entry.step} failed: {outcome.failure.brief}."
        if entry.current and (now := await commands.read_current(entry)) != entry.previous:
            found = "unreadable" if now is None else repr(now)
            return f"After its undo, {entry.step} is {found}, not {entry.previous!r}."
        entry.released = entry.temporary
        self.journal.undone.append(entry.step)
        return None
