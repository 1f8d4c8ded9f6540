"""Turns a webhook's delivery into a run, or into a question on its issue."""

import asyncio
from typing import Protocol

import httpx
from temporalio import activity

from activities.trackers.api import Refused
from activities.trackers.tracker import reach, tell
from twiceshy_core.intake import notices, succession
from twiceshy_core.intake.delivery import Delivery
from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.origins import runs_from
from twiceshy_core.workspace import Workspace


class Submit(Protocol):
    async def __call__(self, ticket: Ticket, *, by: str, origin: Origin) -> Run: ...


class IntakeActivities:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace, submit: Submit) -> None:
        self._http = http
        self._workspace = workspace
        self._submit = submit

    def can_reach(self, origin: Origin) -> bool:
        return bool(reach(origin, self._http, self._workspace))

    @activity.defn
    async def verify_delivery(self, delivery: Delivery) -> Delivery | None:
        """None if it is an outsider's, or has been withdrawn since it was sent."""
        if not (tracker := reach(delivery.origin, self._http, self._workspace)):
            return None
        try:
            return await tracker.verified(delivery)
        except Refused as refusal:
            if refusal.status == 410:  # the issue has been deleted
                return None
            why = self._workspace.redact(str(refusal))
            activity.logger.error("Cannot verify %s: %s. Run `twiceshy doctor`.", delivery.origin.name, why)
            raise  # the ticket waits while someone mends the token

    @activity.defn
    async def admit_delivery(self, delivery: Delivery) -> Delivery:
        """It comes back with a question if its ticket has not gone ahead, or with neither if it is out of date."""
        earlier = await asyncio.to_thread(runs_from, self._workspace.database, delivery.origin)
        delivery = succession.after(earlier, delivery)
        if not (ticket := delivery.ticket):
            return delivery
        try:
            run = await self._submit(ticket, by=delivery.by, origin=delivery.origin)
        except InputError as refusal:
            return delivery.but(question=self._workspace.redact(str(refusal)))
        if not delivery.origin.is_of(run.origin):
            return succession.needing_an_id(delivery, ticket, "asked for elsewhere")
        if run.ticket.flags != ticket.flags:
            return succession.needing_an_id(delivery, ticket, "with other flags")
        return delivery

    @activity.defn
    async def ask_on_tracker(self, delivery: Delivery) -> None:
        if tracker := reach(delivery.origin, self._http, self._workspace):
            await tell(tracker, notices.question(delivery), self._workspace)
