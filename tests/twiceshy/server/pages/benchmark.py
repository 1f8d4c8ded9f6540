"""The figures in docs/measurements.md.

Run `python -m tests.twiceshy.server.pages.benchmark`, with `--postgres` for that store. With `--status` it measures
the front page instead, with 200 environments, half of them protected, and 100,000 runs.
"""

import asyncio
import json
import os
import sys
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter, process_time
from unittest.mock import patch

import httpx

from tests.support.postgres import Postgres
from tests.support.temporal import start_temporal
from tests.twiceshy.server.pages.history import CONFIG, ENVIRONMENTS, History
from tests.twiceshy.server.pages.samples import TOKENS
from twiceshy.cli import history
from twiceshy.engine.connection import Engine
from twiceshy.server.access import Access
from twiceshy.server.app import build
from twiceshy.services import last_config
from twiceshy.services.connected import ConnectedServices
from twiceshy_core.store.tallies import Tallies
from twiceshy_core.workspace import Workspace

TRIALS = 100_000
RUNS = 100_000
REPEATS = 7
STATUS_PATHS = ("/", "/environments/service-0/test", "/api/status")
PATHS = (
    *("/api/runs", "/api/runs?limit=200", "/runs", "/runs?q=T-1@", "/runs?q=service+staging+nothing"),
    *("/runs?only=ended&page=3000", "/runs/T-1", "/runs/T-0", "/lessons", "/lessons?page=40", "/lessons/{lesson}"),
    *("/runs?incident=1", "/playbooks/service-0"),
    *("/reviews", "/reviews?history=1", "/reviews/000001", "/proposals/000001", "/skills", "/reviews/settings"),
    *("/report", "/report?since=180d", "/report?since=30d", "/report?playbook=service-0&environment=test"),
)


async def measure(name, action, repeats=REPEATS):
    """CPU time is this process's, so it leaves out PostgreSQL's."""
    times = []
    for _ in range(repeats):
        started = perf_counter(), process_time()
        await action()
        times.append((perf_counter() - started[0], process_time() - started[1]))
    wall, cpu = (median(each) * 1000 for each in zip(*times, strict=True))
    print(f"{name:<46} {wall:>7,.0f} ms {cpu:>7,.0f} ms of CPU", flush=True)


async def measure_all(workspace, lesson):
    async def count():
        tallies = Tallies(workspace.database)
        while tallies.advance():
            pass

    async def list_runs():
        with (
            patch.object(last_config, "forgiving", lambda _: workspace),
            TemporaryFile("w") as out,
            redirect_stdout(out),
        ):
            history.list_runs(workspace.config_path, 20, False)

    await measure("Counting every run, once after an upgrade", count, 1)
    await measure("twiceshy list, once it has started", list_runs)
    await measure_pages(workspace, [each.format(lesson=lesson) for each in PATHS])


async def measure_pages(workspace, paths):
    async with await start_temporal() as server:
        services = ConnectedServices(workspace, Engine(server.client, None, embedded=False))
        transport = httpx.ASGITransport(build(services, Access(services), services.new_intake()))
        bearer = {"authorization": f"Bearer {TOKENS['owner']}"}
        async with httpx.AsyncClient(transport=transport, base_url="http://pages.test", headers=bearer) as client:
            await client.post("/sign-in", data={"token": TOKENS["owner"]})
            for path in paths:

                async def get(path=path):
                    (await client.get(path)).raise_for_status()

                await measure(path, get)


def large_config():
    environments = ENVIRONMENTS | {"test": ENVIRONMENTS["test"] | {"protected": True, "after": "staging"}}
    playbook = CONFIG["playbooks"]["service-0"] | {"environments": environments}
    return {"playbooks": {f"service-{number}": playbook for number in range(100)}}


def main(stack):
    is_status = "--status" in sys.argv
    config = large_config() if is_status else CONFIG
    path = Path(stack.enter_context(TemporaryDirectory()), "twiceshy.yaml")
    path.write_text(json.dumps(config | {"users": {"owner": {"role": "owner", "token_env": "OWNER_TOKEN"}}}))
    if postgres := "--postgres" in sys.argv and stack.enter_context(closing(Postgres())):
        postgres.start()
    os.environ.update(OWNER_TOKEN=TOKENS["owner"], TWICESHY_STORE_URL=postgres.url if postgres else "")
    workspace = Workspace(path, path.with_name("home"))
    made = History(workspace.database, list(config["playbooks"]))
    made = made.write_runs(RUNS) if is_status else made.write(TRIALS)
    if postgres:
        postgres.query("VACUUM ANALYZE")  # as autovacuum would have
    print(f"{made.trials:,} trials, {made.runs:,} runs and {made.lessons:,} lessons. Medians of {REPEATS}:")
    if is_status:
        asyncio.run(measure_pages(workspace, STATUS_PATHS))
    else:
        asyncio.run(measure_all(workspace, made.proven["service-0"][0]))  # it has bound every run since


if __name__ == "__main__":
    with ExitStack() as stack:
        main(stack)
