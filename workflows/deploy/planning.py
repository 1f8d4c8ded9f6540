"""Choosing a trial's plan, and checking it before anything runs."""

from temporalio import workflow
from temporalio.exceptions import FailureError

from activities.brain.rules import Planning, RulesActivities
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.runs import protection, rollbacks
from twiceshy_core.runs.plans import Plan
from workflows import policies
from workflows.brain import checks
from workflows.brain.fallback import ClaudeOrRules
from workflows.deploy import recorder
from workflows.deploy.state import State
from workflows.stopping import no_fix, unsafe


async def plan(state: State, situation: Situation) -> ProposedPlan:
    if rollback := state.run.rollback:
        return ProposedPlan(plan=rollbacks.plan(state.playbook, state.run.ticket, rollback.plan), brain="promoted")
    earlier = state.current_round.proposal
    promotion = state.run.promotion
    has_learned = any(each.rehearsed for each in situation.trials)
    if promotion and not has_learned:
        return ProposedPlan(plan=promotion.plan, brain="promoted")
    if earlier and await _is_still_allowed(earlier.plan, situation):
        return earlier
    if state.brain.uses_claude:
        await recorder.note(state, "planning")
    try:
        baseline = await _apply_lessons(state, situation)
        if baseline.brain == "reused":
            return baseline
        return await ClaudeOrRules(state.brain, state.checkpoint).plan(situation, baseline)
    finally:
        state.update(fallback=state.brain.fallback)


def check_the_plan(state: State, proposed: ProposedPlan, situation: Situation) -> None:
    if state.run.is_rollback:  # code made its plan, which leaves required steps out
        return
    if not state.run.promotion and (why := protection.bars(situation.playbook, situation.ticket)):
        raise no_fix(why)
    if faults := checks.faults(proposed.plan, situation, proposed.lessons):
        raise no_fix(f"The plan {proposed.plan} was refused: {'; '.join(faults)}.")


async def _apply_lessons(state: State, situation: Situation) -> ProposedPlan:
    planning = Planning(situation=situation, uses_claude=state.brain.uses_claude, may_reuse=not state.report.attempts)
    try:
        return await workflow.execute_local_activity_method(RulesActivities.plan, planning, **policies.LOCAL)
    except FailureError as error:  # a local activity's is not wrapped in an ActivityError
        raise unsafe(f"twiceshy could not complete plan: {error}") from None


async def _is_still_allowed(plan: Plan, situation: Situation) -> bool:
    """Whether a plan made earlier obeys the lessons as they stand now."""
    planning = Planning(situation=situation)
    now = await workflow.execute_activity_method(RulesActivities.plan, planning, **policies.brief("recheck"))
    return not checks.faults(plan, situation, now.lessons)
