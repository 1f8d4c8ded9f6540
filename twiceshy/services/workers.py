"""Which process does a home's work.

Commands inherit the environment of the worker that runs them. So while a standing worker is up, `run` and the
decisions leave the work to it, and step in only if it goes. They never serve an environment's own task queue.
"""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.file_locks import is_held, lock
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import Report, Run
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from twiceshy.services.runs import RunService, Watcher

_ANY = "workers.lock"
_STANDING = "standing.lock"
_STANDING_WORKER = "twiceshy worker"
_DRAIN = timedelta(seconds=10)
_RECONCILE = 10  # seconds


async def has_worker(runs: "RunService", queue: str = DEFAULT_QUEUE) -> bool:
    if queue != DEFAULT_QUEUE:
        return bool(await runs.engine.workers(queue))
    return is_held(runs.workspace.home / _ANY) or await _has_remote_standing_worker(runs)


async def _has_remote_standing_worker(runs: "RunService") -> bool:
    workers = await runs.engine.workers(DEFAULT_QUEUE) if runs.workspace.database.shared else []
    return any(identity.startswith(_STANDING_WORKER) for identity in workers)


def claim_home(workspace: Workspace) -> None:
    """A worker runs commands in its own config's folder, so a home that is in use must not serve another config."""
    marker = workspace.home / "config-path"
    mine = workspace.config_path  # as given, since an edit may point a link elsewhere
    with lock(workspace.home / "config-path.lock"):
        owner = Path(marker.read_text()) if marker.exists() else mine
        is_another = owner.exists() and owner.resolve() != mine.resolve()
        if is_another and (is_held(workspace.home / _ANY) or workspace.runs.open()):
            raise InputError(f"{workspace.home} is in use by {owner}; give {mine} a TWICESHY_HOME of its own")
        marker.write_text(str(mine))


@asynccontextmanager
async def standing(
    runs: "RunService",
    echo: Callable[[Report], None],
    queues: Sequence[str] = (DEFAULT_QUEUE,),
    drain: timedelta = _DRAIN,
) -> AsyncIterator[None]:
    import worker  # slow to import, and bad input is refused at once

    identity = f"{_STANDING_WORKER} {os.getpid()}@{socket.gethostname()}"
    async with worker.running(runs.engine.client, runs.workspace, runs.engine.link, echo, queues, identity, drain):
        with ExitStack() as presence:
            for name in (_ANY, _STANDING) if DEFAULT_QUEUE in queues else ():
                presence.enter_context(lock(runs.workspace.home / name, shared=True))
            yield


async def keep_reconciled(runs: "RunService", queues: Sequence[str]) -> None:
    """The store may have been restored while no worker was up, so the first look is a thorough one."""
    thorough = True
    while True:
        try:
            await runs.recovery.reconcile(queues, thorough=thorough)
            thorough = False
        except Exception as error:
            problem = runs.workspace.redact(str(error)).partition("\n")[0]
            logging.getLogger("twiceshy").warning("Cannot compare the store with Temporal: %s", problem)
        await asyncio.sleep(_RECONCILE)


@dataclass
class TemporaryWorker:
    _runs: "RunService"
    _presence: BinaryIO

    async def finish(self, watch: "Watcher") -> list[Report] | None:
        """Leave no deployment half done: the last worker to go first sees them through, and returns their reports."""
        from twiceshy.services.rehearsals import RehearsalService  # it imports Temporal, which is slow

        self._presence.close()
        if await has_worker(self._runs):
            return None
        reports = []
        while remaining := self._remaining():
            reports += await self._runs.follow([run.id for run in remaining], watch)
        await RehearsalService(self._runs.workspace, self._runs.engine.client).wait_for_copies()
        return reports

    def _remaining(self) -> list[Run]:
        """The runs in progress that need no worker of another task queue."""
        in_progress = self._runs.in_progress()
        theirs = {run.lock for run in in_progress if run.task_queue != DEFAULT_QUEUE}
        return [run for run in in_progress if run.lock not in theirs]


@asynccontextmanager
async def temporary_worker(runs: "RunService") -> AsyncIterator[TemporaryWorker]:
    """A worker for the length of one command. It starts only while no standing worker is up."""
    over = asyncio.Event()

    async def work() -> None:
        while is_held(runs.workspace.home / _STANDING) or await _has_remote_standing_worker(runs):
            with suppress(TimeoutError):
                await asyncio.wait_for(over.wait(), 0.5)
                return
        import worker

        async with worker.running(runs.engine.client, runs.workspace, runs.engine.link, lambda report: None):
            reconciling = asyncio.create_task(keep_reconciled(runs, [DEFAULT_QUEUE]))
            try:
                await over.wait()
            finally:
                reconciling.cancel()

    await runs.starter.start_deferred()
    working = asyncio.create_task(work())
    me = asyncio.current_task()
    working.add_done_callback(lambda _: over.is_set() or (me and me.cancel()))  # a dead worker must not be waited for
    try:
        with lock(runs.workspace.home / _ANY, shared=True) as presence:
            yield TemporaryWorker(runs, presence)
    finally:
        over.set()
        await working
