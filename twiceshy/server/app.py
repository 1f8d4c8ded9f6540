"""The web server."""

import asyncio
import logging
import socket
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.routing import Match
from starlette.types import Receive, Scope, Send
from temporalio.service import RPCError

from twiceshy.api.operation import Failed, NotFound
from twiceshy.engine.binary import EngineError
from twiceshy.server import api, operations, slack, webhooks
from twiceshy.server.access import Access
from twiceshy.server.description import describe
from twiceshy.server.pages import site
from twiceshy.server.rate_limits import AddressLimits
from twiceshy.services.changes import Forbidden
from twiceshy.services.config_edits import with_each
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.intake import IntakeService
from twiceshy_core.config.documents import MAX_BYTES
from twiceshy_core.config.settings import Config
from twiceshy_core.model import InputError

_DRAIN = 10  # seconds for requests in flight
_REFUSALS = {Forbidden: 403, NotFound: 404, Failed: 409, InputError: 422}
_log = logging.getLogger(__name__)


def build(services: ConnectedServices, access: Access, intake: IntakeService) -> FastAPI:
    app = FastAPI(title="twiceshy", version=version("twiceshy"), docs_url=None, redoc_url=None)
    app.openapi = partial(describe, app)  # type: ignore[method-assign]

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """200 while tickets can be started, which takes Temporal and the store."""
        await services.check_health()
        return {"status": "ok"}

    @app.exception_handler(Failed)
    @app.exception_handler(InputError)
    async def refuse(_: Request, error: Exception) -> JSONResponse:
        status = next(status for kind, status in _REFUSALS.items() if isinstance(error, kind))
        return JSONResponse({"detail": services.redact(str(error))}, status)

    @app.exception_handler(405)
    async def offer_methods(request: Request, _: Exception) -> JSONResponse:
        """Starlette names only those of the first route that has this path."""
        scopes = [{**request.scope, "method": method} for method in ("GET", "POST", "PUT", "PATCH", "DELETE")]
        allowed = [it["method"] for it in scopes if any(route.matches(it)[0] == Match.FULL for route in app.routes)]
        return JSONResponse({"detail": "Method Not Allowed"}, 405, {"Allow": ", ".join(allowed)})

    async def unavailable(request: Request, error: Exception) -> JSONResponse:
        why = services.redact(str(error))
        _log.error("%s failed: %s", request.url.path, why)
        detail = why if isinstance(error, EngineError) else "Temporal or the store is not answering; try again"
        return JSONResponse({"detail": detail}, 503, {"Retry-After": "3"} if request.method == "GET" else None)

    for outage in (EngineError, RPCError, DBAPIError):
        app.add_exception_handler(outage, unavailable)
    operations.add_to(app, services, access)
    app.include_router(api.router(services, access))
    app.include_router(webhooks.router(services, intake))
    app.include_router(slack.router(services))
    site.add_to(app, services, access)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)
    app.add_middleware(AddressLimits)
    return app


async def serve(services: ConnectedServices, host: str, port: int) -> None:
    """Until cancelled. Requests in flight are then finished."""
    with _listening(host, port) as listener:
        access = Access(services)
        intake = services.new_intake()
        app = _Rebuilt(services, lambda: build(services, access, intake))
        server = _Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=_DRAIN))
        async with asyncio.TaskGroup() as beside:
            beside.create_task(intake.work())
            beside.create_task(with_each(lambda: services.config.slack, lambda: slack.listen(services)))
            serving = asyncio.create_task(server.serve([listener]))
            _log_address(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}", access, services.config)
            try:
                await asyncio.shield(serving)
            finally:
                server.should_exit = True
                await serving


class _Rebuilt:
    """The routes depend on the config, so the first request after an edit builds them afresh."""

    def __init__(self, services: ConnectedServices, build: Callable[[], FastAPI]) -> None:
        self._services = services
        self._build = build
        self._config = services.config
        self._app = build()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (config := self._services.config) is not self._config:
            self._app = self._build()
            self._config = config
        await self._app(scope, receive, send)


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # they belong to the command, which has a worker to drain too


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        why = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(f"Cannot listen on {host}:{port}: {why}. Choose another --port or --host.") from None
    # asyncio sets this only on sockets of its own. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _log_address(address: str, access: Access, config: Config) -> None:
    _log.info("Listening on %s", address)
    for problem in config.secret_problems():
        _log.warning(problem)
    if access.first_token:  # not logged, which would redact it
        print(f"Sign in at {site.sign_in_link(address, access.first_token)}", file=sys.stderr)
