"""The rules that a playbook can express for one step or parameter, the likeliest first."""

from collections.abc import Iterable
from typing import Literal

from twiceshy_core.brains.diagnosis.words import Words
from twiceshy_core.config.playbook import Param, Value
from twiceshy_core.config.steps import DEPLOY, FLAGS, MIGRATE, SMOKE, before_migrate
from twiceshy_core.learning import bounds
from twiceshy_core.learning.rules import Order, Setting
from twiceshy_core.runs.plans import Plan

Move = Literal["up", "down", "other"]


def ahead_of(step: str, plan: Plan) -> tuple[str, ...]:
    return plan.steps[: plan.steps.index(step)] if step in plan.steps else plan.steps


def order(steps: tuple[str, ...], plan: Plan) -> Order:
    """Moving `deploy` forward does not take it past the migration, unless that is the point."""
    if steps[0] == DEPLOY and MIGRATE not in steps and plan.migrates and not plan.deploys_first:
        overtakes = any(step in before_migrate(plan.steps) for step in steps[1:])
        return Order(steps=(MIGRATE, *steps) if overtakes else steps)
    return Order(steps=steps)


def placements(steps: tuple[str, ...], failed: str, plan: Plan, after: str | None = None) -> list[Order]:
    """Where `steps` can go to help `failed`. They follow `after`, if that ran first."""
    ran = ahead_of(failed, plan)
    lead = (after,) if after and after in ran else ()
    chains = [(*lead, *steps, failed)]
    if failed == SMOKE:
        # The smoke test does not tell whether the new revision needed it at its start, or needs it now.
        early = (*steps, DEPLOY)
        late = (DEPLOY, *steps, SMOKE)
        if after == MIGRATE and lead and ran.index(after) < ran.index(DEPLOY):
            chains = [(after, *early), late]
        else:
            chains = [*chains, early] if lead else [early, late]
    if steps[0] in ran:  # it ran, so perhaps too early
        chains += [(other, *steps, failed) for other in (DEPLOY, MIGRATE, FLAGS) if other in ran]
    return [Order(steps=chain) for chain in chains if len(set(chain)) == len(chain)]


def settings(name: str, param: Param, now: Value, move: Move, prefer: Iterable[str] = ()) -> list[Setting]:
    if not param.choices:
        op: Literal[">=", "<="] = ">=" if move == "up" else "<="
        value = None if move == "other" else bounds.further(param, now, op)
        return [] if value is None else [Setting(param=name, op=op, value=value)]
    at = param.choices.index(str(now)) if now in param.choices else 0
    later = param.choices[at + 1 :]
    earlier = param.choices[:at][::-1]  # sizes are listed from small to large
    choices = {"up": later, "down": earlier, "other": later + earlier}[move]
    ranked = sorted(choices, key=lambda choice: not Words.of(choice).among(prefer))
    return [Setting(param=name, op="=", value=choice) for choice in ranked]
