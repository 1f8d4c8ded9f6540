"""One task on one target, done by the run's own executor as if the target were a whole environment.

It is a workflow of its own so that a run's history gains a few events for each target, and not all of its activities.
"""

from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.checks.read_ahead import NextReads
from activities.checks.smoke import Evaluator
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.output import Label
from twiceshy_core.runs.records import Decision
from workflows import policies
from workflows.brain.brain import BrainState
from workflows.deploy import executor, logs, smoke
from workflows.deploy.state import State, TargetState
from workflows.deploy.targets import TargetRequest, TargetResult
from workflows.deploy.undo import Undoer
from workflows.stopping import Stopped, stop_for, unsafe
from workflows.waiting import uncancellable


@workflow.defn
class TargetWorkflow:
    @workflow.init
    def __init__(self, request: TargetRequest) -> None:
        self._request = request
        self._state = _on_the_target(request)

    @workflow.run
    async def run(self, _: TargetRequest) -> TargetResult:
        state = self._state
        failure = None
        stop = None
        try:
            failure = await uncancellable(self._do_the_task(), on_cancel=self._stop_between_steps)
        except (Stopped, ActivityError) as error:
            stop = stop_for(error)
        return TargetResult(known=TargetState.of(state), failure=failure, stop=stop, tolerated=state.tolerated)

    async def _do_the_task(self) -> Failure | None:
        state = self._state
        request = self._request
        match request.task:
            case "check":
                state.update(live=request.found.current)
                return (await smoke.check_before_first_change(state, request.found, NextReads())).failure
            case "run":
                return await self._run_steps()
            case "undo":
                await self._undo()
            case "release":
                await Undoer(state.journal, state.run).release()
            case "check after the undo":
                return await smoke.check_after_undo(state)
            case "smoke test":
                return await smoke.test(state)
        return None

    async def _run_steps(self) -> Failure | None:
        """A target that a temporary step took out of its balancer goes back in only once it has passed."""
        state = self._state
        plan = self._request.plan
        steps = self._request.steps
        await logs.read_before_trial(state)
        if DEPLOY not in steps:
            return await executor.run_each(state, plan, steps)
        deploy = steps.index(DEPLOY)
        if failure := await executor.run_each(state, plan, steps[:deploy]):
            return failure
        state.fails_while_out = not await self._passes_while_out(timedelta())
        if failure := await executor.run_each(state, plan, steps[deploy:]):
            return failure
        undoer = Undoer(state.journal, state.run)
        if state.fails_while_out:
            await undoer.release(only=steps)
        if not (failure := await smoke.check(state)):
            await undoer.release(only=steps)
        return failure

    async def _undo(self) -> None:
        """The old revision gets some time to start before the target goes back into its balancer."""
        state = self._state
        journal = state.journal
        steps = self._request.steps
        undoer = Undoer(journal, state.run)
        undone: list[str] = []
        if DEPLOY in steps and DEPLOY in journal.entries and not state.fails_while_out:
            await undoer.roll_back(only=steps[steps.index(DEPLOY) :])
            undone = journal.undone
            # If it stays unwell, the undo of a step that ran once may yet mend it.
            is_well = await self._passes_while_out(min(state.playbook.smoke.within, policies.RESTART))
            if not is_well and DEPLOY in journal.lasting:
                raise unsafe("deploy has no undo and the checks fail, so the target stays out of its balancer.")
        await undoer.roll_back(only=steps)
        journal.undone = [*undone, *journal.undone]

    async def _passes_while_out(self, within: timedelta) -> bool:
        """Some services leave a balancer by failing their health check, and then no revision could pass."""
        state = self._state
        held = (each.step for each in state.journal.entries.values() if each.temporary and not each.released)
        if not (state.was_healthy and set(held) & set(self._request.steps)):
            return True
        probes = state.target.probes(None) if DEPLOY in state.journal.applied else state.was_healthy.probes
        once = state.was_healthy.but(probes=probes, within=within, samples=0)
        policy = policies.lasting(once.longest, "while it is out")
        return not (await workflow.execute_activity_method(Evaluator.check_health, once, **policy)).failure

    async def _stop_between_steps(self) -> None:
        self._state.pending = Decision(id="", verb="takeover", at=workflow.now())


def _on_the_target(request: TargetRequest) -> State:
    playbook = request.snapshot.playbook
    checks = playbook.smoke.checks if request.task == "smoke test" else playbook.smoke.wave_checks
    playbook = playbook.but(
        migrate=playbook.migrate and playbook.migrate.but(current=None),
        steps={name: step if step.each_target else step.but(current=None) for name, step in playbook.steps.items()},
        smoke=playbook.smoke.but(checks=checks or playbook.smoke.checks),
    )
    known = request.known.model_copy(deep=True)
    known.journal.label = Label(run_id=request.run.id, trial=request.trial, target=request.target)
    return State(
        run=request.run.but(before=known.before, unhealthy=known.unhealthy),
        snapshot=request.snapshot.but(playbook=playbook),
        brain=BrainState(run_id=request.run.id),
        params=request.plan.params,
        has_slack=False,
        is_recorded=False,
        **known.model_dump(include={"old_revision", "old_checks", "answered", "fails_while_out"}),
        journal=known.journal,
        was_healthy=known.was_healthy,
    )
