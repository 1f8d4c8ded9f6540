"""Sets up a chaos run, and sees it through."""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from random import Random
from unittest.mock import patch

from aiohttp.test_utils import TestServer

from tests.chaos import processes
from tests.chaos.faults import Faults
from tests.chaos.moments import Moments
from tests.chaos.people import PLAYBOOKS, People
from tests.chaos.record import DATA, Record
from tests.chaos.rows import Rows
from tests.chaos.service import Service
from tests.support.components import free_port
from tests.support.postgres import Postgres
from tests.support.slack import TOKEN
from twiceshy.engine.connection import connected
from twiceshy.services.runs import RunService
from twiceshy_core.workspace import Workspace

_DRAIN = 600


async def chaos(folder, kills, seed, environments, minutes=None):
    """The record for the judge, and the faults that were inflicted."""
    record = Record()
    moments = Moments()
    names = [f"env{number}" for number in range(environments)]
    service = Service(record, moments, Random(f"service {seed}"))
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        postgres = stack.enter_context(closing(Postgres()))
        postgres.start()
        database = stack.enter_context(closing(Postgres()))  # the service's own, which the store's outages spare
        database.start()
        commands = await enter(await asyncio.start_server(service.command, "127.0.0.1"))
        site, slack = [await enter(TestServer(app, host="127.0.0.1")) for app in (service.app, service.slack.app)]
        ops = [str(Path(__file__).with_name("ops")), str(commands.sockets[0].getsockname()[1])]
        rows = Rows(database.url, folder / "releases", ops, record, moments)
        config = _config(names, [*ops, "{ticket}"], site.make_url(""), slack.make_url("/api/"), database.url)
        (folder / "twiceshy.yaml").write_text(json.dumps(config))

        port = free_port()
        variables = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        variables |= {"TEMPORAL_ADDRESS": f"127.0.0.1:{port}", "TWICESHY_STORE_URL": postgres.url}
        variables |= {"SLACK_BOT_TOKEN": TOKEN, "PYTHONPATH": str(Path(__file__).parents[2])}
        temporal = await enter(processes.temporal(folder, port))
        stack.enter_context(patch.dict(os.environ, variables, clear=True))
        worker = await enter(processes.worker(folder))
        workspace = Workspace(folder / "twiceshy.yaml")
        runs = RunService(workspace, await enter(connected(workspace)))
        await processes.ready(worker)

        people = People(runs, service, record, moments, Random(f"people {seed}"))
        daemons = {"worker": worker, "Temporal": temporal}
        faults = Faults(daemons, postgres, service, people, record, moments, Random(seed))
        async with asyncio.TaskGroup() as group:
            looking = group.create_task(people.look())
            writing = group.create_task(rows.keep_writing())
            watching = group.create_task(rows.watch_for_copies())
            # Two at each environment, so that one is always in the queue.
            filing = [group.create_task(people.keep_busy(name)) for name in names * 2]
            filing.append(group.create_task(people.keep_migrating(rows)))
            with suppress(TimeoutError):
                await asyncio.wait_for(faults.inflict(kills), minutes and minutes * 60)
            people.filing = False
            with suppress(TimeoutError):  # the judge names what was left
                async with asyncio.timeout(_DRAIN):
                    await asyncio.gather(*filing)
                    await people.last_posts()
            looking.cancel()
            writing.cancel()
            watching.cancel()

        record.rows = rows.read()
        record.copies = rows.copies()
        record.rehearsals = sum(len(workspace.runs.report(run.id).rehearsals) for run in people.runs.values())
        tickets = {run.id: ticket for ticket, run in people.runs.items()}
        about = (message["metadata"]["event_payload"] for message in service.slack.messages)
        record.posts = [(tickets[post["run"]], post["key"]) for post in about]
        record.lessons = {
            (each.playbook, str(each.rule)) for each in workspace.lessons.all() if each.status == "proven"
        }
    return record, faults


def _config(environments, ops, site, slack, database):
    steps = {
        name: {
            "run": [*ops, "run", name, "{revision}"],
            "current": [*ops, "read", name],
            "undo": [*ops, "undo", name, "{previous}"],
        }
        for name in ("migrate", "deploy")
    }
    check = {"get": "/healthz/{ticket}", "contains": "{revision}"}
    playbook = steps | {
        "environments": {name: {"url": str(site), "lock": name} for name in environments},
        "flags": {"url": "{url}/flags/{ticket}", "may_set": ["feature_*"]},
        "smoke": {"within": "3s", "every": "200ms", "samples": 4, "checks": [check]},
    }
    alembic = {"use": "alembic", "folder": "releases/{revision}", "tool": [sys.executable, "-m", "alembic"]}
    alembic["env"] = {"DATABASE_URL": "{database}"}
    place = {"url": str(site), "vars": {"database": database}, "rehearsal": {"use": "postgres", "var": "database"}}
    data = playbook | {"environments": {DATA: place}, "migrate": alembic}
    return {
        "brain": {"kind": "rules"},
        "trials": {"backoff": {"first": "500ms"}},
        "slack": {"channel": "#deploys", "base_url": str(slack)},
        "playbooks": {f"shop{number}": playbook for number in range(PLAYBOOKS)} | {DATA: data},
    }
