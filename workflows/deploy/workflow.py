"""One ticket, from the queue to its end."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ActivityError, ChildWorkflowError

from activities.leases import Queue
from activities.playbooks import Playbooks
from activities.records import Records
from twiceshy_core.learning import curation
from twiceshy_core.model import Model
from twiceshy_core.runs.records import Decision, Report, Status, Stop, Verb
from twiceshy_core.runs.target import Target
from workflows import policies, store
from workflows.deploy import guards
from workflows.deploy.continuing import Rest
from workflows.deploy.decisions import TAKEN_OVER, Inbox, Stopped, Superseded
from workflows.deploy.executor import Service
from workflows.deploy.notifications import Heralds
from workflows.deploy.questions import OnCall
from workflows.deploy.queue import Turn
from workflows.deploy.recorder import Logbook
from workflows.deploy.request import Request
from workflows.deploy.state import Baggage
from workflows.deploy.trials import TrialLoop
from workflows.waiting import uncancellable, until


class Ending(Model):
    status: Status
    how: str


@workflow.defn
class DeployWorkflow:
    @workflow.init
    def __init__(self, request: Request) -> None:
        self._request = request
        self._snapshot = request.snapshot
        self._logbook = logbook = Logbook(request.run(workflow.info()))
        self._inbox = Inbox()
        self._heralds = Heralds(logbook)
        rest = Rest(self._heralds.are_quiet, self._pack)
        self._on_call = OnCall(self._inbox, logbook, rest)
        self._turn = Turn(self._inbox, logbook, rest)
        self._service = Service(Target(request.ticket, request.snapshot.playbook), self._inbox, logbook, self._turn)
        self._trials = TrialLoop(self._service, self._inbox, logbook, self._on_call, self._turn)
        self._baggage = Baggage(logbook, self._inbox, self._turn, self._service, self._trials)
        if request.carried:
            self._baggage.unpack(request.carried)

    @workflow.run
    async def run(self, _: Request) -> Ending:
        await uncancellable(self._runbook(), on_cancel=lambda: self._receive("abort", "The workflow was cancelled."))
        return Ending(status=self._logbook.run.status, how=self._logbook.run.doing)

    async def _runbook(self) -> None:
        self._heralds.start(self._request.has_slack)
        outcome = await self._act(await self._carry_on())  # take the lease, then plan, deploy, smoke-test and reflect
        while isinstance(outcome, Stop):
            self._trials.round = None
            await self._clear_scratchpad()  # a person's fix proves no lesson
            await self._look()
            outcome = await self._act(await self._on_call.ask(outcome))
        self._inbox.closing = "the run has ended"
        await self._logbook.note(outcome.how, status=outcome.status)
        await self._turn.release()
        with suppress(Stopped):  # out of tokens, so the notes stay advice
            await self._read_notes()
        await until(lambda: self._heralds.done and workflow.all_handlers_finished())

    async def _carry_on(self) -> Decision | None:
        """A workflow that continued as new while it waited for a person waits on."""
        if not self._request.carried:
            return None
        await self._logbook.note(self._logbook.run.doing)
        if not self._logbook.run.question:
            return self._request.carried.in_hand
        decision = await self._on_call.answer()
        if self._trials.round and decision.verb != "approve" and policies.is_current("end-round"):
            self._trials.round = None
            await self._clear_scratchpad()
        return decision

    def _pack(self) -> Request:
        return self._request.but(snapshot=self._snapshot, carried=self._baggage.pack())

    async def _act(self, decision: Decision | None) -> Ending | Stop:
        try:
            if decision and decision.verb == "takeover":
                return TAKEN_OVER
            if decision and not decision.id:  # nobody sent it: a new revision withdrew the question
                raise self._turn.superseded()
            if decision and decision.verb == "abort":
                return await self._abort(decision)
            self._inbox.in_hand = decision
            await self._turn.wait()
            self._inbox.in_hand = None
            if decision and decision.verb != "approve":
                await self._service.wait_for_commands()
            if decision and decision.verb == "resolve":
                return await self._resolve()
            if decision and decision.verb == "resume":
                await self._reload()
            if decision and decision.verb == "approve":  # asked for before the workflow continued as new
                self._trials.approve()
            return await self._deploy()
        except Superseded as superseded:
            if self._logbook.trials:
                await self._clear_scratchpad()
            return Ending(status="superseded", how=str(superseded))
        except Stopped as stopped:
            return stopped.stop
        except (ActivityError, ChildWorkflowError) as error:
            name = error.activity_type if isinstance(error, ActivityError) else "reflection"
            return Stop(reason="unsafe_state", why=f"twiceshy could not complete {name}: {error.cause}")

    async def _deploy(self) -> Ending:
        if not self._trials.round:
            await self._trials.mind.wake(self._snapshot.trials.token_budget)
        await self._read_notes()
        await self._trials.until_passed(self._snapshot.trials)
        await self._look()
        return Ending(status="deployed", how=f"Trial {len(self._logbook.trials)} passed the smoke test.")

    async def _reload(self) -> None:
        ticket = self._logbook.run.ticket
        reloaded = await workflow.execute_activity_method(Playbooks.reload_playbook, ticket, **policies.QUICK)
        if not reloaded.snapshot:
            raise Stopped(Stop(reason="no_fix", why=f"The config cannot be used, so nothing ran: {reloaded.problem}"))
        guards.refuse_renamed_steps(self._service.journal, self._snapshot.playbook, reloaded.snapshot.playbook)
        self._snapshot = reloaded.snapshot
        self._service.target = Target(ticket, reloaded.snapshot.playbook)

    async def _resolve(self) -> Ending | Stop:
        await self._logbook.note("checking a person's fix", status="running")
        if failure := await self._service.smoke_test():
            reason = self._logbook.run.questions[-1].reason
            why = f"It cannot be resolved yet, because the smoke test failed: {failure.brief}."
            return Stop(reason="requested" if reason == "approval" else reason, why=why)
        self._inbox.closing = "the ticket has been resolved"
        await self._look()
        await self._service.migrations.read(self._service.target)
        await self._service.migrations.settle()
        return Ending(status="resolved", how="A person fixed it, and the smoke test passed.")

    async def _abort(self, decision: Decision) -> Ending:
        keep = decision.keep
        self._inbox.closing = "the run is being aborted"
        how = f"A person aborted it{', keeping its changes' if keep else ''}."
        if decision.reverse:
            how = "A person aborted it, and had its migrations reversed."
        if self._logbook.trials:
            await self._logbook.mention("aborting", status="running")
            if not keep:
                await self._service.wait_for_commands()
            try:
                await (self._service.journal.release() if keep else self._service.roll_back(reverse=decision.reverse))
            except Stopped as stopped:
                if not keep:
                    raise
                how += f" {stopped.stop.why}"  # `keep` is the way out that always works
            await self._look()
        return Ending(status="aborted", how=how)

    async def _look(self) -> None:
        """Put what is live on record, for the person who reads it next."""
        if not self._turn.granted:
            return
        try:
            await self._service.look()
        except ActivityError:
            self._logbook.update(live={}, applied=self._service.journal.applied)

    async def _read_notes(self) -> None:
        """Make a rule of each note that says how to deploy."""
        await until(workflow.all_handlers_finished)
        while self._logbook.notes:
            note = self._logbook.notes[0]
            if rule := await self._trials.mind.read_note(note.text, self._snapshot.playbook):
                note = note.but(playbook_version=self._snapshot.playbook.version)
                lesson = curation.with_rule(note, rule, self._snapshot.playbook, self._logbook.trials)
                await store.call(Records.record_note, lesson)
            del self._logbook.notes[0]

    async def _clear_scratchpad(self) -> None:
        clear = partial(store.call, Records.clear_scratchpad, self._logbook.run)
        if policies.is_current("clear-scratchpad"):
            self._logbook.backlog.add(clear)  # an abort may be waiting
        else:
            await clear()

    # The payloads are untyped and optional, because Temporal silently drops a signal that does not fit its handler.

    @workflow.signal(description="Stop between steps and wait for me. Nothing is undone")
    async def takeover(self, *payload: Any) -> None:
        await self._receive("takeover", *payload)

    @workflow.signal(description="Look again and try again, with fresh trials")
    async def resume(self, *payload: Any) -> None:
        await self._receive("resume", *payload)

    @workflow.signal(description="Run the plan that waits for approval, once")
    async def approve(self, *payload: Any) -> None:
        await self._receive("approve", *payload)

    @workflow.signal(description="I deployed it by hand: smoke-test it and close")
    async def resolve(self, *payload: Any) -> None:
        await self._receive("resolve", *payload)

    @workflow.signal(description='Undo the open trial and free the environment. {"keep": true} undoes nothing')
    async def abort(self, *payload: Any) -> None:
        await self._receive("abort", *payload)

    async def _receive(self, verb: Verb, *payload: object) -> None:
        decision = self._inbox.receive(verb, payload, self._logbook.run)
        await self._logbook.note_decision(decision, self._snapshot.playbook.version)

    @workflow.query(description="Internal: the run's record, for a store that was restored")
    def report(self) -> Report:
        return self._logbook.report

    @workflow.signal(dynamic=True)
    async def _internal(self, name: str, payloads: Sequence[RawValue]) -> None:
        """Signals from twiceshy itself. Having no handlers of their own keeps them out of the UI's list."""
        decode = workflow.payload_converter().from_payload
        with suppress(ValueError, IndexError):
            if name == "escalate":
                self._trials.escalation = decode(payloads[0].payload, Stop)
            elif name == "lease_granted" and not self._turn.granted:
                self._turn.vanished = decode(payloads[0].payload, Queue).vanished
                self._logbook.update(has_lease=True)
            elif name == "superseded":
                self._turn.give_way(decode(payloads[0].payload, str))
            elif name == "superseded_unless_newer":
                await self._turn.give_way_unless_newer(decode(payloads[0].payload, str), self._service.target)
            elif name == "unlocked":
                self._turn.unlocked = True
