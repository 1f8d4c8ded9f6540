"""Reading and checking tickets. `RunService.submit` starts their runs."""

from collections.abc import Sequence
from datetime import datetime

from twiceshy_core.config import documents
from twiceshy_core.runs import admission, ticket
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace


class TicketService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def parse(self, json: bytes) -> Ticket:
        return self.admissible(documents.parse(json, Ticket, is_json=True))

    def admissible(self, given: Ticket) -> Ticket:
        return ticket.admissible(given, self._workspace.config, self._workspace.redact)

    def promoted(self, name: str, environment: str, *, rollback: bool = False) -> Ticket:
        return admission.promoted(self._workspace, name, environment).but(rollback=rollback)

    def check(self, tickets: Sequence[Ticket], *, again: bool) -> None:
        """Call it before submitting several, so that one refusal starts none of them."""
        for each in tickets:
            admission.vet(self._workspace, each, again)

    def is_filed_since(self, given: Ticket, at: datetime | None) -> bool:
        """Whether a request that began then has already given it a run, so that `again` must not give it another."""
        return bool(at and self._workspace.runs.is_filed_since(given, at))

    def defer(self, tickets: Sequence[Ticket], *, again: bool, by: str) -> list[Run]:
        """File them while Temporal is down. A worker starts them once it is back."""
        from twiceshy.services.starting import defer  # it imports Temporal, which is slow

        self.check(tickets, again=again)
        admitted = [admission.admit(self._workspace, each, again, by, None) for each in tickets]
        return [run if started else defer(self._workspace, run) for run, started in admitted]
