"""Works out a rollback from the record. `RunService.submit` starts its run."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

from twiceshy.services.status import StatusService
from twiceshy_core.config import documents
from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.learning.bad_revisions import are_one
from twiceshy_core.messages.status import RollbackPreview
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs import admission, risk, rollbacks
from twiceshy_core.runs.live import Live
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import PASSED, Rollback, Run
from twiceshy_core.runs.renames import Name, is_same
from twiceshy_core.runs.ticket import Ticket, admissible
from twiceshy_core.store.deployments import Deployments
from twiceshy_core.workspace import Workspace


class Proposed(Model):
    ticket: Ticket
    rollback: Rollback
    preview: RollbackPreview


class RollbackService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._deployments = Deployments(workspace.database)

    def propose(self, place: Name, by: str, to: str | None = None, seen: str | None = None, note: str = "") -> Proposed:
        """One that is under way is proposed again, so that asking twice does not go twice as far back."""
        live = StatusService(self._workspace).live([place])[place]
        open_runs = [run for run in self._deployments.open(place.playbook) if is_same(run.ticket, place)]
        for run in open_runs:
            if run.rollback and (run.proposed or not run.question):
                if to and not are_one(to, run.ticket.revision):
                    raise InputError(
                        f"{run.ticket.id} is already going back to {run.ticket.revision}. Let it end, or "
                        f"`twiceshy abort {run.ticket.id}` first"
                    )
                says = f"{run.ticket.id} is already going back to {run.ticket.revision}."
                return _proposed(run.ticket, run.rollback, live, says, [])
        if seen and seen != live.mark:
            now = f"{live.run.ticket.id} has deployed {live.run.ticket.revision}" if live.run else "a deploy was undone"
            raise InputError(f"what is live in {place.environment} has changed since you looked: {now}")
        if (lock := Places(self._workspace).lock_on(place)) and lock.by != by:
            raise InputError(
                f"{lock}\nA rollback passes only your own lock. Ask {lock.by}, or lift it with "
                f"`twiceshy unlock {lock.playbook} {lock.environment}`"
            )
        source = self._passed(place, to) if to else self._last_good(place, live)
        ticket = self._ticket(place, source.ticket.revision if source else to, live, note)
        if not source:  # a protected environment may refuse it, and the preview must not say that it goes back
            admission.vet(self._workspace, ticket, again=True)
        rollback = self._like(source, ticket, live)
        plan = rollbacks.plan(self._workspace.config.playbooks[place.playbook], ticket, rollback.plan)
        leaving = f"from {live.revision} " if live.revision else ""
        says = f"{place.playbook} {place.environment} goes back {leaving}to {ticket.revision}. Its plan is: {plan}."
        return _proposed(ticket, rollback, live, says, self._warnings(ticket, rollback, open_runs))

    def _warnings(self, ticket: Ticket, rollback: Rollback, open_runs: list[Run]) -> Iterator[str]:
        if known := self._workspace.known.bad_revision(ticket.playbook, ticket.revision):
            yield f"{ticket.revision} is known bad: {known[0]}"
        elif not rollback.source:
            yield f"{ticket.revision} has not passed in {ticket.environment}, so its migrations may never have run."
        if queued := [run.ticket.id for run in open_runs if run.status == "queued"]:
            yield (
                f"Queued tickets deploy once it has ended: {risk.listed(queued)}. To hold them back, lock the "
                "environment. A rollback passes your own lock."
            )

    def _last_good(self, place: Name, live: Live) -> Run:
        history = self._deployments.history(place)
        if found := rollbacks.last_good(live.revision or "", history, lambda each: self._is_bad(place, each)):
            return found
        raise InputError(
            f"no earlier good revision is on record in {place.playbook} {place.environment}. "
            f"Name one with `twiceshy rollback {place.playbook} {place.environment} --to REVISION`"
        )

    def _passed(self, place: Name, revision: str) -> Run | None:
        """A revision that has gone bad since is treated as one that never passed there."""
        history = self._deployments.history(place)
        run = next((run for run in history if run.status in PASSED and are_one(run.ticket.revision, revision)), None)
        return run if run and not self._is_bad(place, run.ticket.revision) else None

    def _is_bad(self, place: Name, revision: str) -> bool:
        return bool(self._workspace.known.bad_revision(place.playbook, revision))

    def _ticket(self, place: Name, revision: str | None, live: Live, note: str) -> Ticket:
        """Two requests that cross get the same id, and so one run."""
        id = "ROLLBACK-" + sha256(f"{place} {live.mark} {revision}".encode()).hexdigest()[:6]
        fields = place._asdict() | {"id": id, "revision": revision, "description": note, "rollback": True}
        return admissible(documents.validated(fields, Ticket), self._workspace.config, self._workspace.redact)

    def _like(self, source: Run | None, ticket: Ticket, live: Live) -> Rollback:
        rollback = Rollback()
        if source and source.rollback:
            rollback = source.rollback.but(source=source.id)
        elif source:
            passed = next((each.plan for each in self._workspace.runs.report(source.id).trials if each.passed), None)
            rollback = Rollback(source=source.id, plan=passed, migrated_to=source.live.get(MIGRATE))
        playbook = self._workspace.config.playbooks[ticket.playbook]
        now = live.readings.get(MIGRATE)
        return rollback.but(warning=rollbacks.warning(playbook, ticket.revision, rollback.migrated_to, now))


def _proposed(ticket: Ticket, rollback: Rollback, live: Live, says: str, more: Iterable[str]) -> Proposed:
    warnings = filter(None, (rollback.warning, *more))
    place = {"playbook": ticket.playbook, "environment": ticket.environment}
    preview = RollbackPreview(**place, revision=ticket.revision, seen=live.mark, says=says, warnings=tuple(warnings))
    return Proposed(ticket=ticket, rollback=rollback, preview=preview)
