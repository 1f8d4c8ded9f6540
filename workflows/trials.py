"""The Reflexion loop: observe, plan, act, test; after a failure undo, reflect and go round again."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.commands.context import Context
from activities.records import Records
from activities.trackers.tracker import Tracker
from twiceshy_core import plans
from twiceshy_core.config import Trials
from twiceshy_core.lessons import rules_of
from twiceshy_core.runs import Stop, Trial
from twiceshy_core.situation import Proposal, Situation
from twiceshy_core.ticket import Ticket
from workflows import policies
from workflows.inbox import Inbox, Stopped
from workflows.journal import unsafe
from workflows.logbook import Logbook
from workflows.mind import Mind, Mindset
from workflows.on_call import OnCall
from workflows.reflection import ReflectionWorkflow, Setback
from workflows.service import Service


class TrialLoop:
    def __init__(self, service: Service, inbox: Inbox, logbook: Logbook, on_call: OnCall) -> None:
        self._service, self._inbox, self._logbook, self._on_call = service, inbox, logbook, on_call
        self.escalation: Stop | None = None
        self.mind = Mind(Mindset(run_id=logbook.run.id), inbox.checkpoint)

    async def until_passed(self, limits: Trials) -> None:
        """Return once a trial has passed, or raise `Stopped`. Each call has a fresh budget and fresh stop rules."""
        target, first = self._service.target, len(self._logbook.trials)
        situation = Situation(run_id=self._logbook.run.id, ticket=target.ticket, playbook=target.playbook)
        proposal, approved = None, None
        while True:
            context, flags = await self._observe()
            situation = situation.but(ticket=await self._read_issue(), facts=context.facts, flags=flags)
            if not proposal or not await self.mind.still_allows(proposal.plan, situation):
                proposal = await self._plan(situation)
            self._check(proposal, situation)
            if proposal.plan != approved and await self._on_call.get_approval(proposal.plan, situation.playbook):
                approved = proposal.plan
                continue  # the wait may have taken days, so look again
            approved = None
            trial = await self._try(proposal, context)
            situation = situation.but(trials=tuple(self._logbook.trials[first:]))
            if trial.passed:
                return await self._prove(situation)
            proposal = await self._reflect(situation, limits)

    async def _observe(self) -> tuple[Context, dict[str, bool]]:
        await self._logbook.note("fetching context", status="running")
        context, flags = await self._service.observe()
        self._inbox.checkpoint()
        if context.problems:
            raise unsafe(f"The state of the service is unknown: {'; '.join(context.problems)}")
        return context, flags

    async def _read_issue(self) -> Ticket:
        """The ticket, with what its issue says now as its description. A tracker that is down stops nothing."""
        run = self._logbook.run
        with suppress(ActivityError):
            if run.origin:
                live = await workflow.execute_activity_method(Tracker.read_issue, run, **policies.OPTIONAL)
                return run.ticket.but(description=live.description)
        return run.ticket

    async def _plan(self, situation: Situation) -> Proposal:
        await self._logbook.note("planning")
        try:
            return await self.mind.plan(situation, may_reuse=not self._logbook.trials)
        finally:
            self._logbook.update(fallback=self.mind.state.fallback)

    def _check(self, proposal: Proposal, situation: Situation) -> None:
        if faults := plans.faults(proposal.plan, situation.playbook, situation.ticket, rules_of(proposal.lessons)):
            raise Stopped(Stop(reason="no_fix", why=f"The plan {proposal.plan} was refused: {'; '.join(faults)}."))

    async def _try(self, proposal: Proposal, context: Context) -> Trial:
        trial = Trial(
            number=len(self._logbook.trials) + 1,
            plan=proposal.plan,
            brain=proposal.brain,
            playbook_digest=self._service.target.playbook.digest,
            lessons=tuple(lesson.id for lesson in proposal.lessons),
            facts=context.facts,
            started_at=workflow.now(),
        )
        await self._logbook.note(f"trial {trial.number}: {trial.plan}", trial, status="running")
        try:
            failure = await self._service.carry_out(proposal.plan, context)
            trial = trial.but(failure=failure, passed=not failure)
            if not failure:
                self._inbox.closing = "the ticket has been deployed"
            elif failure.kind == "unknown":
                raise unsafe(f"Nobody knows how {failure.step} ended: {failure.headline}. Nothing was undone.")
            elif failure.kind == "half_applied":
                raise unsafe(f"{failure.step} may be half applied, for it {failure.headline}. Nothing was undone.")
            else:
                self._inbox.checkpoint()
                await self._logbook.note(f"{failure.step} failed", trial)
                await self._service.roll_back()
                trial = trial.but(rolled_back=True, kept=self._service.journal.applied)
        except (Stopped, ActivityError):
            await self._end(trial)
            raise
        return await self._end(trial)

    async def _end(self, trial: Trial) -> Trial:
        trial = trial.but(ended_at=workflow.now())
        doing = (
            "checking what is live"
            if not trial.rolled_back
            else f"reflecting on trial {trial.number}, then backing off"
        )
        await self._logbook.note(doing, trial, applied=self._service.journal.applied)
        return trial

    async def _prove(self, situation: Situation) -> None:
        await workflow.execute_local_activity_method(Records.prove_lessons, situation, **policies.BOOKKEEPING)

    async def _reflect(self, situation: Situation, limits: Trials) -> Proposal:
        self._inbox.checkpoint()
        self.escalation, number = None, situation.trials[-1].number
        child = await workflow.start_child_workflow(
            ReflectionWorkflow.run,
            Setback(situation=situation, limits=limits, mindset=self.mind.state),
            id=f"reflection-{number}:{situation.run_id}",
            static_summary=f"Reflection on trial {number}",
        )
        try:
            reflected = await self._inbox.interruptible(child)
        finally:  # after a takeover too
            if child.done() and not child.cancelled() and not child.exception():
                self.mind.state = child.result().mindset
                self._logbook.update(fallback=self.mind.state.fallback)
        if not reflected.proposal:
            raise Stopped(self.escalation or Stop(reason="requested", why="Someone cancelled its reflection."))
        return reflected.proposal
