"""Plans and reflections that need no model: the rules brain's, and code's part of Claude's. All only read."""

import asyncio
from typing import Literal

from temporalio import activity

from twiceshy_core.brains.diagnosis.brain import diagnose
from twiceshy_core.brains.situation import Insight, ProposedPlan, Situation
from twiceshy_core.learning import lifecycle, reuse
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.model import Model
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import error_key, line_of
from twiceshy_core.workspace import Workspace

_EARLIER = 20  # tickets that show whether a plan has been passing


class Planning(Model):
    situation: Situation
    may_reuse: bool = False
    uses_claude: bool = False


class Reflecting(Model):
    situation: Situation
    insight: Insight | None = None
    """Claude's. Without one the rules brain is asked."""


def diagnose_with_guides(guides: list[Guide], situation: Situation) -> Insight:
    """The rules brain is not shown the steps that are known to be no help with this error."""
    error = error_key(situation.ticket, situation.failure.step, line_of(situation.failure))
    dead_ends = {each.step for guide in guides for each in guide.dead_ends if each.error == error}
    hidden = dead_ends - {*situation.plan_with().steps, *situation.trials[-1].plan.steps}
    steps = {name: step for name, step in situation.playbook.steps.items() if name not in hidden}
    return diagnose(situation.but(playbook=situation.playbook.but(steps=steps)))


class RulesActivities:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def choose_brain(self) -> Literal["claude", "rules"]:
        return self._workspace.brain

    @activity.defn
    async def plan(self, planning: Planning) -> ProposedPlan:
        return await asyncio.to_thread(self.propose, planning)

    @activity.defn
    async def reflect(self, reflecting: Reflecting) -> Reflection:
        given = reflecting.insight
        now = activity.info().scheduled_time
        given = given and given.but(text=self._workspace.redact(given.text))
        if given and given.verdict == "hand_over":  # it stands, even where a bound could still grow
            return Reflection(insight=given)
        situation = await asyncio.to_thread(self._recalled, reflecting.situation)
        earlier = await asyncio.to_thread(self._workspace.runs.first_trials, situation.ticket.playbook, _EARLIER)
        situation = situation.but(earlier=tuple(earlier))
        guides = await asyncio.to_thread(self._workspace.guides.of, situation.ticket.playbook)

        def insight(judged: Situation) -> Insight:
            return given or diagnose_with_guides(guides, judged)

        reflection = await asyncio.to_thread(lifecycle.after_failure, situation, insight, now)
        may_settle = given and self._workspace.config.brain.reuse_plans
        return reuse.after_failure(situation, reflection) if may_settle else reflection

    def propose(self, planning: Planning) -> ProposedPlan:
        situation = self._recalled(planning.situation)
        proposal = lifecycle.propose(situation)
        if not (planning.uses_claude and self._workspace.config.brain.reuse_plans):
            return proposal
        earlier = self._workspace.runs.first_trials(situation.ticket.playbook) if planning.may_reuse else ()
        return reuse.before_trial(situation, proposal, self._workspace.memory.notes(situation).advice, earlier)

    def _recalled(self, situation: Situation) -> Situation:
        return situation.but(lessons=self._workspace.lessons.recall(situation.ticket.playbook, situation.run_id))
