"""What the record says is live in an environment. It is only ever what a run read, and when."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.model import Model
from twiceshy_core.runs import revisions
from twiceshy_core.runs.records import OPEN, PASSED, UNREADABLE, Run

Standing = Literal["unknown", "deployed", "resolved", "incident", "deploying", "unverified", "changed"]


class Live(Model):
    standing: Standing = "unknown"
    says: str = "twiceshy has deployed nothing here."
    revision: str | None = None
    run: Run | None = None
    """The last to have deployed there."""
    readings: dict[str, str] = Field(default={})
    """What each `current` printed at the last look, which may have been a later run's."""
    read_at: datetime | None = None

    @property
    def mark(self) -> str:
        """A button carries it, so that it does nothing once something else is live."""
        return self.run.id if self.run else "none"


def of(deployed: Run | None, looked: Run | None) -> Live:
    """`looked` is the last run that read the environment and left no deploy of its own there."""
    readers = [run for run in (deployed, looked) if run and run.live_at]
    reader = max(readers, key=lambda run: run.live_at or 0, default=deployed)
    live = Live(readings=reader.live, read_at=reader.live_at) if reader else Live()
    if not (deployed and reader):
        return live
    ticket = deployed.ticket
    if other := _something_else(deployed, reader):
        says = f"{ticket.id} deployed {ticket.revision}, but {reader.ticket.id} last read {other!r} there."
        revision = other if revisions.is_alike(ticket.revision, other) else None
        return live.but(standing="changed", says=says, revision=revision, run=deployed)
    standing, says = _standing(deployed)
    return live.but(standing=standing, says=says, revision=ticket.revision, run=deployed)


def drift(live: Live, found: dict[str, str]) -> list[str]:
    """How what each `current` prints now differs from the record."""
    return [
        f"{step} reads {now!r}, but the record has {then!r}"
        for step, now in found.items()
        if (then := _recorded(live, step, now)) not in (now, UNREADABLE)
    ]


def unrecorded(live: Live, found: dict[str, str]) -> list[str]:
    """The steps whose reading there is nothing to compare with."""
    return [step for step, now in found.items() if _recorded(live, step, now) == UNREADABLE]


def _recorded(live: Live, step: str, now: str) -> str:
    if step != DEPLOY or not live.run:
        return live.readings.get(step, UNREADABLE)
    revision = live.run.ticket.revision
    then = live.run.live.get(DEPLOY, UNREADABLE)
    return revision if then == UNREADABLE and revisions.is_alike(revision, now) else then


def _standing(run: Run) -> tuple[Standing, str]:
    name = run.ticket.id
    if run.incident is not None:
        return "incident", f"It was marked as broken{': ' * bool(run.incident)}{run.incident}"
    if run.status == "deployed":
        return "deployed", f"{name} {'went back to it, and ' * run.is_rollback}passed its smoke test."
    if run.status == "resolved":
        return "resolved", f"A person fixed {name} by hand, and it passed its smoke test."
    if run.status == "running":
        return "deploying", f"{name} has begun its deploy, and has yet to end."
    how = "waits" if run.status in OPEN else f"was {run.status}"
    return "unverified", f"{name} {how} with its deploy not undone. It has not passed all its checks."


def _something_else(deployed: Run, reader: Run) -> str | None:
    """What `current` printed, if that is not what the run put there."""
    revision = deployed.ticket.revision
    printed = reader.live.get(DEPLOY, UNREADABLE)
    if deployed.status == "running" or printed == UNREADABLE or revisions.is_named(revision, printed):
        return None
    if reader is not deployed:
        return printed if deployed.live.get(DEPLOY, UNREADABLE) not in (printed, UNREADABLE) else None
    has_passed = deployed.status in PASSED
    return printed if not has_passed and not revision.isdecimal() and revisions.is_alike(revision, printed) else None
