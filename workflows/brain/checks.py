"""What code holds against a brain's plan or lesson."""

from collections.abc import Sequence

from twiceshy_core.brains.answers import ReflectionAnswer, Unacceptable
from twiceshy_core.brains.situation import Insight, ProposedPlan, Situation, ruling
from twiceshy_core.learning import prose
from twiceshy_core.learning.lessons import Lesson, rules_of
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan
from workflows import compat
from workflows.compat import Change


def faults(plan: Plan, situation: Situation, lessons: Sequence[Lesson]) -> list[str]:
    if compat.has(Change.STRICTER_CHECKS):
        return situation.faults(plan, lessons)
    return plans.faults(plan, situation.playbook, situation.ticket, rules_of(lessons), pins=())


def claudes_plan(plan: Plan, situation: Situation, baseline: ProposedPlan) -> Plan:
    if found := faults(plan, situation, baseline.lessons):
        raise Unacceptable(f"The plan was refused: {'; '.join(found[:10])}.")
    failed = [trial.plan for trial in (*situation.before_resume, *situation.trials) if trial.failure]
    is_reaction = failed and not failed[-1].deploys_first and not baseline.plan.deploys_first
    if plan.deploys_first and is_reaction and compat.has(Change.STRICTER_CHECKS):
        raise Unacceptable("The plan was refused: after a failure, only a lesson can put deploy before migrate.")
    return plan


class InsightCheck:
    """Checks Claude's answers about one failure. If it then hands over, the order that was refused is named."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._ruled_out = ""

    def __call__(self, answer: ReflectionAnswer) -> Insight:
        situation = self._situation
        insight = answer.insight(situation)
        if insight.verdict != "lesson" or not compat.has(Change.STRICTER_CHECKS):
            return insight.but(ruled_out=self._ruled_out)
        rule = insight.rule
        if rule and (why := situation.ruled_out(rule, situation.failure)):
            self._ruled_out = ruling(rule, why)
            raise Unacceptable(f"that order is ruled out: {why}")
        reorders = rule is not None and situation.reorders(rule)
        if why := prose.lacks_evidence(insight.text, situation.failure, reorders=reorders):
            raise Unacceptable(why)
        return insight
