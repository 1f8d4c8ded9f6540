"""After a failed trial: write the lesson, then either wait out the backoff or call for a person."""

import asyncio
from contextlib import suppress

from temporalio import workflow

from activities.records import Learned, Records
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.settings import Trials
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.model import Model
from twiceshy_core.runs.stops import former_stop_rule, stop_rule
from workflows import policies
from workflows.brain.brain import BrainState, Mind
from workflows.deploy.decisions import TAKEN_OVER, Stopped
from workflows.waiting import uncancellable


class ReflectionRequest(Model):
    situation: Situation
    limits: Trials
    mindset: BrainState


class Reflected(Model):
    proposal: ProposedPlan | None
    """None after an escalation or a takeover."""
    mindset: BrainState


@workflow.defn
class ReflectionWorkflow:
    @workflow.init
    def __init__(self, setback: ReflectionRequest) -> None:
        self._situation = setback.situation
        self._limits = setback.limits
        self._mind = Mind(setback.mindset, _checkpoint)

    @workflow.run
    async def run(self, _: ReflectionRequest) -> Reflected:
        try:
            proposal = await uncancellable(self._learn())
            _checkpoint()
            with suppress(asyncio.CancelledError):
                await workflow.sleep(self._limits.backoff.after(len(self._situation.trials)), summary="backoff")
            _checkpoint()
            return Reflected(proposal=proposal, mindset=self._mind.state)
        except Stopped as stopped:
            if stopped.stop != TAKEN_OVER:
                await workflow.get_external_workflow_handle(self._situation.run_id).signal("escalate", stopped.stop)
            return Reflected(proposal=None, mindset=self._mind.state)

    async def _learn(self) -> ProposedPlan | None:
        """Write the lesson and work out the next plan, or raise `Stopped`."""
        situation = self._situation
        cap = self._limits.max
        reflection = await self._mind.reflect(situation)
        await self._write(reflection)
        if reflection.proposal and reflection.insight.verdict == "lesson" and len(situation.trials) < cap:
            reflection = reflection.but(proposal=await self._mind.improve(situation, reflection.proposal))
        rule = stop_rule if policies.is_current("stop-rules") else former_stop_rule
        if stop := rule(situation, reflection, cap):
            raise Stopped(stop)
        return reflection.proposal

    async def _write(self, reflection: Reflection) -> None:
        trial = self._situation.trials[-1]
        insight = reflection.insight
        if insight.verdict == "lesson":
            trial = trial.but(lesson=insight.text)
        elif not stop_rule(self._situation, reflection, self._limits.max):  # a stop gives its own reason
            trial = trial.but(remark=insight.text)
        learned = Learned(run_id=self._situation.run_id, trial=trial, lessons=reflection.changed)
        await workflow.execute_activity_method(Records.write_lesson, learned, **policies.QUICK)


def _checkpoint() -> None:
    """The parent cancels its reflection when a person steps in."""
    if workflow.cancellation_reason() is not None:
        raise Stopped(TAKEN_OVER)
