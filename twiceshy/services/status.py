"""What is live where, by the record. It needs only the store."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.messages.status import OpenRun, Promotable, ShownLock, Status
from twiceshy_core.model import InputError, named
from twiceshy_core.runs import admission, live, protection, urgency
from twiceshy_core.runs.live import Live
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.deployments import Deployments
from twiceshy_core.store.doubts import Doubts
from twiceshy_core.store.listing import Listing
from twiceshy_core.workspace import Workspace


class StatusService:
    def __init__(self, workspace: Workspace, notice_terminated: Callable[[], None] = lambda: None) -> None:
        self._workspace = workspace
        self._notice_terminated = notice_terminated
        self._deployments = Deployments(workspace.database)

    def live(self, places: Sequence[Name]) -> dict[Name, Live]:
        deployed = self._deployments.latest(places, has_deployed=True)
        looked = self._deployments.latest(places, has_deployed=False)
        return {place: live.of(deployed.get(place), looked.get(place)) for place in places}

    def all(self, playbook: str | None = None) -> list[Status]:
        """In the order of the config. The number of queries does not grow with that of the environments."""
        workspace = self._workspace
        playbooks = workspace.config.playbooks
        only = named("playbook", playbook, playbooks) if playbook else None
        names = [only] if only else playbooks
        declared = {Name(name, key): each for name in names for key, each in playbooks[name].environments.items()}
        self._notice_terminated()
        lives = self.live(list(declared))
        open_runs = defaultdict(list)
        for run in urgency.in_turn(self._deployments.open(only)):
            open_runs[run.ticket.playbook, run.ticket.environment].append(run)
        sources = {
            place: source
            for place, each in declared.items()
            if each.after
            and (source := _source(lives[Name(place.playbook, each.after)], lives[place], open_runs[place]))
        }
        passes = dict(zip(sources, Listing(workspace.database).reports(list(sources.values())), strict=True))
        places = Places(workspace)
        doubts = Doubts(workspace.database).all()
        return [
            Status(
                **place._asdict(),
                **_what_is_live(lives[place]),
                protected=each.protected,
                lock=_shown(places.lock_on(place)),
                doubts=tuple(str(doubt) for doubt in doubts if places.share_a_lease(place, doubt)),
                runs=tuple(map(_open, open_runs[place])),
                promotable=self._promotable(place, passes[place]) if place in passes else None,
            )
            for place, each in declared.items()
        ]

    def one(self, place: Name) -> Status:
        return next(each for each in self.all(place.playbook) if each.environment == place.environment)

    def promotion(self, place: Name, source: str) -> Ticket:
        """The ticket for a button that offered to promote the run `source`, if that offer still stands."""
        ticket = admission.promoted(self._workspace, source, place.environment)
        status = self.one(place)
        is_offered = status.promotable and status.promotable.workflow_id == source
        is_filed = any((run.ticket, run.revision) == (ticket.id, ticket.revision) for run in status.runs)
        if ticket.playbook != place.playbook or not (is_offered or is_filed):
            raise InputError(f"nothing was promoted, because {ticket.revision} is no longer the one to promote")
        return ticket

    def _promotable(self, place: Name, passed: Report) -> Promotable:
        ticket = passed.run.ticket
        playbook = self._workspace.config.playbooks[place.playbook]
        refusal = None
        try:
            protection.promotion(ticket.but(environment=place.environment), playbook, passed, datetime.now(UTC))
        except InputError as error:
            refusal = str(error)
        return Promotable(
            revision=ticket.revision,
            ticket=ticket.id,
            workflow_id=passed.run.id,
            environment=ticket.environment,
            refusal=refusal,
        )


def _source(before: Live, here: Live, open_runs: Sequence[Run]) -> Run | None:
    """The run to offer for promotion. What someone has gone back to, or back from, is not offered."""
    run = before.run
    if not run or before.standing != "deployed" or run.ticket.rollback:
        return None
    if before.revision in (here.revision, *(each.ticket.revision for each in open_runs)):
        return None
    went_back_at = here.run.live_at if here.run and here.run.ticket.rollback else None
    return None if went_back_at and run.live_at and went_back_at > run.live_at else run


def _what_is_live(found: Live) -> dict[str, Any]:
    run = found.run
    own = run if found.standing != "changed" else None
    return {
        "revision": found.revision,
        "standing": found.standing,
        "detail": found.says,
        "ticket": run and run.ticket.id,
        "workflow_id": run and run.id,
        "by": (own and own.requester) or None,
        "at": own and own.live_at,
        "schema": found.readings.get(MIGRATE),
        "live": found.readings,
        "live_at": found.read_at,
    }


def _shown(lock: Lock | None) -> ShownLock | None:
    return ShownLock(by=lock.by, why=lock.why, since=lock.since, until=lock.until) if lock else None


def _open(run: Run) -> OpenRun:
    question = run.question
    return OpenRun(
        ticket=run.ticket.id,
        workflow_id=run.id,
        revision=run.ticket.revision,
        status=run.status,
        reason=question.reason if question else None,
        detail=question.why if question else run.doing,
    )
