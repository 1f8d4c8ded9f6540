"""Where a journal entry's commands become activities."""

from temporalio import workflow

from activities.checks.read_ahead import NextReads, OutcomeAndReadings
from activities.commands.context import Observer, Questions
from activities.commands.steps import Steps
from activities.flags import FlagService, WantedFlags
from twiceshy_core.config.steps import DEPLOY, MIGRATE
from twiceshy_core.runs.failures import Outcome
from twiceshy_core.runs.output import Label
from twiceshy_core.runs.records import Run
from workflows import policies
from workflows.deploy.journal import Entry, Journal
from workflows.deploy.state import State

_NAMED_ACTIVITIES = {MIGRATE: Steps.migrate, DEPLOY: Steps.deploy}  # so that the Temporal UI shows these names


def label(state: State) -> Label:
    """What the output of the present trial's commands is kept under."""
    return Label(run_id=state.run.id, trial=(state.rehearsals if state.is_copy else state.trials)[-1].name)


async def run(journal: Journal, entry: Entry, of: Run, then: NextReads | None = None) -> OutcomeAndReadings:
    assert entry.run
    revision = of.ticket.revision
    journal.begin(entry)
    activity = _NAMED_ACTIVITIES.get(entry.step, Steps.run_step)
    policy = policies.lasting(entry.run.timeout, None if entry.step in _NAMED_ACTIVITIES else entry.step)
    mutation = entry.run.but(then=then, lock=of.lock, label=journal.label)
    outcome = await workflow.execute_activity_method(activity, mutation, **policy)
    # Only a move to the ticket's very revision shows that a step did its work. Any other may be half of it.
    if outcome.unseen and entry.current and entry.previous != revision and await read_current(entry) == revision:
        outcome = OutcomeAndReadings()
    kind = outcome.failure.kind if outcome.failure else None
    entry.finished = kind is None
    entry.half_applied = kind == "half_applied"
    entry.may_reach = [revision] if kind == "unknown" else []
    return outcome


async def undo(journal: Journal, entry: Entry, of: Run) -> Outcome:
    assert entry.undo
    entry.finished = False
    entry.left = []
    if isinstance(entry.undo, WantedFlags):
        return await workflow.execute_activity_method(FlagService.set_flags, entry.undo, **policies.brief("undo"))
    policy = policies.lasting(entry.undo.timeout, entry.step)
    mutation = entry.undo.but(lock=of.lock, label=journal.label)
    return await workflow.execute_activity_method(Steps.undo, mutation, **policy)


async def read_current(entry: Entry) -> str | None:
    """None if it cannot be read."""
    assert entry.current
    questions = Questions(current={entry.step: entry.current})
    found = await workflow.execute_activity_method(Observer.read_current, questions, **policies.brief(entry.step))
    return found.current.get(entry.step)
