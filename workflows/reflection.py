"""After a failed trial: write the lesson, then either wait out the backoff or call for a person."""

import asyncio
from contextlib import suppress

from pydantic import Field
from temporalio import workflow

from activities.records import Learned, Records
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.settings import Trials
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.model import Model
from twiceshy_core.runs.stops import former_stop_rule, stop_rule
from workflows import compat, policies
from workflows.brain.brain import BrainState
from workflows.brain.fallback import ClaudeOrRules
from workflows.compat import Change
from workflows.stopping import TAKEN_OVER, Stopped
from workflows.waiting import uncancellable


class ReflectionRequest(Model):
    situation: Situation
    limits: Trials
    brain: BrainState = Field(validation_alias=compat.BRAIN_STATE)


class Reflected(Model):
    proposal: ProposedPlan | None
    """None after an escalation or a takeover."""
    brain: BrainState = Field(validation_alias=compat.BRAIN_STATE)


@workflow.defn
class ReflectionWorkflow:
    @workflow.init
    def __init__(self, request: ReflectionRequest) -> None:
        self._situation = request.situation.but(max_trials=request.limits.max)
        self._limits = request.limits
        self._brain = ClaudeOrRules(request.brain, _checkpoint)

    @workflow.run
    async def run(self, _: ReflectionRequest) -> Reflected:
        try:
            proposed = await uncancellable(self._learn())
            _checkpoint()
            if not self._situation.trials[-1].rehearsed:
                with suppress(asyncio.CancelledError):
                    await workflow.sleep(self._limits.backoff.after(self._situation.failures), summary="backoff")
            _checkpoint()
            return Reflected(proposal=proposed, brain=self._brain.state)
        except Stopped as stopped:
            if stopped.stop != TAKEN_OVER:
                await workflow.get_external_workflow_handle(self._situation.run_id).signal("escalate", stopped.stop)
            return Reflected(proposal=None, brain=self._brain.state)

    async def _learn(self) -> ProposedPlan | None:
        """Write the lesson and work out the next plan, or raise `Stopped`."""
        situation = self._situation
        cap = self._limits.max
        reflection = await self._brain.reflect(situation)
        await self._write_lesson(reflection)
        if reflection.proposal and reflection.insight.verdict == "lesson" and situation.failures < cap:
            reflection = reflection.but(proposal=await self._brain.plan(situation, reflection.proposal))
        rule = stop_rule if compat.has(Change.STOP_RULES) else former_stop_rule
        if stop := rule(situation, reflection, cap):
            raise Stopped(stop)
        return reflection.proposal

    async def _write_lesson(self, reflection: Reflection) -> None:
        trial = self._situation.trials[-1]
        if reflection.insight.verdict == "lesson":
            trial = trial.but(lesson=reflection.insight.text)
        elif not stop_rule(self._situation, reflection, self._limits.max):  # a stop gives its own reason
            trial = trial.but(remark=reflection.insight.text)
        learned = Learned(run_id=self._situation.run_id, trial=trial, lessons=reflection.changed)
        await workflow.execute_activity_method(Records.write_lesson, learned, **policies.QUICK)


def _checkpoint() -> None:
    """The parent cancels its reflection when a person steps in."""
    if workflow.cancellation_reason() is not None:
        raise Stopped(TAKEN_OVER)
