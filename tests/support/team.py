"""Drives real workflows, on a real Temporal server, as a team would."""

import asyncio
from datetime import UTC, datetime
from functools import cached_property

from twiceshy.services.connected import ConnectedServices
from twiceshy.services.workers import standing
from twiceshy_core.runs import ticket
from twiceshy_core.runs.locks import Lock
from twiceshy_core.store.locks import Locks
from twiceshy_core.workspace import Workspace


async def eventually(probe, seconds=45):
    async with asyncio.timeout(seconds):
        while not (found := probe()):
            await asyncio.sleep(0.05)
    return found


class Team:
    def __init__(self, service, engine):
        self.service = service
        self.engine = engine
        self.client = engine.client
        self.printed = []
        self._worker = None

    @cached_property
    def workspace(self):
        self.service.save()
        return Workspace(self.service.config_path)

    @cached_property
    def services(self):
        return ConnectedServices(self.workspace, self.engine)

    @property
    def runs(self):
        return self.services.runs

    async def start_worker(self):
        async def work():
            async with standing(self.runs, self.printed.append):
                ready.set_result(None)
                await self._stop.wait()

        if not self._worker:
            ready = asyncio.Future()
            self._stop = asyncio.Event()
            self._worker = asyncio.create_task(work())
            for first in (await asyncio.wait([ready, self._worker], return_when="FIRST_COMPLETED"))[0]:
                first.result()  # a worker that cannot start fails the test at once

    async def stop_worker(self):
        if self._worker:
            self._stop.set()
            await self._worker
            self._worker = None

    async def submit(self, number=1, *, again=False, worker=True, by="", **fields):
        if worker:
            await self.start_worker()
        loaded = ticket.load(self.service.ticket(number, **fields), self.workspace.config, self.workspace.redact)
        return (await self.runs.submit(loaded, again=again, by=by)).id

    async def run(self, number=1, **fields):
        return await self.follow(await self.submit(number, **fields))

    async def follow(self, run_id):
        return (await self.runs.follow([run_id], lambda reports: None))[0]

    async def decide(self, run_id, verb, **fields):
        return await self.runs.decide(self.report(run_id).run, verb, **fields)

    async def answer(self, run_id, verb, **fields):
        assert (await self.decide(run_id, verb, **fields)).refusal is None
        return await self.follow(run_id)

    def lock(self, until=None):
        lock = Lock(
            playbook="shop", environment="staging", by="dba", why="vacuum", since=datetime.now(UTC), until=until
        )
        Locks(self.workspace.database).save(lock)
        return lock

    async def unlock(self, lock):
        Locks(self.workspace.database).lift(lock)
        await self.runs.wake(lock)

    def report(self, run_id):
        return self.workspace.runs.report(run_id)

    def lessons(self):
        return [(lesson.status, str(lesson.rule or lesson.text)) for lesson in self.workspace.lessons.all()]

    async def history(self, run_id):
        return await self.client.get_workflow_handle(run_id).fetch_history()
