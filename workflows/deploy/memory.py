"""What earlier tickets' failures mean for this run: a known bad revision, a known failure, or a review's check."""

from collections.abc import Mapping
from contextlib import suppress

from temporalio.exceptions import ActivityError

from activities.memory import FailureQuestion, Recalled, Recollection
from twiceshy_core.learning.known_failures import KnownFailure
from twiceshy_core.review import conditions
from twiceshy_core.review.guides import foreseen_failure
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Stop
from workflows import compat, store
from workflows.compat import Addition
from workflows.deploy.state import State
from workflows.stopping import no_fix


async def recall(state: State) -> None:
    """Before each trial, since a run can wait for days. `twiceshy rollback` is held up by none of it."""
    recalled = Recalled()
    if not state.run.is_rollback and compat.has(Addition.RECALLS_FAILURES):
        recalled = await store.call(Recollection.recall, state.run.ticket.but(description=""))
    state.transient.recalled = recalled.but(known_bad="") if state.was_reminded else recalled


def foresee(state: State, readings: Mapping[str, str]) -> Failure | None:
    """A way back to an older revision stays open, whatever is read."""
    return None if state.run.ticket.rollback else foreseen_failure(state.transient.recalled.checks, readings)


def foresee_from_old_revision(state: State) -> Failure | None:
    return foresee(state, conditions.readings({}, state.old_checks))


async def stop_if_known(state: State, failure: Failure) -> None:
    """Only once in a run, so that it has its normal trials after one answer. `with_reminder` adds the note."""
    if not state.was_reminded and await _known(state, failure):
        raise no_fix(f"It was not tried again, because this is a known failure: {failure.brief.rstrip('.')}.")


async def with_reminder(state: State, stop: Stop) -> Stop:
    """Whatever has stopped the run, the person is told how its last failure was fixed before."""
    asked = [question.at for question in state.run.questions]
    attempts = [each for each in state.report.attempts[-1:] if all(at < each.started_at for at in asked)]
    if state.pending or not (attempts and attempts[0].failure):
        return stop
    with suppress(ActivityError):
        if known := await _known(state, attempts[0].failure):
            state.was_reminded = True
            return stop.but(why=f"{stop.why} {known.reminder}")
    return stop


async def _known(state: State, failure: Failure) -> KnownFailure | None:
    if not compat.has(Addition.RECALLS_FAILURES):
        return None
    question = FailureQuestion(playbook=state.run.ticket.playbook, signature=failure.signature)
    return await store.call(Recollection.recall_failure, question)
