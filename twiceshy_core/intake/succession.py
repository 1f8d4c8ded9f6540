"""How a delivery stands to the runs that its issue has already started. Events come late, twice and out of order."""

from collections.abc import Sequence

from twiceshy_core.intake.delivery import Delivery
from twiceshy_core.intake.settings import same
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.ticket import Ticket


def after(earlier: Sequence[Run], delivery: Delivery) -> Delivery:
    """Without its ticket if that must not be submitted, and then with a question unless it is merely out of date."""
    if not (ticket := delivery.ticket) or not earlier:
        return delivery
    its_own = [run for run in earlier if same(run.ticket.id, ticket.id)]
    if its_own and _wanted(its_own[-1].ticket) == _wanted(ticket):
        return delivery
    if its_own and (latest := its_own[-1].origin) and latest.follows(delivery.origin):
        return delivery.but(ticket=None)
    if delivery.only_corrects:
        question = "This issue has had a run. To start another, move it into its status again."
        return delivery.but(ticket=None, question=question)
    here = [run for run in its_own if _wanted(run.ticket)[:2] == _wanted(ticket)[:2]]
    goes_back = any(run.ticket.revision == ticket.revision for run in here[:-1])
    if goes_back and delivery.origin.follows(here[-1].origin):  # it would join the old run, and deploy nothing
        return needing_an_id(delivery, ticket, f"from before {here[-1].ticket.revision}")
    return delivery


def needing_an_id(delivery: Delivery, ticket: Ticket, how: str) -> Delivery:
    question = f"{ticket.id} already has a run of this revision, {how}. Give this one a new `id`."
    return delivery.but(ticket=None, question=question)


def _wanted(ticket: Ticket) -> tuple[object, ...]:
    return ticket.playbook, ticket.environment, ticket.revision, ticket.flags
