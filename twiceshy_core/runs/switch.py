"""Whether `deploy` changed what is live, going by its `current`."""

from collections.abc import Iterable

from twiceshy_core.config.fields import Command
from twiceshy_core.config.steps import DEPLOY, SMOKE
from twiceshy_core.model import Model
from twiceshy_core.runs import revisions
from twiceshy_core.runs.baseline import values_in
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket


class Switch(Model):
    """`current` may print an image or a release's number, so all that is asked is that it leaves its old value."""

    current: Command
    before: str
    ticket: Ticket
    is_only_evidence: bool
    """No check expects the revision."""

    @classmethod
    def of(cls, target: Target, before: str | None, old_revision: str | None) -> "Switch | None":
        """None if `current` has no reason to move, as when the live revision is deployed again."""
        revision = target.ticket.revision
        current = target.playbook.commands[DEPLOY].current
        old = old_revision or ""
        if not current or before is None or revisions.is_named(revision, before) or revisions.are_same(revision, old):
            return None
        is_checked = any(probe.expects_revision for probe in target.probes(revision))
        if is_checked and not (revisions.is_named(old, before) and revisions.is_alike(revision, old)):
            return None  # it may be a name that never changes, such as app:latest
        ticket = target.ticket.but(description="")
        return cls(current=target.argv(current), before=before, ticket=ticket, is_only_evidence=not is_checked)

    def was_made_by(self, ended: Iterable[Run]) -> bool:
        """Whether the last run that moved `current` did so for this same revision. The runs come newest first."""
        moved = (run for run in ended if run.before and run.before.get(DEPLOY) != run.live.get(DEPLOY))
        run = next(moved, None)
        if not run or run.status not in ("deployed", "resolved"):
            return False
        return run.live.get(DEPLOY) == self.before and revisions.are_same(run.ticket.revision, self.ticket.revision)

    def judge(self, now: str | None, problem: str = "") -> Failure | None:
        revision = self.ticket.revision
        if now is None:
            headline = f"nothing shows that {revision} is live, because the `current` of deploy cannot be read"
            return Failure(step=SMOKE, headline=headline, output=problem) if self.is_only_evidence else None
        old = values_in(self.before)
        has_stayed = old <= values_in(now) if old else not now  # it may print a line for each host
        if not has_stayed:
            return None
        headline = f"the `current` of deploy still prints {self.before!r}, so {revision} is not known to be live"
        return Failure(step=SMOKE, kind="old_revision", headline=headline)


def shows_another(target: Target, printed: str) -> bool:
    """Whether `current` names some other revision, while no check vouches for this one. A number could be anything."""
    revision = target.ticket.revision
    if revision.isdecimal() or any(probe.expects_revision for probe in target.probes(revision)):
        return False
    return bool(revisions.alike(revision, printed)) and not revisions.is_named(revision, printed)
