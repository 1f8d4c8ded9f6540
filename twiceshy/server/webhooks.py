"""GitHub's, Gitea's and Jira's webhooks."""

import asyncio
import hmac
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib.metadata import version
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from sqlalchemy.exc import SQLAlchemyError
from temporalio.service import RPCError
from temporalio.worker import Worker

import worker
from activities.checks.smoke import http_client
from activities.interceptor import ActivityInterceptor
from activities.trackers.intake import IntakeActivities
from twiceshy.engine.connection import Unreachable
from twiceshy.server.rate_limits import RateLimit
from twiceshy.services.runs import RunService
from twiceshy.services.starting import DEFERRED, promptly
from twiceshy_core.config.auth import secret
from twiceshy_core.intake.delivery import Delivery, Ignored
from twiceshy_core.intake.github import GitHubRules
from twiceshy_core.intake.jira import JiraRules
from twiceshy_core.store.outbox import Outbox
from workflows.intake import IntakeWorkflow

_QUEUE = "twiceshy-intake"
_RESEND = 10  # seconds
_log = logging.getLogger(__name__)


class Webhooks:
    def __init__(self, desk: RunService) -> None:
        self._desk = desk
        self._intake = desk.workspace.config.intake
        self._http = http_client()
        self._reception = IntakeActivities(self._http, desk.workspace, desk.submit)
        self._allowance = RateLimit(120, "tickets from one sender")
        self._outbox = Outbox(desk.workspace.database, "delivery", Delivery)

    def router(self) -> APIRouter:
        routes = APIRouter(prefix="/webhooks", include_in_schema=False)
        workspace = self._desk.workspace
        if github := self._intake.github:
            read = GitHubRules(github, workspace.config, workspace.redact).read
            routes.post("/github")(self._endpoint("X-Hub-Signature-256", github.secret_env, read))
        if jira := self._intake.jira:
            read = JiraRules(jira, workspace.config, workspace.redact).read
            routes.post("/jira")(self._endpoint("X-Hub-Signature", jira.secret_env, read))
        return routes

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Deliveries have a worker of their own, since only a server can submit their tickets."""
        reception = self._reception
        async with self._http, AsyncExitStack() as stack:
            if any(settings for _, settings in self._intake):
                clerk = Worker(
                    self._desk.engine.client,
                    task_queue=_QUEUE,
                    build_id=version("twiceshy"),
                    workflows=[IntakeWorkflow],
                    workflow_runner=worker.RUNNER,
                    max_cached_workflows=0,  # they are short, and none then waits for a server that has gone
                    activities=[reception.verify_delivery, reception.admit_delivery, reception.ask_on_tracker],
                    interceptors=[ActivityInterceptor(self._desk.workspace.redact)],
                    graceful_shutdown_timeout=timedelta(seconds=5),
                )
                await stack.enter_async_context(clerk)
                stack.callback(asyncio.create_task(self._keep_resending()).cancel)
            yield

    def _endpoint(self, header: str, variable: str, read: Callable[[object], Delivery]) -> Callable[..., object]:
        async def receive(request: Request) -> JSONResponse:
            raw = await request.body()
            if not _is_signed(raw, request.headers.get(header, ""), secret(variable)):
                raise HTTPException(401, f"{header} is missing, or was not made with the webhook's secret")
            try:
                return await self._take(await asyncio.to_thread(lambda: read(_payload(raw))))
            except Ignored as why:
                return JSONResponse({"result": "ignored", "detail": str(why)})
            except ValidationError as error:
                place = ".".join(map(str, error.errors()[0]["loc"])) or "the body"
                raise HTTPException(400, f"{place} is not as the tracker sends it") from None

        return receive

    async def _take(self, delivery: Delivery) -> JSONResponse:
        """By the time this returns, Temporal or the store holds the run or the delivery. The tracker is not called."""
        name = delivery.origin.name
        can_reach = self._reception.can_reach(delivery.origin)
        self._allowance.spend(delivery.origin.tracker, delivery.by)
        delivery = delivery.arriving(datetime.now(UTC)) if can_reach else delivery
        if not delivery.is_unverified:
            delivery = await self._reception.admit_delivery(delivery)
            if not delivery.ticket and not delivery.question:
                raise Ignored("a later version of the issue has had a run")
        elif not can_reach:
            login = delivery.unverified_sender or delivery.unverified_author
            _log.warning("Ignored %s: %s", name, why := f"without a token, {login} is not known to be a member")
            raise Ignored(why)
        is_deferred = await asyncio.to_thread(self._is_deferred, delivery)
        if can_reach and (delivery.question or delivery.is_unverified):
            try:
                await self._send(delivery)
            except Unreachable:
                is_deferred = True
                await asyncio.to_thread(
                    self._outbox.add, sha256(delivery.model_dump_json().encode()).hexdigest(), delivery
                )
        if delivery.question:
            _log.warning("%s deploys nothing: %s", name, " ".join(delivery.question.split()))
            return JSONResponse({"result": "unclear", "detail": delivery.question})
        return JSONResponse({"result": "accepted", "detail": f"{name}: {DEFERRED}" if is_deferred else name}, 202)

    def _is_deferred(self, delivery: Delivery) -> bool:
        runs = self._desk.workspace.runs
        run = delivery.ticket and runs.of(delivery.ticket)
        return bool(run and run.doing == DEFERRED and runs.unstarted(run.id))

    async def _send(self, delivery: Delivery) -> None:
        async with promptly():
            await self._desk.engine.client.start_workflow(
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


def _is_signed(raw: bytes, signature: str, key: str) -> bool:
    expected = "sha256=" + hmac.new(key.encode(), raw, "sha256").hexdigest()
    return bool(key) and hmac.compare_digest(expected.encode(), signature.strip().lower().encode())


def _payload(raw: bytes) -> object:
    if raw.startswith(b"payload="):  # GitHub's default content type is a form
        raw = unquote_to_bytes(raw.removeprefix(b"payload=").replace(b"+", b" "))
    try:
        return json.loads(raw, parse_int=str, parse_float=str)  # a revision stays as it was typed
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body is not JSON, or is nested too deeply") from None
