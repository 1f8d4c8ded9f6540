"""Runs operations in this process, as whoever is typing."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, cast

from twiceshy.api.operation import Call, ConnectedCall, Failed, Request
from twiceshy.api.viewing import view
from twiceshy.cli.backend import Backend, R, Session
from twiceshy.cli.output import console, say
from twiceshy.cli.progress import Progress
from twiceshy.services.local import open_services
from twiceshy.services.whoami import operator
from twiceshy.services.workers import temporary_worker

if TYPE_CHECKING:
    from twiceshy.services.connected import ConnectedServices

_ALL = 1_000_000_000


class Local(Backend):
    def __init__(self, config: Path, *, forgiving: bool) -> None:
        self._call = Call(open_services(config, forgiving=forgiving), operator())
        workspace = self._call.services.runs.workspace
        self.private_home = None if workspace.database.shared else workspace.home

    def call(self, request: Request[R]) -> R:
        if not request.operation.needs_temporal:
            return cast(R, request.run(self._call))
        if not request.operation.route.needs_worker:
            return self.in_session(lambda session: session.call(request))
        return self._with_worker(lambda session: session.call(request))

    def every(self, request: Request[list[R]], most: int | None = None) -> list[R]:
        return self.call(Request(request.operation, request.arguments | {"limit": most or _ALL}))

    def in_session(self, body: Callable[["_Session"], Awaitable[R]], offline: Callable[[Call], R] | None = None) -> R:
        from twiceshy.cli.session import run_connected  # Temporal is slow to import, and bad input is refused at once
        from twiceshy.engine.binary import EngineError

        async def connected(services: "ConnectedServices") -> tuple[R]:
            return (await body(_Session(services)),)

        instead = (lambda: (offline(self._call),)) if offline else None
        try:
            answer = run_connected(self._call.services, connected, offline=instead)
        except EngineError as error:
            raise Failed(str(error)) from None
        if not answer:
            raise Failed("Open runs are paused where they are, not undone. `twiceshy worker` carries them on.")
        return answer[0]

    def catch_up(self) -> None:
        async def tell(session: _Session) -> None:
            while self._call.later:
                await self._call.later.pop(0)(session.services)

        if self._call.later:
            self._with_worker(tell)

    def _with_worker(self, body: Callable[["_Session"], Awaitable[R]]) -> R:
        async def work(session: _Session) -> R:
            progress = Progress(console(stderr=True))
            runs = session.services.runs
            for run in runs.open():
                progress.skip(view(runs.report(run.id)))

            async def finish() -> None:
                with progress.showing():
                    await session.finish(progress)  # the worker may have taken up a deployment

            async with session.working():
                try:
                    answer = await body(session)
                except Exception:  # but not Ctrl-C, which leaves at once
                    await finish()
                    raise
                await finish()
                return answer

        return self.in_session(work)


class _Session(Session):
    def __init__(self, services: "ConnectedServices") -> None:
        self.services = services
        self.is_embedded = services.engine.embedded

    async def call(self, request: Request[R]) -> R:
        answer = request.run(ConnectedCall(self.services, operator()))
        return cast(R, await answer if request.operation.needs_temporal else answer)

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        async with temporary_worker(self.services.runs) as self._worker:
            yield

    async def finish(self, progress: Progress, mine: Sequence[str] = ()) -> bool:
        carried = await self._worker.finish(lambda reports: progress(map(view, reports)))
        for report in carried or ():
            if report.run.id not in mine:
                say(f"No other worker was up, so this one also carried on {view(report).title}")
        return carried is not None
