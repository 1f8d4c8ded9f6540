"""What a ticket costs: python -m tests.speed.benchmark [time] [history] [memory]

It uses the embedded server, or the one that TEMPORAL_ADDRESS names. Run it on a quiet machine.
"""

import asyncio
import re
import sys
import time
from collections import defaultdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from uuid import uuid4

from temporalio.worker import Worker

from tests.speed import site
from tests.speed.floor import Floor, nothing
from tests.twiceshy_core.review.history import new_workspace, seed
from twiceshy.engine.connection import connected
from twiceshy.services.runs import RunService
from twiceshy.services.workers import standing

_AT_ONCE = 50
_WAITING = 1000
_TRIALS_A_ROUND = 37


async def _deploy(runs, playbook=0):
    run = await runs.submit(site.ticket(playbook))
    ending = await runs.engine.client.get_workflow_handle(run.id).result()
    assert ending["status"] == "deployed", ending


async def _seconds(work, at_once=1):
    start = time.perf_counter()
    await asyncio.gather(*map(work, range(at_once)))
    return time.perf_counter() - start


async def _time(folder, url):
    """The floor and the tickets take turns, so that both meet the same machine."""
    workspace = site.workspace(folder, url, playbooks=_AT_ONCE)
    async with (
        connected(workspace) as engine,
        standing(runs := RunService(workspace, engine), lambda report: None),
        Worker(engine.client, task_queue="floor", workflows=[Floor], activities=[nothing]),
    ):

        async def floor(_):
            await engine.client.execute_workflow(Floor.run, id=uuid4().hex, task_queue="floor")

        async def medians(rounds, at_once):
            both = (floor, partial(_deploy, runs))
            return map(
                median, zip(*[[await _seconds(each, at_once) for each in both] for _ in range(rounds)], strict=True)
            )

        await medians(5, 1)  # to warm up
        bare, ours = await medians(40, 1)
        print(f"one at a time: {ours * 1000:.0f} ms, the floor {bare * 1000:.0f} ms: {ours / bare:.2f} times")
        bare, ours = (_AT_ONCE / each for each in await medians(3, _AT_ONCE))
        print(f"{_AT_ONCE} at once: {ours:.1f} a second, the floor {bare:.1f}: {ours / bare:.2f} of its throughput")


def _seed(folder, trials):
    folder.mkdir()
    seed(new_workspace(folder), rounds=trials // _TRIALS_A_ROUND + 1, log_lines=20)


async def _history(folder, url):
    workspaces = {}
    times = defaultdict(list)
    for trials in (10_000, 100_000):
        seeding = get_context("spawn").Process(target=_seed, args=(folder / str(trials), trials))
        seeding.start()
        seeding.join()
        workspaces[trials] = site.workspace(folder / str(trials), url)
    async with connected(workspaces[10_000]) as engine:
        for trials, workspace in [*workspaces.items()] * 4:
            async with standing(runs := RunService(workspace, engine), lambda report: None):
                times[trials] += [await _seconds(partial(_deploy, runs)) for _ in range(18)][3:]
    small, large = map(median, times.values())
    print(f"10,000 trials: {small * 1000:.0f} ms; 100,000: {large * 1000:.0f} ms: {large / small - 1:+.1%}")


def _descendants(pid):
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listed.read_text().split():
            yield from (child, *_descendants(child))


def _share_of_memory(pid):
    return int(re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) * 1024


async def _memory(folder, url):
    """Each run has failed its one trial, been rolled back, and waits for a person in an environment of its own."""
    failing = {"run": ["false"], "current": ["echo", "0"], "undo": ["true"]}
    environments = _WAITING // 200
    workspace = site.workspace(folder, url, playbooks=200, environments=environments, deploy=failing)
    async with connected(workspace) as engine:
        command = ("-m", "twiceshy", "worker", "--config", workspace.config_path)
        quiet = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.DEVNULL)
        worker = await asyncio.create_subprocess_exec(sys.executable, *command, **quiet)
        runs = RunService(workspace, engine)
        try:
            for number in range(_WAITING):
                await runs.submit(site.ticket(*divmod(number, environments)))
                while number % 20 == 19 and runs.in_progress():
                    await asyncio.sleep(0.5)
            peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]) * 1024
            print(f"{len(workspace.runs.open()):,} waiting runs: the worker's peak memory is {peak / 1e6:.0f} MB")
            print(f"its supervisors hold {sum(map(_share_of_memory, _descendants(worker.pid))) / 1e6:.0f} MB more")
        finally:
            worker.terminate()
            await worker.wait()


async def _main(names):
    parts = {"time": _time, "history": _history, "memory": _memory}
    async with site.serving() as url:
        for name in names or parts:
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                await parts[name](Path(folder), url)


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1:]))
