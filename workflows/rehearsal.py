"""One rehearsal: make a copy, run the plan on it, and destroy it.

It is a workflow of its own for two reasons. Its id names the copy, so Temporal lets only one use that at a time. And it
outlives a run that is terminated, for long enough to destroy the copy.
"""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.commands.context import Context, Observer, Questions
from activities.commands.steps import Mutation, Steps
from activities.copies import Copies, CopyQuestion
from activities.playbooks import Snapshot
from twiceshy_core.config.copies import Copy
from twiceshy_core.config.fields import Command
from twiceshy_core.config.steps import DEPLOY, MIGRATE
from twiceshy_core.model import Model
from twiceshy_core.runs import guards, rehearsals
from twiceshy_core.runs.failures import Failure, Outcome
from twiceshy_core.runs.migrations import Schema
from twiceshy_core.runs.readings import listed
from twiceshy_core.runs.records import Decision, Run, Stop, Trial
from twiceshy_core.runs.target import Target
from workflows import policies
from workflows.brain.brain import BrainState
from workflows.deploy import commands, context, executor, recorder, smoke
from workflows.deploy.state import State
from workflows.stopping import Stopped, no_fix, stop_for, unsafe
from workflows.waiting import uncancellable


class RehearsalRequest(Model):
    run: Run
    snapshot: Snapshot
    trial: Trial
    earlier: tuple[Trial, ...] = ()
    """The run's real trials, in brief."""
    database: Schema | None = None
    current: dict[str, str]
    """What the real environment had just before."""
    only_destroy: bool = False

    @property
    def copy_of(self) -> Copy:
        return Copy(self.run.ticket.playbook, self.snapshot.playbook, self.run.ticket.environment)


class Rehearsed(Model):
    trial: Trial
    stop: Stop | None = None
    """Why it says nothing about the plan, and a person is needed."""
    copy_left: str | None = None
    may_have_reached_real: bool = False
    """The real environment changed meanwhile, or could not be read afterwards."""


@workflow.defn
class RehearsalWorkflow:
    @workflow.init
    def __init__(self, request: RehearsalRequest) -> None:
        self._request = request
        self._rehearsal = request.copy_of.rehearsal
        self._state = _on_the_copy(request)
        self._has_begun = False
        self._may_have_reached_real = False
        self._marker = guards.marker(self._rehearsal, workflow.uuid4().hex)

    @workflow.run
    async def run(self, _: RehearsalRequest) -> Rehearsed:
        return await uncancellable(self._rehearse(), on_cancel=self._stop_between_steps)

    async def _rehearse(self) -> Rehearsed:
        state = self._state
        trial = self._request.trial
        stop = None
        try:
            await self._check_on_paper()
            if not self._request.only_destroy:
                await self._create()
                await self._prove_it_is_the_copy()
                failure = await self._try_the_plan()
                trial = trial.but(failure=failure, passed=not failure, tolerated=state.tolerated)
                if not failure:
                    trial = trial.but(breaks_live=await self._try_the_live_revision())
        except guards.Unproven as why:
            stop = unsafe(f"Nothing was rehearsed, because {why}, and resume.").stop
        except (Stopped, ActivityError) as error:
            stop = stop_for(error)
        copy_left = await self._destroy() if self._has_begun else None
        try:
            await self._compare_the_real_one()
        except (Stopped, ActivityError) as error:
            stop = stop_for(error)
            self._may_have_reached_real = True
        trial = trial.but(ended_at=workflow.now(), passed=trial.passed and not stop, migrations=state.trial_migrations)
        trial = trial.but(finished=state.run.finished or (), old_checks=state.old_checks)
        return Rehearsed(trial=trial, stop=stop, copy_left=copy_left, may_have_reached_real=self._may_have_reached_real)

    async def _check_on_paper(self) -> None:
        question = CopyQuestion(ticket=self._request.run.ticket, playbook=self._request.snapshot.playbook)
        if fault := await workflow.execute_activity_method(Copies.check_copy, question, **policies.QUICK):
            raise unsafe(f"Nothing was rehearsed, because on the worker {fault}. Mend `rehearsal`, and resume.")
        self._has_begun = True

    async def _create(self) -> None:
        rehearsal = self._rehearsal
        create = rehearsal.create
        if self._marker:
            guards.check_marker_is_read(self._state.playbook, rehearsal, self._marker)
            create += (f"--marker={self._marker}",)
        for step, command in (("destroy", rehearsal.destroy), ("create", create)):  # one may have been left
            self._state.checkpoint()
            if failure := (await self._run(step, command)).failure:
                raise no_fix(f"The copy could not be made, so nothing was rehearsed: `{step}` {failure.brief}")

    async def _prove_it_is_the_copy(self) -> None:
        """Each step is then told how to know the copy's database, and is stopped if it connects to another."""
        state = self._state
        rehearsal = self._rehearsal
        state.only = (self._marker,) if self._marker else ()
        verified = await self._run("verify", rehearsal.verify) if rehearsal.verify else Outcome()
        if failure := verified.failure:
            raise unsafe(f"Nothing was rehearsed, because the steps might not reach the copy: `verify` {failure.brief}")
        if self._marker:
            guards.check_marker_is_read(state.playbook, rehearsal, self._marker, verified.output)
        reach = guards.reach(state.playbook, rehearsal)
        if reach and self._marker:
            if failure := (await self._run("check", reach)).failure:
                _stop_if_it_strayed(failure.but(step=MIGRATE))
                raise no_fix(f"The copy was made, but the migration tool cannot read it: it {failure.brief}")
        elif reach:
            real = Target(state.run.ticket, self._request.snapshot.playbook, state.params)
            asked = Questions(current={"the real migrate": real.argv(reach), "the copy's": state.target.argv(reach)})
            found = await workflow.execute_activity_method(Observer.read_current, asked, **policies.brief("databases"))
            if found.problems:
                raise no_fix(f"The copy was made, but cannot be read: {'; '.join(found.problems)}")
            state.only = guards.only_the_copy(rehearsal, *(found.current[name] for name in asked.current))

    async def _try_the_plan(self) -> Failure | None:
        state = self._state
        plan = self._request.trial.plan
        plan = plan.but(steps=tuple(filter(self._rehearsal.includes, plan.steps)))
        has_smoke_test = bool(state.playbook.smoke.checks)
        found = await context.observe(state) if has_smoke_test or state.run.ticket.flags else Context()
        if found.problems:
            raise no_fix(f"The copy was made, but cannot be read: {'; '.join(found.problems)}")
        failure = await executor.run_steps(state, plan, found, between=self._compare_the_real_one)
        if failure and state.only:
            _stop_if_it_strayed(failure)
        if failure or not has_smoke_test:
            return failure
        return await smoke.test(state)

    async def _try_the_live_revision(self) -> str:
        """How it fails on the migrated copy, if it does."""
        request = self._request
        state = self._state
        ticket = state.run.ticket
        live = request.current.get(DEPLOY)
        deployed = state.journal.entries.get(DEPLOY)
        if not (live and live != ticket.revision and deployed and deployed.current):
            return ""
        real = request.snapshot.playbook
        if not rehearsals.should_check_live(request.trial, real, self._rehearsal, state.trial_migrations):
            return ""
        if await commands.read_current(deployed) != ticket.revision:  # then `live` is no revision's name either
            return ""
        state.checkpoint()
        back = _on_the_copy(request.but(run=request.run.but(ticket=ticket.but(revision=live, flags={}))))
        back.only = state.only
        back.old_revision = ticket.revision
        back.journal.label = state.journal.label
        self._state = back  # which a decision stops
        try:
            failure = await executor.run_each(back, request.trial.plan, (DEPLOY,)) or await smoke.test(back)
        finally:
            self._state = state
        if not failure:
            return ""
        _stop_if_it_strayed(failure)
        return f"the live revision, {live}, failed after the migrations: {failure.step} {failure.brief}"

    async def _destroy(self) -> str | None:
        """Why the copy may still be there."""
        for pause in policies.BEFORE_DESTROYING:
            if pause:
                await workflow.sleep(pause)
            try:
                if not (failure := (await self._run("destroy", self._rehearsal.destroy)).failure):
                    return None
                why = f"`destroy` {failure.brief}"
            except ActivityError as error:
                why = stop_for(error).why
        return why

    async def _run(self, step: str, command: Command) -> Outcome:
        state = self._state
        await recorder.note(state, f"{step} the copy")
        timeout = self._rehearsal.timeout
        mutation = Mutation(step=step, argv=state.target.argv(command), timeout=timeout, lock=state.run.lock)
        mutation = mutation.but(label=commands.label(state))
        policy = policies.lasting(timeout, f"{step} the copy")
        return await workflow.execute_activity_method(Steps.run_step, mutation.but(only=state.only), **policy)

    async def _compare_the_real_one(self) -> None:
        """Also between steps, so that one which has reached the real environment is the last to do so."""
        request = self._request
        if not (self._has_begun and request.current):
            return
        every = Questions.about(Target(request.run.ticket, request.snapshot.playbook)).current
        questions = Questions(current={name: argv for name, argv in every.items() if name in request.current})
        now = await workflow.execute_activity_method(Observer.read_current, questions, **policies.brief("the real one"))
        place = request.run.ticket.environment
        if now.problems:
            raise unsafe(f"Nobody knows whether the rehearsal left {place} alone: {'; '.join(now.problems)}")
        before = [(name, was) for name, was in request.current.items() if name in every and name in now.current]
        if moved := [f"{name} {was} → {now.current[name]}" for name, was in before if now.current[name] != was]:
            self._may_have_reached_real = True
            raise unsafe(
                f"The real {place} changed during the rehearsal ({listed(moved)}). Unless someone else did that, "
                "a rehearsed command reaches it. Nothing was undone."
            )

    async def _stop_between_steps(self) -> None:
        self._state.pending = Decision(id="", verb="takeover", at=workflow.now())


def _stop_if_it_strayed(failure: Failure) -> None:
    if why := guards.why_stopped(failure.output):
        raise unsafe(
            f"The rehearsal was stopped before {failure.step} could reach a real database: {why}. "
            "Make it use only the database that the rehearsal's `vars` name, and resume."
        )


def _on_the_copy(request: RehearsalRequest) -> State:
    playbook = request.copy_of.playbook
    real = request.run
    ticket = real.ticket if playbook.flags else real.ticket.but(flags={})
    run = Run(id=real.id, ticket=ticket, lock=workflow.info().workflow_id, status="running", questions=real.questions)
    state = State(
        run=run,
        trials=list(request.earlier),
        rehearsals=[request.trial],
        snapshot=request.snapshot.but(playbook=playbook),
        brain=BrainState(run_id=run.id),
        params=request.trial.plan.params,
        has_slack=False,
        is_copy=True,
        is_recorded=False,
    )
    state.transient.database = request.database
    return state
