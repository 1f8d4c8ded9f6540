"""Filing tickets, following their runs, and deciding."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from twiceshy.api.operation import Call, ConnectedCall, looking_up, operation
from twiceshy.api.viewing import view
from twiceshy.api.views import RunView
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.model import Model
from twiceshy_core.runs import urgency
from twiceshy_core.runs.records import OPEN, Report, Run, Verb
from twiceshy_core.runs.ticket import Ticket

if TYPE_CHECKING:
    from twiceshy.services.connected import ConnectedServices
    from twiceshy.services.local import Services

_WAIT = 4  # seconds; long enough for `RunService.follow` to ask once whether the workflows still exist
_SERVERS_PAUSE = 0.4  # seconds; all of a server's followers read the store on the thread that its worker uses


class Filed(Model):
    """The answer of any operation that starts runs."""

    runs: tuple[RunView, ...]
    is_deferred: bool
    """Temporal did not answer, so they are only on file."""
    is_replaced: bool
    """One had been deployed before, and another run has replaced it since."""
    joined: tuple[str, ...] = ()
    """The ids of those that had ended, or were waiting for a person, before this request."""
    is_served: bool = False
    """A worker serves the default task queue."""
    needs_worker: bool = False
    """None does, and one of the runs is queued there."""
    is_embedded: bool = False
    warnings: tuple[str, ...] = ()


class Followed(Model):
    runs: tuple[RunView, ...]
    version: str
    is_settled: bool
    """Each has ended, waits for a person, or is queued behind one that does."""


class Decided(Model):
    run: RunView
    refusal: str | None


@operation("POST /tickets/check", "editor", repeatable=True)
def check_ticket(call: Call, ticket: Ticket) -> Ticket:
    """The ticket as it would be filed, with its names spelt as in the config. It changes nothing."""
    return call.services.tickets.admissible(ticket)


@operation("GET /promotions/{id:path}", "viewer")
def show_promotion(call: Call, id: str, environment: str, rollback: bool = False) -> Ticket:
    """The ticket that would promote a run to another environment."""
    return call.services.tickets.promoted(id, environment, rollback=rollback)


@operation("POST /tickets", "editor", repeatable=True)
async def file_tickets(
    call: ConnectedCall, tickets: Annotated[list[Ticket], Field(min_length=1)], again: bool = False
) -> Filed:
    """Start or join the run of each ticket. If one is refused, none is started."""
    services = call.services
    tickets = await asyncio.to_thread(list, map(services.tickets.admissible, tickets))
    await asyncio.to_thread(services.tickets.check, tickets, again=again)
    return await filed(services, [await submit(call, each, again) for each in tickets])


@operation("GET /progress", "viewer")
async def follow_runs(
    call: ConnectedCall, run: Annotated[list[str], Field(min_length=1)], version: str = ""
) -> Followed:
    """Wait a few seconds for these runs to settle, or to differ from the `version` of the last answer."""
    services = call.services
    with looking_up():
        ids = [(await asyncio.to_thread(services.runs.find, each)).id for each in run]
    began = time.monotonic()
    latest: list[Report] = []

    def watch(reports: Sequence[Report]) -> None:
        latest[:] = reports
        if _version(reports) != version or time.monotonic() - began > _WAIT:
            raise _Answer

    is_settled = False
    with suppress(_Answer):
        await services.runs.follow(ids, watch, _SERVERS_PAUSE if call.is_remote else None)
        is_settled = True
    views = await asyncio.to_thread(tuple, (_linked(services, each, call.by.name) for each in latest))
    return Followed(runs=views, version=_version(latest), is_settled=is_settled)


@operation("POST /run-views/{id:path}/decisions", "editor", repeatable=True)
async def decide_run(
    call: ConnectedCall,
    id: str,
    verb: Verb,
    note: str = "",
    question: str | None = None,
    keep: bool = False,
    reverse: bool = False,
    override: bool = False,
) -> Decided:
    """As `POST /api/runs/{id}/decisions`, with the run as `twiceshy` words it."""
    from twiceshy.services.run_records import refusal_of

    runs = call.services.runs
    with looking_up():
        run = await asyncio.to_thread(runs.find, id)
    answer = await runs.decide(
        run,
        verb,
        by=call.by.name,
        note=note,
        question=question,
        keep=keep,
        reverse=reverse,
        override=call.by if override else None,
        once=call.key,
    )
    after = await asyncio.to_thread(lambda: _linked(call.services, runs.report(run.id), call.by.name))
    return Decided(run=after, refusal=refusal_of(answer))


@operation("GET /warnings/{id:path}", "viewer")
async def list_run_warnings(call: ConnectedCall, id: str) -> list[str]:
    """Why the run may not move, such as a task queue that no worker serves."""
    with looking_up():
        run = await asyncio.to_thread(call.services.runs.find, id)
    return await _unserved(call.services, [run])


async def submit(call: ConnectedCall, ticket: Ticket, again: bool) -> Run:
    is_repeat = await asyncio.to_thread(call.services.tickets.is_filed_since, ticket, call.begun_at)
    return await call.services.runs.submit(ticket, again=again and not is_repeat, by=call.by.name)


async def filed(services: "ConnectedServices", runs: Sequence[Run]) -> Filed:
    """`runs` are as `RunService.submit` returned them."""
    from twiceshy.services.workers import has_worker

    answer = await asyncio.to_thread(on_file, services, runs)
    if answer.is_deferred:
        return answer
    views = await asyncio.to_thread(tuple, (_linked(services, services.runs.for_submitter(run)) for run in runs))
    is_served = await has_worker(services.runs)
    return answer.but(
        runs=views,
        joined=tuple(run.id for run in runs if run.status not in ("queued", "running")),
        is_served=is_served,
        needs_worker=not is_served and any(run.status == "queued" and run.task_queue == DEFAULT_QUEUE for run in runs),
        is_embedded=services.engine.embedded,
        warnings=tuple(await _unserved(services, runs)),
    )


def on_file(services: "Services", runs: Sequence[Run]) -> Filed:
    return Filed(
        runs=tuple(view(services.runs.for_submitter(run)) for run in runs),
        is_deferred=any(map(services.runs.is_deferred, runs)),
        is_replaced=services.runs.any_replaced(runs),
    )


class _Answer(Exception):
    """Ends the wait."""


def _version(reports: Sequence[Report]) -> str:
    return sha256("".join(each.model_dump_json() for each in reports).encode()).hexdigest()[:16]


def _linked(services: "ConnectedServices", report: Report, reader: str = "") -> RunView:
    blocked = None
    if blocker := services.runs.blocker(report.run):
        blocked = (
            f"It is queued behind {blocker.ticket.id}, which waits for {'a lock' if blocker.hold else 'a person'}."
        )
        if report.run.is_urgent:
            why = urgency.obstacle(services.runs.report(blocker.id), report.run)
            blocked += f" It does not take over, because {why}. See `twiceshy show {blocker.ticket.id}`."
    return view(report, reader).but(link=services.engine.link(report.run), blocked=blocked)


async def _unserved(services: "ConnectedServices", runs: Sequence[Run]) -> list[str]:
    from twiceshy.services.workers import has_worker

    return [
        f"No worker serves the task queue {queue}. Start one with `twiceshy worker --task-queue {queue}`."
        for queue in sorted({run.task_queue for run in runs if run.status in OPEN} - {DEFAULT_QUEUE})
        if not await has_worker(services.runs, queue)
    ]
