"""The brain that needs no model."""

from temporalio import workflow

from activities.brain.rules import Reflecting, RulesActivities
from twiceshy_core.brains.situation import Insight, ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import rules
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.learning.rules import Rule
from workflows import policies


class RulesBrain:
    async def plan(self, situation: Situation, baseline: ProposedPlan) -> ProposedPlan:
        return baseline

    async def reflect(self, situation: Situation) -> Reflection:
        return await update_lessons(situation, None)

    async def read_note(self, note: str, playbook: Playbook) -> Rule | None:
        return rules.spelt(note, playbook)


async def update_lessons(situation: Situation, insight: Insight | None) -> Reflection:
    """Code does this for either brain. With no insight from Claude, the failure is diagnosed by rules."""
    reflecting = Reflecting(situation=situation, insight=insight)
    return await workflow.execute_activity_method(RulesActivities.reflect, reflecting, **policies.brief())
