"""When a plan is routine enough to run without asking the model."""

from collections.abc import Sequence

from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.learning.lessons import Lesson, rules_of
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.learning.rules import flaw
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Trial

_STREAK = 3


def before_trial(
    situation: Situation, proposal: ProposedPlan, advice: Sequence[Lesson], first_trials: Sequence[Trial]
) -> ProposedPlan:
    """The proposal, settled if Claude has nothing to decide."""
    if situation.ticket.description.strip() or _is_left_open(situation):
        return proposal
    advice = [each for each in advice if _applies(each, situation)]
    if not advice and not situation.playbook.instructions:
        return proposal.but(is_settled=True)
    plan = routine_plan(situation, first_trials, advice)
    return proposal.but(plan=plan, brain="reused", is_settled=True) if plan else proposal


def after_failure(situation: Situation, reflection: Reflection) -> Reflection:
    """Claude has just weighed the description and the advice, so a rule is its whole answer to the failure."""
    had_departed = situation.trials[-1].plan != situation.plan_with()
    is_open = had_departed or situation.playbook.instructions or _is_left_open(situation.knowing(*reflection.changed))
    return reflection.but(proposal=reflection.proposal and reflection.proposal.but(is_settled=not is_open))


def _is_left_open(situation: Situation) -> bool:
    """Whether the run has a lesson or a note that no rule carries out, or its rules lead to a plan that has failed."""
    own = (each for each in situation.lessons if each.run_id == situation.run_id)
    if any(not each.rule and each.status in ("provisional", "advice") for each in own):
        return True
    return situation.plan_with() in [trial.plan for trial in situation.trials if trial.failure]


def _applies(advice: Lesson, situation: Situation) -> bool:
    """Only Claude can judge prose. A rule applies if this playbook can follow it, and that would change the plan."""
    if not advice.rule:
        return True
    if flaw(advice.rule, situation.playbook):
        return False
    return situation.effective(situation.plan_with(advice.rule)) != situation.effective(situation.plan_with())


def routine_plan(situation: Situation, first_trials: Sequence[Trial], advice: Sequence[Lesson] = ()) -> Plan | None:
    """`first_trials` are those of the playbook's other runs, newest first. Labels count among the facts."""
    alike = [trial for trial in first_trials if trial.ended_at and trial.facts == situation.facts][:_STREAK]
    known = (situation.playbook.digest, tuple(lesson.id for lesson in situation.in_force))

    def is_routine(trial: Trial) -> bool:
        """Claude chose it, knowing the playbook, the lessons and the advice as they are now."""
        chosen = trial.brain != "rules" and (trial.playbook_digest, trial.lessons) == known
        was_advised = all(each.created_at < trial.started_at for each in advice)
        return chosen and was_advised and trial.passed and trial.plan == alike[0].plan

    if len(alike) < _STREAK or not all(map(is_routine, alike)):
        return None
    plan = alike[0].plan
    unfit = plan.scripts or plans.faults(plan, situation.playbook, situation.ticket, rules_of(situation.binding))
    return None if unfit else plan
