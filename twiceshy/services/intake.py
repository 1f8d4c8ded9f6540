"""Takes in what a tracker delivers, once the server has checked its signature."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib.metadata import version
from typing import Literal

from sqlalchemy.exc import SQLAlchemyError
from temporalio.service import RPCError
from temporalio.worker import Worker

import worker
from activities.checks.smoke import http_client
from activities.interceptor import ActivityInterceptor
from activities.trackers.intake import IntakeActivities
from twiceshy.engine.connection import Unreachable
from twiceshy.services.config_edits import with_each
from twiceshy.services.runs import RunService
from twiceshy.services.starting import DEFERRED, promptly
from twiceshy_core.intake.delivery import Delivery, Ignored
from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import Model
from twiceshy_core.store.outbox import Outbox
from twiceshy_core.store.withdrawals import Withdrawals
from workflows.intake import IntakeWorkflow

_QUEUE = "twiceshy-intake"
_RESEND = 10  # seconds
_log = logging.getLogger(__name__)


class DeliveryResult(Model):
    result: Literal["accepted", "unclear"]
    detail: str


class IntakeService:
    def __init__(self, runs: RunService) -> None:
        self._workspace = runs.workspace
        self._client = runs.engine.client
        self._http = http_client()
        self._activities = IntakeActivities(self._http, runs.workspace, runs.submit)
        self._outbox = Outbox(runs.workspace.database, "delivery", Delivery)
        self._withdrawals = Withdrawals(runs.workspace.database)

    async def work(self) -> None:
        """Until cancelled."""
        async with self._http:
            await with_each(self._has_tracker, self._work_on_deliveries)

    async def take(self, delivery: Delivery) -> DeliveryResult:
        """By the time this returns, Temporal or the store has the run or the delivery. The tracker is not called."""
        name = delivery.origin.name
        can_reach = self._activities.can_reach(delivery.origin)
        delivery = delivery.arriving(datetime.now(UTC)) if can_reach else delivery
        if await asyncio.to_thread(self._withdrawals.covers, delivery.origin):
            if not can_reach:
                raise Ignored("the issue has stopped being a ticket since; if it is one again, edit it")
            delivery = delivery.but(is_late=True)
        if not delivery.is_unverified:
            delivery = await self._activities.admit_delivery(delivery)
            if not delivery.ticket and not delivery.question:
                raise Ignored("a later version of the issue has had a run")
        elif not can_reach:
            login = delivery.unverified_sender or delivery.unverified_author
            why = f"{login} is not known to have write access; set intake.github.token_env, or add them to `users`"
            _log.warning("Ignored %s: %s", name, why)
            raise Ignored(why)
        is_deferred = await asyncio.to_thread(self._is_deferred, delivery)
        if can_reach and (delivery.question or delivery.is_unverified):
            try:
                await self._send(delivery)
            except Unreachable:
                is_deferred = True
                key = sha256(delivery.model_dump_json().encode()).hexdigest()
                await asyncio.to_thread(self._outbox.add, key, delivery)
        if delivery.question:
            _log.warning("%s deploys nothing: %s", name, " ".join(delivery.question.split()))
            return DeliveryResult(result="unclear", detail=delivery.question)
        return DeliveryResult(result="accepted", detail=f"{name}: {DEFERRED}" if is_deferred else name)

    async def withdraw(self, origin: Origin) -> None:
        """Without a token, this is all that can tell a redelivered event from a live one."""
        await asyncio.to_thread(self._withdrawals.save, origin)

    def _has_tracker(self) -> bool:
        return any(settings for _, settings in self._workspace.config.intake)

    async def _work_on_deliveries(self) -> None:
        """Deliveries have a worker of their own, since only a server can submit their tickets."""
        if not self._has_tracker():
            return
        activities = self._activities
        async with Worker(
            self._client,
            task_queue=_QUEUE,
            build_id=version("twiceshy"),
            workflows=[IntakeWorkflow],
            workflow_runner=worker.RUNNER,
            max_cached_workflows=0,  # they are short, and none then waits for a server that has gone
            activities=[activities.verify_delivery, activities.admit_delivery, activities.ask_on_tracker],
            interceptors=[ActivityInterceptor(self._workspace.redact)],
            graceful_shutdown_timeout=timedelta(seconds=5),
        ):
            await self._keep_resending()

    def _is_deferred(self, delivery: Delivery) -> bool:
        runs = self._workspace.runs
        run = delivery.ticket and runs.of(delivery.ticket)
        return bool(run and run.doing == DEFERRED and runs.unstarted(run.id))

    async def _send(self, delivery: Delivery) -> None:
        async with promptly():
            await self._client.start_workflow(
                IntakeWorkflow.run,
                id=f"intake:{delivery.origin.name}",
                task_queue=_QUEUE,
                start_signal="deliver",
                start_signal_args=[delivery],
            )

    async def _keep_resending(self) -> None:
        """One that is sent twice joins its run, as a tracker's own redelivery does."""
        while True:
            try:
                for key, delivery in (await asyncio.to_thread(self._outbox.all)).items():
                    await self._send(delivery.arriving(datetime.now(UTC)))
                    await asyncio.to_thread(self._outbox.remove, key)
            except (SQLAlchemyError, RPCError, Unreachable) as error:
                _log.warning("Cannot pass on the deliveries that wait: %s", str(error).partition("\n")[0])
            await asyncio.sleep(_RESEND)
