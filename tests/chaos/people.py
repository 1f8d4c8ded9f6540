"""A team that keeps every environment busy with tickets, and answers each wait with care."""

import asyncio
from contextlib import suppress
from itertools import cycle

from sqlalchemy.exc import DBAPIError
from temporalio.client import WorkflowExecutionStatus
from temporalio.service import RPCError

from tests.chaos.moments import Moment
from tests.chaos.record import BROKEN, DATA, Order
from tests.support.team import eventually
from twiceshy_core.runs.records import OPEN
from twiceshy_core.runs.ticket import Ticket

PLAYBOOKS = 30
_TICKETS_A_PLAYBOOK = 10  # then a new one, which has its lesson still to learn


async def insist(attempt):
    """Try again until the store and Temporal are back."""
    while True:
        with suppress(DBAPIError, RPCError):
            return await attempt()
        await asyncio.sleep(0.5)


class People:
    def __init__(self, run_service, service, record, moments, chance):
        self._run_service = run_service
        self._service = service
        self._record = record
        self._moments = moments
        self._chance = chance
        self.filing = True
        self.runs = {}
        """Each ticket's run, as last seen."""

    async def keep_busy(self, environment):
        while self.filing:
            number = len(self._record.orders)
            kind = ("fixable", self._chance.choice(BROKEN), "healthy", "fixable", "healthy")[number % 5]
            order = Order(f"T{number}", f"shop{number // _TICKETS_A_PLAYBOOK % PLAYBOOKS}", environment, kind)
            self._record.orders[order.id] = order
            await self._see_through(order)

    async def keep_migrating(self, rows):
        """However short the run, the first two are filed: they are the ones that could lose or double rows."""
        for number, kind in enumerate(cycle(("dead", "half_applied", "healthy", "healthy"))):
            if number >= 2 and not self.filing:
                return
            order = Order(f"T{len(self._record.orders)}", DATA, DATA, kind)
            self._record.orders[order.id] = order
            await asyncio.to_thread(rows.release, order)
            await self._see_through(order)

    async def send_abort(self, ticket):
        """Sent while a command's outcome is open, so it must undo nothing."""
        run = await eventually(lambda: self.runs.get(ticket), 120)
        await insist(lambda: self._run_service.engine.client.get_workflow_handle(run.id).signal("abort"))

    async def look(self):
        while True:
            following = [run.id for run in self.runs.values() if run.status in OPEN]
            with suppress(DBAPIError):
                for run in await asyncio.to_thread(self._read, following):
                    self.runs[run.ticket.id] = run
                    if run.doing.startswith("reflecting"):
                        await self._moments.reach(Moment("in a reflection"))
            await asyncio.sleep(0.2)

    async def last_posts(self):
        """A workflow completes once it has told Slack."""
        for run in self.runs.values():
            handle = self._run_service.engine.client.get_workflow_handle(run.id)
            while (await insist(handle.describe)).status == WorkflowExecutionStatus.RUNNING:
                await asyncio.sleep(0.2)

    def _read(self, ids):
        runs = self._run_service.workspace.runs
        still_open = {run.id: run for run in runs.open()}
        return [still_open.get(run_id) or runs.report(run_id).run for run_id in ids]

    async def _see_through(self, order):
        named = {name: getattr(order, name) for name in ("id", "playbook", "environment", "revision")}
        ticket = Ticket(**named, flags={order.flag: True})
        run = await insist(lambda: self._run_service.submit(ticket))
        self.runs[order.id] = run
        while run.status in OPEN:
            if run.question:
                await self._answer(order, run)
            await asyncio.sleep(0.1)
            run = self.runs[order.id]
        self._record.add(order.id, "closed", run.status, value=self._service.state(order))

    async def _answer(self, order, run):
        self._record.add(order.id, "asked", run.question.reason, value=run.question.why)
        await eventually(lambda: "flags" not in self._service.down)
        verb = self._choice(order, run.question)
        self._record.add(order.id, "answered", verb)
        handle = self._run_service.engine.client.get_workflow_handle(run.id)
        # A worker that dies just after it has shown a question asks it again, and refuses an answer sent in between.
        sent = 0
        while self.runs[order.id].milestone == run.milestone:
            report = await insist(lambda: asyncio.to_thread(self._run_service.workspace.runs.report, run.id))
            if sum(each.receipt == run.milestone and bool(each.refusal) for each in report.decisions) >= sent:
                await insist(lambda: handle.signal(verb, {"question": run.milestone, "receipt": run.milestone}))
                sent += 1
            await asyncio.sleep(0.5)

    def _choice(self, order, question):
        if order.kind not in BROKEN:
            done = self._service.state(order) == f"{order.revision} {order.revision} on"
            return "resolve" if done else "resume"
        if question.id != "q1" or order.kind == "half_applied":
            return "abort"
        # `resolve` is the one careless answer: nobody has fixed anything, so it must not pass.
        return self._chance.choice(("abort", "resume" if question.reason == "unsafe_state" else "resolve"))
