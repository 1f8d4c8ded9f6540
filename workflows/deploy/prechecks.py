"""Read-only checks of the real environment, which fail a trial before the step that would have failed."""

import asyncio
from datetime import timedelta

from temporalio import workflow

from activities.checks.prechecks import Prechecks
from twiceshy_core.config.prechecks import LOCKS
from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.runs import prechecks
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.prechecks import PrecheckCommand
from twiceshy_core.runs.verdicts import Verdict
from workflows import compat, policies
from workflows.compat import Addition
from workflows.deploy import investigation, migrations
from workflows.deploy.decisions import interruptible
from workflows.deploy.state import State

_FRESH = timedelta(seconds=10)


async def run(state: State, plan: Plan) -> Failure | None:
    """Those that come before any change. It can be called again after a wait."""
    state.params = plan.params
    state.update(prechecks=())
    return await ahead_of(state, plan.steps_to_run(sets_flags=bool(state.run.ticket.flags)), None)


async def ahead_of(state: State, steps: tuple[str, ...], step: str | None) -> Failure | None:
    """Those that had to wait for the steps ahead of this one, which might have mended what they look for."""
    if state.is_copy or state.run.is_rollback:  # nothing may stand in the way back
        return None
    commands = prechecks.due(state.target, steps, step)
    commands = [each for each in commands if not each.is_preset or compat.has(Addition.PRECHECKS)]
    if not commands:
        return None
    if step and any(each.is_preset and each.step == MIGRATE for each in commands):
        await migrations.read_again(state, step)
    answers = await interruptible(state, asyncio.gather(*(_ask(state, command) for command in commands)))
    state.update(prechecks=(*state.run.prechecks, *(each.but(output="") for found in answers for each in found)))
    failure = prechecks.first_failure(zip(commands, answers, strict=True), step)
    return failure and await investigation.add_to(state, failure)


async def _ask(state: State, command: PrecheckCommand) -> list[Verdict]:
    if not (verdicts := _from_the_inspection(state, command)):
        policy = policies.lasting(command.wait + timedelta(minutes=2), ", ".join(command.names))
        verdicts = (await workflow.execute_activity_method(Prechecks.precheck, command, **policy)).each
    return [each for each in verdicts if each.name in command.names]


def _from_the_inspection(state: State, command: PrecheckCommand) -> tuple[Verdict, ...]:
    """The database has usually just been read, which spares the tool a start unless there is a lock to wait for."""
    read_at = state.transient.database_read_at
    if not (command.is_preset and command.step == MIGRATE and read_at and workflow.now() - read_at < _FRESH):
        return ()
    verdicts = state.transient.outlook.prechecks
    is_blocked = LOCKS in command.names and any(each.name == LOCKS and each.result == "failed" for each in verdicts)
    return () if is_blocked else verdicts
