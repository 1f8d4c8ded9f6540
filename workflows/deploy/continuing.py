"""A wait that may last months. If the history grows long meanwhile, the workflow continues as new."""

from collections.abc import Callable
from datetime import timedelta

from temporalio import workflow

from activities.leases import MEMO
from workflows import compat, policies
from workflows.deploy.request import Request
from workflows.deploy.state import State
from workflows.waiting import until


async def wait_long(state: State, condition: Callable[[], object], at_most: timedelta | None = None) -> None:
    await until(lambda: condition() or _is_due(state), at_most)
    if not condition() and _is_due(state):
        compat.before_continuing_as_new()
        request = Request.of(state.run, state.snapshot, has_slack=state.has_slack)
        workflow.continue_as_new(request.but(state=state.abridged()), memo=MEMO)


async def continue_if_long(state: State) -> None:
    """Between trials, where each adds thousands of events. It does not wait long for Slack."""
    if state.environment.targets and workflow.info().is_continue_as_new_suggested():
        await state.transient.backlog.finish()
        await wait_long(state, lambda: state.pending, policies.LAST_POSTS)


def _is_due(state: State) -> bool:
    is_quiet = workflow.all_handlers_finished() and not state.transient.posting
    return workflow.info().is_continue_as_new_suggested() and is_quiet
