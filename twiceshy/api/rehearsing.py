"""Rehearsing a ticket without deploying it."""

import asyncio
from typing import Annotated, Any

from pydantic import Field

from twiceshy.api.operation import ConnectedCall, looking_up, operation
from twiceshy.api.viewing import view
from twiceshy.api.views import Rows
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.messages.rehearsals import verdict_facts
from twiceshy_core.model import Model
from twiceshy_core.runs.ticket import Ticket

_WAIT = 4  # seconds


class Started(Model):
    id: str
    warning: str | None


class RehearsalView(Model):
    title: str
    passed: bool
    facts: Rows
    last_words: Rows
    data: dict[str, Any]
    """What `--json` prints."""


@operation("POST /rehearsals", "editor", repeatable=True)
async def start_rehearsal(call: ConnectedCall, ticket: Ticket) -> Started:
    """Try the ticket's plan once, on a copy of its environment. Nothing is deployed or stored."""
    from twiceshy.services.workers import has_worker

    services = call.services
    id, queue = await services.rehearsals.start(await asyncio.to_thread(services.tickets.admissible, ticket), call.key)
    is_served = queue == DEFAULT_QUEUE or await has_worker(services.runs, queue)
    warning = f"No worker serves the task queue {queue}. Start one with `twiceshy worker --task-queue {queue}`."
    return Started(id=id, warning=None if is_served else warning)


@operation("GET /rehearsals/{id}", "viewer")
async def follow_rehearsal(
    call: ConnectedCall, id: Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
) -> RehearsalView | None:
    """Wait a few seconds for it to end. Null if it has not."""
    with looking_up():
        verdict = await call.services.rehearsals.verdict(id, _WAIT)
    if not verdict:
        return None
    ticket = verdict.report.run.ticket
    shown = view(verdict.report)
    data = {key: shown.run[key] for key in ("ticket", "playbook", "environment", "revision", "rehearsals")}
    facts = tuple(verdict_facts(verdict))
    return RehearsalView(
        title=f"{ticket.id}: {ticket.playbook} {ticket.revision} on a copy of {ticket.environment}: {verdict.result}",
        passed=verdict.passed,
        facts=facts,
        last_words=shown.last_words,
        data=data | {"passed": verdict.passed, "detail": facts[0][1]},
    )
