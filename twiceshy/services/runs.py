"""Submitting a ticket, sending a decision, and following runs. What needs no Temporal is in `RunRecords`."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from uuid import uuid4

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError

from activities.leases import Leases
from activities.recovery import Recovery
from twiceshy.engine.binary import EngineError
from twiceshy.engine.connection import Engine, Unreachable
from twiceshy.services import decisions
from twiceshy.services.run_records import ENDED, RunRecords
from twiceshy.services.starting import Starter, defer, promptly
from twiceshy_core.config.users import Person
from twiceshy_core.intake.origin import Origin
from twiceshy_core.runs import admission, overrides
from twiceshy_core.runs.decisions import OWN_RECEIPT
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.records import OPEN, Decision, Report, Rollback, Run, Verb
from twiceshy_core.runs.renames import is_same
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.overrides import Overrides
from twiceshy_core.workspace import Workspace

Watcher = Callable[[Sequence[Report]], None]
_POLL = 0.1
_LIVENESS = 3  # seconds between asking Temporal whether the followed workflows still exist
_LAST_POST = 30


class RunService(RunRecords):
    _client: Client

    def __init__(self, workspace: Workspace, engine: Engine) -> None:
        super().__init__(workspace)
        self.engine = engine
        self._client = engine.client
        self._leases = Leases(engine.client, workspace)
        self.recovery = Recovery(engine.client, workspace)
        self.starter = Starter(workspace, engine)

    async def submit(
        self,
        ticket: Ticket,
        *,
        again: bool = False,
        by: str = "",
        origin: Origin | None = None,
        rollback: Rollback | None = None,
    ) -> Run:
        """Start the ticket's run, or join the one that it has. `InputError` says why its environment refuses it."""
        while True:
            run, started = await asyncio.to_thread(admission.admit, self.workspace, ticket, again, by, origin, rollback)
            if run.status not in OPEN:
                return run
            try:
                is_running = await (self._is_running(run) if started else self.starter.start(run))
            except Unreachable:
                return run if started else await asyncio.to_thread(defer, self.workspace, run)
            if is_running or await self.recovery.is_alive(run.id):
                return run
            # The store was behind Temporal. Now that it is not, the ticket may need another run.

    async def decide(
        self,
        run: Run,
        verb: Verb,
        *,
        by: str = "",
        note: str = "",
        question: str | None = None,
        keep: bool = False,
        reverse: bool = False,
        override: Person | None = None,
        once: str | None = None,
    ) -> Decision | None:
        """The run's answer, which is on record even if it is a refusal. None if the run ended first.

        An answer is bound to the question that the person saw, so it cannot approve a later plan. Unless `question`
        names it, that is the one in `run`. `override` is whoever asks to do without a second person. Decisions that
        have the same `once` are one, and get one answer.
        """
        mark = sha256(once.encode(errors="replace")).hexdigest()[:32] if once else uuid4().hex
        receipt = (overrides.RECEIPT if override else OWN_RECEIPT) + mark
        note = self.workspace.redact(note)
        late = Decision(id=receipt, verb=verb, note=note, by=by, keep=keep, refusal=ENDED, at=datetime.now(UTC))
        if run.status not in OPEN:
            return await asyncio.to_thread(self._answer_on_record, run, receipt, late)
        if question is None and run.question and verb not in ("takeover", "abort"):
            question = run.question.id
        if override:
            asked = overrides.asked_for(run, question, verb, override, note)
            await asyncio.to_thread(Overrides(self.workspace.database).save, receipt, asked)
        fields: dict[str, object] = {
            "receipt": receipt,
            "by": by,
            "note": note,
            "question": question,
            "keep": keep,
            "reverse": reverse,
        }
        await self.starter.start_deferred()
        if decision := await decisions.send(self._client.get_workflow_handle(run.id), verb, fields):
            return decision
        is_alive = await self.recovery.is_alive(run.id)
        # The signal may have been taken in although the Update was lost.
        decision = await asyncio.to_thread(self._answer_on_record, run, receipt, None if is_alive else late)
        if decision or not is_alive:
            return decision
        raise EngineError(
            f"{verb} was sent, but {run.id} has yet to take it in. The Temporal UI shows what holds it up."
        )

    async def follow(self, ids: Sequence[str], watch: Watcher, pause: float | None = None) -> list[Report]:
        """Until each run has ended, waits for a person, or queues behind one that does."""
        checked = time.monotonic()
        while True:
            in_progress = {run.id for run in self.in_progress()}
            reports = [self._runs.report(run_id) for run_id in ids]
            watch(reports)
            if not in_progress & set(ids) and all(report.run.status != "running" for report in reports):
                blockers = [blocker for report in reports if (blocker := self.blocker(report.run))]
                if not all([await self.recovery.is_alive(blocker.id) for blocker in blockers]):
                    continue
                await self._wait_to_finish([report.run for report in reports])
                return reports
            if time.monotonic() - checked > _LIVENESS:
                checked = time.monotonic()
                await asyncio.gather(*(self.recovery.is_alive(run_id) for run_id in in_progress & set(ids)))
                await self.restore_leases()
            await asyncio.sleep(pause or _POLL)

    async def wake(self, changed: Lock) -> None:
        """Tell the runs that wait for a lock to look again."""
        for run in self._runs.open():
            if is_same(run.ticket, changed) or (run.hold and is_same(run.hold, changed)):
                with suppress(RPCError):  # it has just ended
                    await self._client.get_workflow_handle(run.id).signal("unlocked")

    async def restore_leases(self) -> None:
        await self._leases.restore(await asyncio.to_thread(self._runs.open))

    def _answer_on_record(self, run: Run, receipt: str, late: Decision | None) -> Decision | None:
        """If there is none, the decision came too `late` for the run. Its note is kept all the same."""
        answer = next((each for each in self._runs.report(run.id).decisions if each.receipt == receipt), None)
        if not answer and late and late.note.strip():
            self._runs.save_decision(run.id, late)
        return answer

    async def _is_running(self, run: Run) -> bool:
        async with promptly():
            return await self.recovery.status(run.id) == WorkflowExecutionStatus.RUNNING

    async def _wait_to_finish(self, runs: list[Run]) -> None:
        """Give the last Slack post, and the release of the lease, a little time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_POST):
                for run in runs:
                    while await self._is_finishing(run):
                        await asyncio.sleep(_POLL / 2)

    async def _is_finishing(self, run: Run) -> bool:
        if run.status in OPEN and (run.status == "queued" or self._runs.is_announced(run)):
            return False
        return self._runs.report(run.id).run.milestone == run.milestone and await self.recovery.is_alive(run.id)
