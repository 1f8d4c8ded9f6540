"""The service under deployment, its flags and Slack. They live in the one process that is never killed."""

import asyncio
from collections import Counter, defaultdict
from pathlib import Path

from aiohttp import web

from activities.commands.descendants import Process
from tests.chaos.moments import Moment
from tests.chaos.record import DATA
from tests.support.slack import FakeSlack

FIRST = "rev-first"
_DIRTY = "error: Dirty database version 7. Fix and force version."


def _supervisor_of(pid):
    """The parent of the command's first process, unless it has been killed and some other process has become that."""
    parent = Process.of(Process.of(pid).session).parent
    return parent if b"activities.commands.supervisor" in Path(f"/proc/{parent}/cmdline").read_bytes() else 0


class Service:
    def __init__(self, record, moments, chance):
        self._record = record
        self._moments = moments
        self._chance = chance
        self._live = defaultdict(lambda: {"migrate": FIRST, "deploy": FIRST})
        self._flags = defaultdict(bool)
        self._probes = Counter()
        self._holders = {}
        self._left = {}
        self.down = set()
        self.slack = FakeSlack()
        self.slack.app.middlewares.append(self._slack)
        self.app = web.Application()
        self.app.router.add_get("/healthz/{ticket}", self._health)
        self.app.router.add_get("/flags/{ticket}", self._flag)
        self.app.router.add_put("/flags/{ticket}/{key}", self._flag)

    def state(self, order):
        """As the ticket left it, since the next one can change things before a person has looked."""
        live = self._left.get(order.id) or self._live[order.environment]
        return f"{live['migrate']} {live['deploy']} {'on' if self._flags[order.flag] else 'off'}"

    async def command(self, reader, writer):
        pid, ticket, verb, step, *value = (await reader.readline()).decode().split()
        order = self._record.orders[ticket]
        if (holder := self._holders.get(order.environment, ticket)) != ticket:
            self._left[holder] = dict(self._live[order.environment])
        self._holders[order.environment] = ticket
        self._left.pop(ticket, None)
        if verb == "read":
            self._record.add(ticket, "read", step)
            await self._moments.reach(Moment("while reading"))
            answer = f"0 {self._live[order.environment][step]}"
        else:
            answer = await self._mutate(order, verb, step, *value, _supervisor_of(int(pid)))
        writer.write(f"{answer}\n".encode())
        writer.close()

    async def _mutate(self, order, verb, step, value, supervisor):
        self._record.add(order.id, verb, step, value=self.state(order))
        effect = "a step's effect" if verb == "run" else "an undo's effect"
        if supervisor:
            await self._moments.reach(Moment(f"before {effect}", order.id, supervisor))
        await asyncio.sleep(self._chance.uniform(0, 0.5))
        error = self._error(order) if (verb, step) == ("run", "migrate") else None
        if not error:
            self._live[order.environment][step] = value
            if supervisor and self._record.of(order.id)[-1].what == verb:  # or it has been killed already
                await self._moments.reach(Moment(f"after {effect}", order.id, supervisor))
        committed = error and order.kind == "half_applied"
        self._record.add(order.id, "end", step, ok=not error, value="committed" if committed else "")
        return f"1 {error}" if error else "0 done"

    def _error(self, order):
        if order.kind == "fixable" and not self._flags[order.flag]:
            return f"error: refusing to run while {order.flag} is off"
        if order.kind == "half_applied":
            return "the last statement failed" if order.playbook == DATA else _DIRTY
        return 'ERROR: syntax error at or near "TABEL"' if order.kind == "bad_migration" else None

    async def _health(self, request):
        order = self._record.orders[request.match_info["ticket"]]
        revision = self._live[order.environment]["deploy"]
        kind = order.kind if revision == order.revision else "healthy"
        self._probes[order.id] += 1
        fails = kind == "dead" or (kind == "flapping" and self._probes[order.id] % 5)
        revision = FIRST if kind == "stale" else revision
        self._record.add(order.id, "health", ok=not fails and kind != "stale", value=revision)
        if kind != "healthy" or revision == order.revision:
            await self._moments.reach(Moment("in a smoke test"))
        return web.Response(status=500 if fails else 200, text=revision)

    async def _flag(self, request):
        order = self._record.orders[request.match_info["ticket"]]
        enabled = (await request.json())["enabled"] if request.method == "PUT" else None
        self._record.add(order.id, "flags", request.method, ok="flags" not in self.down, value=self.state(order))
        if "flags" in self.down:
            return web.Response(status=503)
        if enabled is not None:
            self._flags[order.flag] = enabled
            await self._moments.reach(Moment("after a flag was set"))
        return web.json_response({order.flag: self._flags[order.flag]})

    @web.middleware
    async def _slack(self, request, handler):
        """While it is down, half of the calls take effect all the same."""
        down = "Slack" in self.down
        if not down or self._chance.random() < 0.5:
            answer = await handler(request)
            if request.path.endswith("chat.postMessage"):
                await self._moments.reach(Moment("after a Slack post"))
        return web.Response(status=503) if down else answer
