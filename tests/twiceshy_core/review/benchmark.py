"""Times a review of 100,000 trials: python -m tests.twiceshy_core.review.benchmark [TRIALS]

A child process seeds the store. This one then runs the real workflow on the embedded server, as `twiceshy review` does.
"""

import asyncio
import resource
import sys
import time
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.twiceshy_core.review.history import new_workspace, seed
from twiceshy.engine.connection import connected
from twiceshy.services.reviews import ReviewService
from twiceshy.services.runs import RunService
from twiceshy.services.workers import standing
from twiceshy_core.config.users import Person

_TRIALS_A_ROUND = 37
_LOG_LINES = 20


def _seed(folder, trials):
    seed(new_workspace(folder), rounds=trials // _TRIALS_A_ROUND + 1, log_lines=_LOG_LINES)


async def _measure(workspace):
    async with connected(workspace, embedded=True) as engine, standing(RunService(workspace, engine), print):
        reviews = ReviewService(workspace, engine)
        wall = time.perf_counter()
        cpu = time.process_time()
        review = await reviews.run_now(Person(name="benchmark", role="owner"))
        wall = time.perf_counter() - wall
        cpu = time.process_time() - cpu
        sizes = [
            event.ByteSize() for event in (await engine.client.get_workflow_handle("review").fetch_history()).events
        ]
    print(review.says, *(f"  {each.kind}: {each.title} ({each.support:,})" for each in reviews.proposals()), sep="\n")
    print(f"store: {(workspace.home / 'store.db').stat().st_size / 1e6:.0f} MB")
    print(f"time: {wall:.1f} s, of which {cpu:.1f} s of CPU in the worker")
    print(f"the worker's peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6:.0f} MB")
    print(f"Temporal: {len(sizes)} events, {sum(sizes):,} bytes in all, the largest {max(sizes):,}")


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        seeding = get_context("spawn").Process(target=_seed, args=(Path(name), int([*sys.argv, 100_000][1])))
        seeding.start()
        seeding.join()
        asyncio.run(_measure(new_workspace(Path(name))))
