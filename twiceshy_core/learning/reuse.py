"""When a plan is routine enough to run without asking the model."""

from collections.abc import Sequence

from twiceshy_core.brains.situation import Situation
from twiceshy_core.learning.lessons import rules_of
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Trial

_STREAK = 3


def routine_plan(situation: Situation, first_trials: Sequence[Trial]) -> Plan | None:
    """`first_trials` are those of the playbook's other runs, newest first. Labels count among the facts."""
    alike = [trial for trial in first_trials if trial.ended_at and trial.facts == situation.facts][:_STREAK]
    known = (situation.playbook.digest, tuple(lesson.id for lesson in situation.in_force))

    def is_routine(trial: Trial) -> bool:
        """Claude chose it, knowing the playbook and the lessons as they are now."""
        chosen = trial.brain != "rules" and (trial.playbook_digest, trial.lessons) == known
        return chosen and trial.passed and trial.plan == alike[0].plan

    if len(alike) < _STREAK or not all(map(is_routine, alike)):
        return None
    plan = alike[0].plan
    unfit = plan.scripts or plans.faults(plan, situation.playbook, situation.ticket, rules_of(situation.binding))
    return None if unfit else plan
