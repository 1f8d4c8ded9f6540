"""What the service, Slack and the people saw. The judge reads nothing else."""

import time
from dataclasses import dataclass, field

BROKEN = ("dead", "stale", "flapping", "bad_migration", "half_applied")
DATA = "data"
"""The playbook, and the environment, with a real database and a preset's migrations."""


@dataclass(frozen=True)
class Order:
    """A ticket, and how the service will treat it: `healthy`, `fixable` or one of `BROKEN`."""

    id: str
    playbook: str
    environment: str
    kind: str

    @property
    def revision(self):
        return f"rev-{self.id.lower()}"

    @property
    def flag(self):
        return f"feature_{self.id.lower()}"


@dataclass(frozen=True)
class Event:
    """
    From the service: `run` and `undo` as a command begins, `end`, `read`, `health`, and `flags` for a request.
    From people: `asked`, `answered` and `closed`. From the faults: `orphaned`, when a command loses its supervisor.
    """

    ticket: str
    what: str
    step: str = ""
    ok: bool = True
    value: str = ""
    at: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Row:
    table: str
    id: int
    marks: list[str]
    """A migration's name for each time that it changed the row."""


@dataclass
class Record:
    orders: dict[str, Order] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    posts: list[tuple[str, str]] = field(default_factory=list)
    """Each Slack message, as its ticket and what it is about."""
    lessons: set[tuple[str, str]] = field(default_factory=set)
    """At the end: each proven lesson's playbook and rule."""
    written: set[tuple[str, int]] = field(default_factory=set)
    """The table and id of each row that the writer committed."""
    rows: list[Row] = field(default_factory=list)
    """At the end: what the database holds."""
    rehearsals: int = 0
    copies: list[str] = field(default_factory=list)
    """At the end: the copies of that database that are still there."""

    def add(self, *fields, **named):
        self.events.append(Event(*fields, **named))

    def of(self, ticket):
        return [event for event in self.events if event.ticket == ticket]
