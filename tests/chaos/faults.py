"""Rounds of faults. In each, the worker is killed alone; then comes a storm; supervisors are killed throughout."""

import asyncio
import os
import signal
import time
from collections import Counter
from contextlib import suppress

from tests.chaos import processes
from tests.chaos.moments import ANY, ELSEWHERE, IN_COMMAND
from tests.support.team import eventually

_ROUND = ("worker", "supervisor", "Temporal", "worker", *("either", "supervisor", "either") * 2)
_STUCK = 600


class Faults:
    def __init__(self, daemons, postgres, service, people, record, moments, chance):
        self._daemons = daemons
        self._postgres = postgres
        self._service = service
        self._people = people
        self._record = record
        self._moments = moments
        self._chance = chance
        self._one_at_a_time = asyncio.Lock()
        self.kills = Counter()
        self.outages = Counter()
        self.recoveries = {"a worker's kill": [], "a storm": []}

    async def inflict(self, kills):
        async with asyncio.TaskGroup() as group:
            for start in range(0, kills, len(_ROUND)):
                victims = _ROUND[: kills - start]
                # All of a round's chance is drawn here, so that a seed's faults do not depend on timing.
                aims = [self._aim(IN_COMMAND) for victim in victims if victim == "supervisor"]
                alone, *storm = (self._blow(victim) for victim in victims if victim != "supervisor")
                storm = self._chance.sample([*storm, ("store", *self._outage())], len(storm) + 1)
                outages = [self._fail(name, *self._outage(latest=30)) for name in ("Slack", "flags")]
                group.create_task(self._kill_supervisors(aims))
                await asyncio.gather(self._kill_daemons(alone, storm), *outages)

    def _tell(self, what):
        print(f"{time.time():.1f} [{self.kills.total()} kills, {len(self._record.orders)} tickets] {what}", flush=True)

    def _aim(self, moments):
        return self._chance.choice(moments), self._chance.uniform(0, 3)

    def _blow(self, victim):
        victim = self._chance.choice(list(self._daemons)) if victim == "either" else victim
        return victim, *self._aim((*IN_COMMAND, *ELSEWHERE, ANY))

    def _outage(self, latest=2):
        return self._chance.uniform(0, latest), self._chance.uniform(1, 6)

    async def _kill_daemons(self, alone, storm):
        await self._kill(*alone, patience=6)
        await self._recover("a worker's kill")
        for number, (victim, *how) in enumerate(storm):
            await (self._fail(victim, *how) if victim == "store" else self._kill(victim, *how, 1 if number else 6))
        await self._recover("a storm")

    async def _kill(self, victim, aim, pause, patience):
        await asyncio.sleep(pause)
        hopes = [] if aim == ANY else [([aim], patience), (IN_COMMAND, patience)]
        async with self._moments.next(*hopes) as moment:
            self._daemons[victim].restart_if_ended()
            self._daemons[victim].kill()
            self._count(victim, moment.name if moment else ANY)

    async def _kill_supervisors(self, aims):
        """The command stays alive for a while afterwards, in which a person may lose patience."""
        for aim, pause in aims:
            await asyncio.sleep(pause)
            async with self._one_at_a_time, self._moments.next(([aim], 20), (IN_COMMAND, _STUCK)) as moment:
                assert moment, "no run has come to a command"
                os.kill(moment.supervisor, signal.SIGKILL)  # of the command that is being held
                self._record.add(moment.ticket, "orphaned")
                self._count("supervisor", moment.name)
                if pause > 1.5:
                    await self._people.send_abort(moment.ticket)
                await asyncio.sleep(2)

    def _count(self, victim, moment):
        self.kills[victim, moment] += 1
        self._tell(f"{victim} killed {moment}")

    async def _fail(self, name, pause, seconds):
        await asyncio.sleep(pause)
        self.outages[name] += 1
        self._tell(f"{name} down for {seconds:.0f} s")
        self._service.down.add(name)
        if name == "store":
            await asyncio.to_thread(self._postgres.crash)
        try:
            await asyncio.sleep(seconds)
        finally:
            if name == "store":
                await asyncio.to_thread(self._postgres.resume)
            self._service.down.remove(name)

    async def _recover(self, fault):
        """Time each run that was under way, until a new worker has called the service or noted a step for it."""
        since = time.monotonic()
        runs = self._people.runs
        await asyncio.sleep(0.5)  # for the last look at what the dead worker wrote
        stalled = {ticket: run for ticket, run in runs.items() if run.status == "running"}
        await processes.ready(self._daemons["worker"])
        seen = len(self._record.events)

        async def moved(ticket):
            def has_moved():
                called = (event for event in self._record.events[seen:] if event.what not in ("end", "orphaned"))
                return runs[ticket] != stalled[ticket] or any(event.ticket == ticket for event in called)

            with suppress(TimeoutError):  # the judge finds a run that never moves
                await eventually(has_moved, _STUCK)
            self.recoveries[fault].append((time.monotonic() - since, f"{ticket}, {stalled[ticket].doing}"))

        await asyncio.gather(*map(moved, stalled))
