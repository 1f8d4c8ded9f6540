"""Reads each environment's `current` commands now, and compares what they print with the record."""

import asyncio
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from temporalio.client import WorkflowFailureError

from activities.commands.context import Context, Observer, Questions
from twiceshy.services.runs import RunService
from twiceshy.services.status import StatusService
from twiceshy.services.workers import has_worker
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.messages.status import Check, Status
from twiceshy_core.runs import live
from twiceshy_core.runs.live import Live
from twiceshy_core.runs.renames import Name
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket

_AT_ONCE = 8  # on each task queue
_PATIENCE = 60  # seconds for them all; Temporal remembers a worker that has crashed, so one may never answer


async def checked(runs: RunService, statuses: StatusService, playbook: str | None) -> list[Status]:
    limits: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE))
    deadline = time.monotonic() + _PATIENCE
    playbooks = runs.workspace.config.playbooks

    async def check(status: Status) -> Status:
        place = Name(status.playbook, status.environment)
        async with limits[playbooks[place.playbook].environments[place.environment].task_queue]:
            before = (await asyncio.to_thread(statuses.live, [place]))[place]
            found = await _read(runs, playbooks[place.playbook], place, before, deadline)
            now = await asyncio.to_thread(statuses.one, place)
        result = Check(at=datetime.now(UTC), live=found.current, problems=found.unread)
        if now.live_at != before.read_at or any(run.status == "running" for run in now.runs):
            return now.but(check=result.but(skipped="a run is changing it"))
        if not (found.current or found.problems):
            return now.but(check=result.but(skipped="no step has a `current`"))
        if not (before.run or before.readings):
            return now.but(check=result.but(skipped="nothing is on record"))
        if steps := live.unrecorded(before, found.current):
            result = result.but(skipped=f"nothing is on record for {', '.join(steps)}")
        return now.but(check=result.but(drift=tuple(live.drift(before, found.current))))

    return await asyncio.gather(*map(check, await asyncio.to_thread(statuses.all, playbook)))


async def _read(runs: RunService, playbook: Playbook, place: Name, recorded: Live, deadline: float) -> Context:
    queue = playbook.environments[place.environment].task_queue
    ticket = recorded.run.ticket if recorded.run else Ticket(id="status", revision="HEAD", **place._asdict())
    questions = Questions(current=Questions.about(Target(ticket, playbook)).current)
    if not questions.current:
        return Context()
    if not await has_worker(runs, queue):
        if queue == DEFAULT_QUEUE:  # this process would be the worker, but starting one would set queued runs going
            return await Observer(runs.workspace).observe(questions)
        return Context(problems=(f"no worker serves its task queue; start `twiceshy worker --task-queue {queue}`",))
    try:
        found: Context = await runs.engine.client.execute_workflow(
            "ReadCurrentWorkflow",
            questions,
            id=f"status:{place.playbook}/{place.environment}:{uuid4().hex[:8]}",
            task_queue=queue,
            result_type=Context,
            execution_timeout=timedelta(seconds=max(deadline - time.monotonic(), 1)),
        )
    except WorkflowFailureError:
        return Context(problems=(f"no worker of the task queue {queue} read it within {_PATIENCE}s",))
    return found
