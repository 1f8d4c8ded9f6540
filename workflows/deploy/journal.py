"""What a run has changed, and how to take it back. Databases do not reset, so each change is written here first."""

from dataclasses import dataclass, field

from activities.commands.steps import Mutation
from activities.flags import WantedFlags
from twiceshy_core.config.fields import Command
from twiceshy_core.config.presets.migrations import is_reversal
from twiceshy_core.runs.output import Label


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
    group: tuple[str, ...] = ()
    """Set if it only stands for the entries in the targets' journals: the adjacent steps that they ran together."""
    targets_can_undo: bool = False

    @property
    def can_undo(self) -> bool:
        return bool(self.undo) or self.targets_can_undo

    @property
    def reverses(self) -> bool:
        """Its undo takes back a preset's migrations. That can destroy data, so only a person may choose it."""
        return isinstance(self.undo, Mutation) and is_reversal(self.undo.argv)

    def stands(self, now: str | None) -> bool:
        """Whether the step ran before a takeover, and is known to be as it was left."""
        return self.finished and not self.released and now is not None and self.left == [now]

    def was_moved(self, now: str | None) -> bool:
        return self.left not in ([], [None], [now]) and now not in self.may_reach


@dataclass
class Journal:
    entries: dict[str, Entry] = field(default_factory=dict)
    """The steps of the open trial, in the order in which they ran."""
    lasting: list[str] = field(default_factory=list)
    """Steps that a rollback left applied."""
    reversal: Entry | None = None
    """Takes back all the migrations that rollbacks have left applied."""
    undone: list[str] = field(default_factory=list)
    """By the latest rollback."""
    label: Label | None = None
    """For the output of its steps and undos: the latest trial to have run any."""

    @property
    def applied(self) -> tuple[str, ...]:
        in_force = [name for name, entry in self.entries.items() if not entry.released]
        return tuple(dict.fromkeys((*self.lasting, *in_force)))

    @property
    def undoable(self) -> tuple[str, ...]:
        in_force = [entry for entry in self.entries.values() if not entry.released]
        return tuple(entry.step for entry in in_force if entry.can_undo and not entry.reverses)

    @property
    def can_reverse(self) -> bool:
        return bool(self.reversal) or any(entry.reverses for entry in self.entries.values())

    def begin(self, entry: Entry) -> None:
        self.entries[entry.step] = entry
        entry.finished = False
        entry.released = False
        entry.left = []

    def leave_applied(self, entry: Entry) -> None:
        if entry.step not in self.lasting:
            self.lasting.append(entry.step)

    def mark(self, current: dict[str, str]) -> None:
        """Keep the first reading of each step after it ran, to tell later what a person has changed."""
        for name, entry in self.entries.items():
            entry.left = entry.left or [current.get(name)]
