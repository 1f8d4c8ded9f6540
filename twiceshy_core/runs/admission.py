"""Giving a ticket its run."""

from datetime import UTC, datetime

from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import InputError
from twiceshy_core.runs import protection
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import OPEN, Promotion, Report, Rollback, Run
from twiceshy_core.runs.ticket import Ticket, resolved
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
    if earlier[-1].is_rollback:
        command = f"twiceshy rollback {target.playbook} {target.environment}"
        raise InputError(f"{name} is a rollback, which cannot be promoted; use `{command}`")
    return earlier[-1].ticket.but(environment=target.environment, hotfix=False)


def vet(workspace: Workspace, ticket: Ticket, again: bool) -> Promotion | None:
    """Raise `InputError` if the ticket needs a new run, and its environment refuses that."""
    if not workspace.database.exists:  # `plan` must not make a store
        return _promotion(workspace, ticket)
    if joined := _joined(workspace, ticket, again):
        return joined.promotion
    Places(workspace).lock_for(ticket)
    return _promotion(workspace, ticket)


def admit(
    workspace: Workspace, ticket: Ticket, again: bool, by: str, origin: Origin | None, rollback: Rollback | None = None
) -> tuple[Run, bool]:
    """The ticket's one run, and whether its workflow has been started."""
    workspace.lessons.align_with(workspace.config.playbooks)
    if joined := _joined(workspace, ticket, again, origin):
        return joined, not workspace.runs.unstarted(joined.id)
    places = Places(workspace)
    places.remember()
    return workspace.runs.admit(
        ticket,
        places.lock_for(ticket),
        again=again or ticket.rollback,
        requester=by,
        origin=origin,
        promotion=None if rollback and rollback.source else _promotion(workspace, ticket, by, origin),
        rollback=rollback,
        task_queue=workspace.config.playbooks[ticket.playbook].environments[ticket.environment].task_queue,
    )


def as_of_now(workspace: Workspace, report: Report) -> Report:
    """For whoever files a ticket whose run has ended: what that run saw is not live once another has deployed."""
    run = report.run
    if not (since := outdated(workspace, run)):
        return report
    return report.but(run=run.but(live={}, before={}, doing=f"{run.doing} {since}"))


def outdated(workspace: Workspace, run: Run) -> str | None:
    if run.status in OPEN or not (later := workspace.runs.replacement(run)):
        return None
    return f"That is no longer what is live: {later.ticket.id} has deployed {later.ticket.revision} there since."


def _joined(workspace: Workspace, ticket: Ticket, again: bool, origin: Origin | None = None) -> Run | None:
    run = workspace.runs.of(ticket)
    if run and run.status == "queued" and ticket.hotfix and not run.is_urgent:
        raise InputError(
            f"{ticket.id} is already queued, and not as a hotfix. `twiceshy abort {ticket.id}`, and then file it "
            "with --hotfix --again"
        )
    if not run or run.status in OPEN:
        return run
    if again:
        return None
    if not ticket.rollback:
        return run
    # A rollback repeats only itself. A tracker sends its events again unasked, and that must not roll back again.
    is_repeat = run.ticket.rollback and (origin or not workspace.runs.replacement(run))
    return run if is_repeat else None


def _promotion(workspace: Workspace, ticket: Ticket, by: str = "", origin: Origin | None = None) -> Promotion | None:
    if not (after := workspace.config.playbooks[ticket.playbook].environments[ticket.environment].after):
        return None
    earlier = workspace.runs.last_tried(ticket.playbook, after, ticket.revision)
    promotion = protection.promotion(ticket, workspace.playbook(ticket.playbook), earlier, datetime.now(UTC))
    assert earlier
    # Another ticket may have deployed the revision there since this one did.
    attempts = [*workspace.runs.attempts(earlier.run.ticket), *workspace.runs.attempts(ticket.but(environment=after))]
    return promotion.but(requesters=protection.requesters(by, origin, attempts, workspace.config.users))
