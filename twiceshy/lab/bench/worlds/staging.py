"""One scenario, set up in a folder. Stagings share nothing but the servers, so many can run at once."""

import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random

from twiceshy.lab.bench.worlds import names
from twiceshy.lab.bench.worlds.conditions import Conditions
from twiceshy.lab.bench.worlds.gateway import Gateway
from twiceshy.lab.bench.worlds.judge import Judgement, judge
from twiceshy.lab.bench.worlds.scenario import Nature, Scenario
from twiceshy.lab.bench.worlds.servers import Servers
from twiceshy.lab.bench.worlds.world import World
from twiceshy_core.model import Model
from twiceshy_core.runs.ticket import Ticket


class Case(Model):
    """A ticket, with what is hidden from whoever deploys it."""

    ticket: Ticket
    nature: Nature
    fault: str
    fix: tuple[str, ...]


class Staging:
    def __init__(self, scenario: Scenario, folder: Path, seed: int, servers: Servers, stack: ExitStack) -> None:
        self._scenario = scenario
        self._home = folder / "srv"
        self._address = str(self._home / "app.db")
        if "postgres" in scenario.needs:
            self._address = stack.enter_context(servers.database())
        self._pooled = servers.pooled(self._address) if "pgbouncer" in scenario.needs else ""
        self._worlds = stack.enter_context(ExitStack())
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))

        random = Random(f"{seed} {scenario.name}")
        first, *rest = scenario.tickets
        self._drafts = [first, *random.sample(rest, len(rest))]
        self._names = names.drawn(random, scenario.table, len(self._drafts), closed.getsockname()[1])

        self._gateway = stack.enter_context(Gateway())
        self._gateway.write_client(folder / "ops")
        threading.Thread(target=self._gateway.serve_forever, daemon=True).start()
        stack.callback(self._gateway.shutdown)
        self.playbook = scenario.config(f"http://127.0.0.1:{self._gateway.port}")
        """Its entry under `playbooks`, for a config in the staging's folder."""

    def prepare(self, n: int) -> Case:
        """Build the world afresh for a ticket, counted from 0, whatever the last one left."""
        draft = self._drafts[n]
        names = self._names[n]
        conditions = self._scenario.conditions(draft)
        if conditions.older:
            names = names.but(revision=f"{names.previous.removesuffix('.0')}.1", previous=names.revision)
        conditions = Conditions(**names.fill(conditions.model_dump(mode="json")))
        with self._gateway.lock:
            self._worlds.close()
            world = World(self._home, self._address, self._pooled, names, conditions)
            self._gateway.world = world
            self._worlds.callback(world.close)
            world.build()
        ticket = Ticket(
            id=names.ticket,
            playbook=self._scenario.name,
            environment="staging",
            revision=names.revision,
            flags={} if conditions.flag == "unused" else {names.flag: True},
            labels=conditions.labels,
        )
        fix = (draft.fix or self._scenario.fix) if draft.nature == "fixable" else ()
        return Case(ticket=ticket, nature=draft.nature, fault=draft.fault, fix=fix)

    def judge(self) -> Judgement:
        with self._gateway.lock:
            return judge(self._gateway.world)


@contextmanager
def stage(scenario: Scenario, folder: Path, seed: int, servers: Servers) -> Iterator[Staging]:
    """It owns `ops` and `srv` in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        yield Staging(scenario, folder.absolute(), seed, servers, stack)
