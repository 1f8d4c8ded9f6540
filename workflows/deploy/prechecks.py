"""Read-only checks of the real environment, which fail a trial before the step that would have failed."""

import asyncio
from datetime import timedelta

from temporalio import workflow

from activities.checks.prechecks import Prechecks
from twiceshy_core.runs import prechecks
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.prechecks import PrecheckCommand
from twiceshy_core.runs.verdicts import Verdict
from workflows import policies
from workflows.deploy.decisions import interruptible
from workflows.deploy.state import State


async def run(state: State, plan: Plan) -> Failure | None:
    """Those that come before any change. It can be called again after a wait."""
    if state.is_copy:
        return None
    state.params = plan.params
    state.update(prechecks=())
    return await ahead_of(state, plan, None)


async def ahead_of(state: State, plan: Plan, step: str | None) -> Failure | None:
    """Those that had to wait for the steps ahead of this one, which might have mended what they look for."""
    commands = [] if state.is_copy else prechecks.due(state.target, plan, step)
    if not commands:
        return None
    answers = await asyncio.gather(*(_ask(state, command) for command in commands))
    state.update(prechecks=(*state.run.prechecks, *(each.but(output="") for found in answers for each in found)))
    return prechecks.first_failure(zip(commands, answers, strict=True), step)


async def _ask(state: State, command: PrecheckCommand) -> tuple[Verdict, ...]:
    policy = policies.lasting(command.wait + timedelta(minutes=2), ", ".join(command.names))
    return (await interruptible(state, workflow.start_activity_method(Prechecks.precheck, command, **policy))).each
