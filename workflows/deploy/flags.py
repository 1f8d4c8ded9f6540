"""The `flags` step: reading the ticket's flags, setting those that twiceshy may, and waiting for the rest."""

from itertools import takewhile

from temporalio import workflow

from activities.flags import FlagService, FlagState, WantedFlags
from twiceshy_core.config.steps import FLAGS
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from workflows import policies
from workflows.deploy import locks, recorder
from workflows.deploy.decisions import interruptible
from workflows.deploy.journal import Entry
from workflows.deploy.state import State


async def read(state: State) -> FlagState:
    if not state.run.ticket.flags:
        return FlagState()
    flags = WantedFlags.of(state.target, state.run.ticket.flags)
    return await workflow.execute_activity_method(FlagService.read_flags, flags, **policies.brief())


def foreseen_failure(state: State, plan: Plan) -> Failure | None:
    """How the step would fail, where that is known before anything has to be migrated and rolled back."""
    playbook = state.playbook
    found = state.transient.flags
    if not (playbook.flags and playbook.flags.stands_apart):
        return None
    ahead = takewhile(lambda name: name != FLAGS, plan.steps)
    may_create = any((step := playbook.steps.get(name)) and not step.temporary for name in ahead)
    only_missing = {found.said(key) for key in state.run.ticket.flags} <= {"on", "off", "missing"}
    return None if may_create and only_missing else found.failure


async def run(state: State, just_read: FlagState | None) -> Failure | None:
    settings = state.playbook.flags
    wanted = state.run.ticket.flags
    if not settings or (just_read and just_read.values == wanted):
        return None
    await recorder.note_change(state, FLAGS)
    found = just_read or await read(state)
    if missing := [key for key in wanted if key not in found.values]:
        return found.failure or Failure(step=FLAGS, headline=f"the flag {missing[0]} does not exist")
    ours = {key: value for key, value in wanted.items() if settings.sets(key) and found.values[key] != value}
    if ours and (failure := await _set(state, ours, found)):
        return failure
    flags = WantedFlags.of(state.target, wanted).but(timeout=settings.timeout)
    waiting = workflow.start_activity_method(FlagService.wait_for_flags, flags, **policies.lasting(settings.timeout))
    return (await interruptible(state, waiting)).failure


async def _set(state: State, values: dict[str, bool], found: FlagState) -> Failure | None:
    await locks.check_before_first_change(state)
    entry = state.journal.entries.setdefault(FLAGS, Entry(FLAGS))
    earlier = entry.undo.wanted if isinstance(entry.undo, WantedFlags) else {}
    entry.undo = WantedFlags.of(state.target, {key: found.values[key] for key in values} | earlier)
    flags = WantedFlags.of(state.target, values)
    return (await workflow.execute_activity_method(FlagService.set_flags, flags, **policies.brief())).failure
