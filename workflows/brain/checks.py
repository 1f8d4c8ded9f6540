"""What code holds against a plan or a lesson. A run of 0.3.0 replays as it ran, when less was held against them."""

from collections.abc import Sequence

from twiceshy_core.brains.answers import Unacceptable
from twiceshy_core.brains.situation import Insight, ProposedPlan, Situation, ruling
from twiceshy_core.learning import prose
from twiceshy_core.learning.lessons import Lesson, rules_of
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan
from workflows import policies


class Checks:
    def __init__(self) -> None:
        self._asked = 0
        self.ruled_out = ""
        """The last order of Claude's that was refused, for the hand-over."""

    def faults(self, plan: Plan, situation: Situation, lessons: Sequence[Lesson]) -> list[str]:
        found = situation.faults(plan, lessons)
        former = plans.faults(plan, situation.playbook, situation.ticket, rules_of(lessons), pins=())
        return found if bool(found) == bool(former) or self._is_current() else former

    def claudes_plan(self, plan: Plan, situation: Situation, baseline: ProposedPlan) -> Plan:
        if faults := self.faults(plan, situation, baseline.lessons):
            raise Unacceptable(f"The plan was refused: {'; '.join(faults[:10])}.")
        failed = [trial.plan for trial in (*situation.before_resume, *situation.trials) if trial.failure]
        is_reaction = failed and not failed[-1].deploys_first and not baseline.plan.deploys_first
        if plan.deploys_first and is_reaction and self._is_current():
            raise Unacceptable("The plan was refused: after a failure, only a lesson can put deploy before migrate.")
        return plan

    def claudes_insight(self, insight: Insight, situation: Situation) -> Insight:
        if insight.verdict != "lesson":
            return insight.but(ruled_out=self.ruled_out)
        rule = insight.rule
        if rule and (why := situation.ruled_out(rule, situation.failure)) and self._is_current():
            self.ruled_out = ruling(rule, why)
            raise Unacceptable(f"that order is ruled out: {why}")
        reorders = rule is not None and situation.reorders(rule)
        if (why := prose.lacks_evidence(insight.text, situation.failure, reorders=reorders)) and self._is_current():
            raise Unacceptable(why)
        return insight

    def _is_current(self) -> bool:
        self._asked += 1
        return policies.is_current(f"checks-{self._asked}")
