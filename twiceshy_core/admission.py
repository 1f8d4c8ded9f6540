"""Giving a ticket its run."""

from datetime import UTC, datetime

from twiceshy_core import protection
from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import InputError
from twiceshy_core.runs import OPEN, Promotion, Run
from twiceshy_core.ticket import Ticket, resolved
from twiceshy_core.workspace import Workspace


def promoted(workspace: Workspace, name: str, environment: str) -> Ticket:
    """The ticket of the latest run in the environment before this one or, if it follows none, in any other."""
    runs = workspace.runs.named(name)
    target = resolved(runs[-1].ticket.but(environment=environment), workspace.config)
    after = workspace.config.playbooks[target.playbook].environments[target.environment].after
    others = [
        run for run in runs if run.ticket.playbook == target.playbook and run.ticket.environment != target.environment
    ]
    earlier = [run for run in others if run.ticket.environment == after] or others
    if not earlier or earlier[-1].status != "deployed":
        problem = f"its run {earlier[-1].id} is {earlier[-1].status}" if earlier else "it has run nowhere else"
        raise InputError(f"{name} cannot be promoted to {target.environment}: {problem}")
    return earlier[-1].ticket.but(environment=target.environment)


def vet(workspace: Workspace, ticket: Ticket, again: bool) -> Promotion | None:
    """Raise `InputError` if the ticket needs a new run, and its environment refuses that."""
    if not (after := workspace.config.playbooks[ticket.playbook].environments[ticket.environment].after):
        return None
    if (joined := workspace.runs.of(ticket)) and (not again or joined.status in OPEN):
        return joined.promotion
    earlier = workspace.runs.last_tried(ticket.playbook, after, ticket.revision)
    return protection.promotion(ticket, workspace.playbook(ticket.playbook), earlier, datetime.now(UTC))


def admit(workspace: Workspace, ticket: Ticket, again: bool, by: str, origin: Origin | None) -> tuple[Run, bool]:
    """The ticket's one run, and whether its workflow has been started."""
    workspace.lessons.align_with(workspace.config.playbooks)
    environment = workspace.config.playbooks[ticket.playbook].environments[ticket.environment]
    return workspace.runs.admit(
        ticket,
        environment.lock or f"{ticket.playbook}/{ticket.environment}",
        again=again,
        requester=by,
        origin=origin,
        promotion=vet(workspace, ticket, again),
        task_queue=environment.task_queue,
    )
