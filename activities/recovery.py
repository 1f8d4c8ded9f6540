"""Brings the store back in line with Temporal, after a workflow has vanished or the store was restored."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from temporalio.client import Client, WorkflowExecutionStatus, WorkflowQueryFailedError
from temporalio.service import RPCError, RPCStatusCode

from twiceshy_core.runs.doubts import Doubt
from twiceshy_core.runs.records import OPEN, Report, Run
from twiceshy_core.store.doubts import Doubts
from twiceshy_core.workspace import Workspace

_RUNS = "WorkflowType = 'DeployWorkflow'"
_CHANGES = ("migrate", "deploy", "run_step", "undo", "set_flags")
_QUERY = timedelta(seconds=10)
_VANISHED = "Its workflow was terminated or lost, so what it left, and what is live, is unknown."


class Recovery:
    def __init__(self, client: Client, workspace: Workspace) -> None:
        self._client = client
        self._workspace = workspace
        self._runs = workspace.runs

    async def status(self, workflow_id: str) -> WorkflowExecutionStatus | None:
        try:
            return (await self._client.get_workflow_handle(workflow_id).describe()).status
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return None

    async def is_alive(self, run_id: str) -> bool:
        """If the workflow has ended but the store has not heard, the store is told."""
        status = await self.status(run_id)
        if status == WorkflowExecutionStatus.RUNNING:
            return True
        if status != WorkflowExecutionStatus.COMPLETED:
            await self.close(run_id, status)
        elif not await asyncio.to_thread(self._has_ended, run_id) and not await self._copy(run_id):
            await self._copy_ending(run_id)
        return False

    async def close(self, run_id: str, status: WorkflowExecutionStatus | None) -> None:
        """Record the end of a workflow that was terminated or, if it has no status, lost."""
        stored = await asyncio.to_thread(self._runs.get, run_id)
        if stored and stored.status not in OPEN:
            return
        begun, has_changed = await self._read_history(run_id) if status else (None, False)
        if run := stored or begun:
            await asyncio.to_thread(self._record_vanished, run, stored, has_changed)

    async def reconcile(self, queues: Collection[str], *, thorough: bool) -> None:
        """Unless it is thorough, it looks only at open runs, and only at those whose status seems to differ."""
        stored = {run.id: run for run in await asyncio.to_thread(self._runs.open) if run.task_queue in queues}
        query = _RUNS if thorough else f"{_RUNS} AND ExecutionStatus = 'Running'"
        listed = [each async for each in self._client.list_workflows(query) if each.task_queue in queues]
        latest = {each.id: each for each in sorted(listed, key=lambda each: each.start_time)}
        for run_id, execution in latest.items():
            run = stored.pop(run_id, None)
            shown = {pair.key.name: pair.value for pair in execution.typed_search_attributes}.get("TwiceshyStatus")
            if execution.status == WorkflowExecutionStatus.RUNNING:
                if (thorough or not run or shown not in (None, run.status)) and await self.is_alive(run_id):
                    await self._copy(run_id)
            elif run or not await asyncio.to_thread(self._has_ended, run_id):
                await self.is_alive(run_id)
        for run_id in stored:
            await self.is_alive(run_id)

    def _has_ended(self, run_id: str) -> bool:
        run = self._runs.get(run_id)
        return bool(run and run.status not in OPEN)

    async def _copy(self, run_id: str) -> bool:
        """Ask the workflow for its own record. That takes a worker, so no workflow task may wait for it."""
        stored = await asyncio.to_thread(self._runs.get, run_id)
        with suppress(RPCError, WorkflowQueryFailedError):
            handle = self._client.get_workflow_handle(run_id)
            report = await handle.query("report", result_type=Report, rpc_timeout=_QUERY)
            await asyncio.to_thread(self._runs.restore, report, stored)
            return True
        return False

    async def _copy_ending(self, run_id: str) -> None:
        """Without a worker, the history still says how the run ended."""
        stored = await asyncio.to_thread(self._runs.get, run_id)
        ending = await self._client.get_workflow_handle(run_id).result()
        run = stored or (await self._read_history(run_id))[0]
        doing = f"{ending['how']} The store has lost the details."
        run = run.but(status=ending["status"], doing=doing, live={}, proposed=None, hold=None)
        await asyncio.to_thread(self._runs.restore, Report(run=run), stored)

    def _record_vanished(self, run: Run, stored: Run | None, has_changed: bool) -> None:
        was_tried = bool(stored and self._runs.report(run.id).trials)
        if has_changed or was_tried or (run.has_lease and run.questions):
            place = run.ticket.model_dump(include={"playbook", "environment"})
            # First, so that nobody finds the run ended and the environment free.
            Doubts(self._workspace.database).save(Doubt(run_id=run.id, lock=run.lock, **place))
        self._workspace.lessons.clear_scratchpad(run.id, "its run's workflow was terminated or lost")
        self._runs.save(run.but(status="aborted", doing=_VANISHED, live={}, proposed=None, hold=None))

    async def _read_history(self, run_id: str) -> tuple[Run, bool]:
        """The run as its workflow was given it, and whether it went on to change anything."""
        history = await self._client.get_workflow_handle(run_id).fetch_history()
        started = history.events[0].workflow_execution_started_event_attributes
        [request] = await self._client.data_converter.decode(started.input.payloads)
        carried = request.get("carried")
        fields = carried["report"]["run"] if carried else request
        run = Run.model_validate(fields | {"id": run_id, "task_queue": started.task_queue.name})
        called = (event.activity_task_scheduled_event_attributes.activity_type.name for event in history.events)
        return run, bool(run.applied) or any(name in _CHANGES for name in called)
