"""The Reflexion loop: observe, plan, act, test; after a failure undo, reflect and go round again."""

from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.commands.context import Context
from activities.leases import MEMO
from activities.records import Records
from activities.trackers.tracker import Tracker
from twiceshy_core.brains.situation import ProposedPlan, Situation, release_facts
from twiceshy_core.config.settings import Trials
from twiceshy_core.model import Model
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Risk, Stop, Trial
from twiceshy_core.runs.risk import assess
from twiceshy_core.runs.ticket import Ticket
from workflows import policies, store
from workflows.brain.brain import BrainState, Mind
from workflows.deploy import guards, telemetry
from workflows.deploy.decisions import Inbox, Stopped
from workflows.deploy.executor import Service
from workflows.deploy.journal import unsafe
from workflows.deploy.questions import OnCall
from workflows.deploy.queue import Locked, Turn
from workflows.deploy.recorder import Logbook
from workflows.reflection import ReflectionRequest, ReflectionWorkflow


class Round(Model):
    """The trials since the start, or since a person last resumed the run."""

    first: int
    """How many trials came before."""
    proposal: ProposedPlan | None = None
    approved: Plan | None = None


class TrialLoop:
    def __init__(self, service: Service, inbox: Inbox, logbook: Logbook, on_call: OnCall, turn: Turn) -> None:
        self._service = service
        self._inbox = inbox
        self._logbook = logbook
        self._on_call = on_call
        self._turn = turn
        self.escalation: Stop | None = None
        self.mind = Mind(BrainState(run_id=logbook.run.id), inbox.checkpoint)
        self.round: Round | None = None

    async def until_passed(self, limits: Trials) -> None:
        """Return once a trial has passed, or raise `Stopped`. Each round has a fresh budget and fresh stop rules."""
        self.round = self.round or Round(first=len(self._logbook.trials))
        while True:
            await self._turn.wait_while_locked()
            context, situation = await self._observe(self.round)
            proposal = await self._plan(situation, self.round.proposal)
            self.round = self.round.but(proposal=proposal)
            if self._turn.superseded_by and self._logbook.run.awaits_first_approval:
                raise self._turn.superseded()
            live = context.current.get("deploy")
            risk = assess(proposal.plan, situation.playbook, live, self._service.migrations.schema)
            is_approved = proposal.plan == self.round.approved and self._was_shown(risk)
            if not is_approved and await self._on_call.get_approval(proposal.plan, situation.playbook, risk):
                self.approve()
                continue  # the wait may have taken days, so look again
            try:
                trial = await self._try(proposal, context)
            except Locked:
                self.round = self.round.but(first=len(self._logbook.trials))
                continue
            situation = situation.but(trials=tuple(self._logbook.trials[self.round.first :]))
            if trial.passed:
                return await self._prove(situation)
            self.round = Round(first=self.round.first, proposal=await self._reflect(situation, limits))

    def approve(self) -> None:
        assert self.round and self.round.proposal
        self.round = self.round.but(approved=self.round.proposal.plan)

    def _was_shown(self, risk: Risk) -> bool:
        """An approval does not cover what has changed while the run waited for it."""
        shown = self._logbook.run.risk
        if not shown or (shown.live, shown.database) == (risk.live, risk.database):
            return True
        return not policies.is_current_here("approve-again")

    async def _observe(self, round: Round) -> tuple[Context, Situation]:
        await self._logbook.note("fetching context", status="running")
        context, flags = await self._service.observe()
        self._inbox.checkpoint()
        if context.problems:
            raise unsafe(f"The state of the service is unknown: {'; '.join(context.problems)}")
        await guards.refuse_older(self._service.target, context.current.get("deploy"), self._service.journal.applied)
        await self._service.migrations.read(self._service.target)
        self._service.migrations.refuse_if_blocked()
        context = context.but(facts=release_facts(context.facts, self._logbook.trials))
        return context, Situation(
            run_id=self._logbook.run.id,
            ticket=await self._read_issue(),
            playbook=self._service.target.playbook,
            facts=context.facts,
            flags=flags,
            trials=tuple(self._logbook.trials[round.first :]),
            before_resume=self._logbook.abridged(round.first).trials[: round.first],
        )

    async def _read_issue(self) -> Ticket:
        """The ticket, with what its issue says now as its description. A tracker that is down stops nothing."""
        run = self._logbook.run
        with suppress(ActivityError):
            if run.origin:
                live = await workflow.execute_activity_method(Tracker.read_issue, run, **policies.OPTIONAL)
                return run.ticket.but(description=live.description)
        return run.ticket

    async def _plan(self, situation: Situation, earlier: ProposedPlan | None) -> ProposedPlan:
        if promotion := self._logbook.run.promotion:
            proposal = ProposedPlan(plan=promotion.plan, brain="promoted")
        elif earlier and await self.mind.still_allows(earlier.plan, situation):
            proposal = earlier
        else:
            if self.mind.state.uses_claude or not policies.saves_round_trips():
                await self._logbook.note("planning")
            try:
                proposal = await self.mind.plan(situation, may_reuse=not self._logbook.trials)
            finally:
                self._logbook.update(fallback=self.mind.state.fallback)
        guards.check_plan(proposal, situation, self.mind.checks)
        return proposal

    async def _try(self, proposal: ProposedPlan, context: Context) -> Trial:
        trial = Trial(
            number=len(self._logbook.trials) + 1,
            plan=proposal.plan,
            brain=proposal.brain,
            playbook_digest=self._service.target.playbook.digest,
            lessons=tuple(lesson.id for lesson in proposal.lessons),
            facts=context.facts,
            started_at=workflow.now(),
        )
        await self._logbook.jot(f"trial {trial.number}: {trial.plan}", trial, status="running")
        self._service.migrations.of_trial = ()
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
                await self._logbook.mention(f"{failure.step} failed", trial)
                changed = bool(self._service.journal.entries)
                await self._service.roll_back()
                trial = trial.but(
                    rolled_back=changed,
                    undone=tuple(self._service.journal.undone) if changed else (),
                    recovered=changed and bool(self._service.was_healthy and self._service.was_healthy.probes),
                    kept=self._service.journal.applied,
                )
        except (Stopped, Locked, ActivityError):
            await self._end(trial, reflects=False)
            raise
        return await self._end(trial, reflects=not trial.passed and not self._logbook.run.promotion)

    async def _end(self, trial: Trial, *, reflects: bool) -> Trial:
        trial = trial.but(
            ended_at=workflow.now(), tolerated=self._service.tolerated, migrations=self._service.migrations.of_trial
        )
        telemetry.count(
            "trials",
            self._logbook.run,
            result="passed" if trial.passed else "failed" if trial.failure else "interrupted",
        )
        doing = f"reflecting on trial {trial.number}, then backing off" if reflects else "checking what is live"
        write = self._logbook.jot if trial.passed else self._logbook.note if reflects else self._logbook.mention
        await write(doing, trial, applied=self._service.journal.applied)
        return trial

    async def _prove(self, situation: Situation) -> None:
        run = self._logbook.run
        trials = self._logbook.trials
        await self._service.migrations.settle()
        is_plain = len(trials) == 1 and not trials[0].lessons and not run.questions
        if not run.promotion and not (is_plain and policies.saves_round_trips()):
            await self._logbook.catch_up()
            await store.call(Records.prove_lessons, situation)

    async def _reflect(self, situation: Situation, limits: Trials) -> ProposedPlan:
        self._inbox.checkpoint()
        if self._logbook.run.promotion:
            why = f"{situation.failure.step} failed. A protected environment gets no second trial."
            raise Stopped(Stop(reason="trial_cap", why=why))
        self.escalation = None
        number = situation.trials[-1].number
        child = await workflow.start_child_workflow(
            ReflectionWorkflow.run,
            ReflectionRequest(situation=situation, limits=limits, mindset=self.mind.state),
            id=f"reflection-{number}:{situation.run_id}",
            memo=MEMO,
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
