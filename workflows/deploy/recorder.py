"""Keeps the store and the Temporal UI in step with the run. A note says what the run is doing, and saves all of it."""

from collections.abc import Awaitable, Callable

from temporalio import workflow

from activities.records import Records, RunUpdate
from twiceshy_core.runs.records import Trial
from workflows import compat, store
from workflows.compat import Change
from workflows.deploy import details, telemetry
from workflows.deploy.state import State
from workflows.waiting import until

_Write = Callable[[], Awaitable[None]]


async def note(state: State, doing: str, trial: Trial | None = None, **changes: object) -> None:
    """Returns once it is in the store, however long the store is down."""
    write = _prepare(state, doing, trial, changes, store.call)
    await state.transient.backlog.finish()
    await write()


async def note_aside(state: State, doing: str, trial: Trial | None = None, **changes: object) -> None:
    """For the way to an undo, which must not wait for the store. The next `note` waits for it."""
    if compat.has(Change.WRITES_ASIDE):
        state.transient.backlog.add(_prepare(state, doing, trial, changes, store.call_apart))
    else:
        await note(state, doing, trial, **changes)


async def note_unless(state: State, is_urgent: Callable[[], object], doing: str, **changes: object) -> None:
    """The run waits for it only until something is more urgent."""
    if not compat.has(Change.WRITES_ASIDE):
        await note(state, doing, None, **changes)
        return
    write = state.transient.backlog.add(_prepare(state, doing, None, changes, store.call))
    await until(lambda: write.done() or is_urgent())
    if write.done():
        write.result()


async def note_change(state: State, doing: str, **changes: object) -> None:
    """No change goes unrecorded, so this waits for the store. If a person steps in meanwhile, none is made."""
    await note_unless(state, lambda: state.pending, doing, **changes)
    if not state.transient.backlog.is_done:
        state.checkpoint()


def note_later(state: State, doing: str, trial: Trial, **changes: object) -> None:
    """It is written with the next note, which comes before anything more is changed."""
    state.update(doing=doing, **changes)
    state.keep(trial)
    state.transient.unwritten = trial


async def catch_up(state: State) -> None:
    if state.transient.unwritten:
        await note(state, state.run.doing)


def show(state: State) -> None:
    workflow.set_current_details(details.current(state.report))


def _prepare(
    state: State, doing: str, trial: Trial | None, changes: dict[str, object], call: Callable[..., Awaitable[None]]
) -> _Write:
    transient = state.transient
    state.update(doing=doing, **changes)
    update = RunUpdate(run=state.run, trial=trial or transient.unwritten)
    transient.unwritten = None
    if update.trial:
        state.keep(update.trial)
    if not state.is_recorded:
        workflow.set_current_details(details.unrecorded(state.run))
        return _write_nothing
    is_milestone = state.run.milestone != transient.milestone
    transient.milestone = state.run.milestone
    if is_milestone:
        telemetry.reached(state.run)
    show(state)

    async def write() -> None:
        await call(Records.record, update, summary=doing[:100])  # for the timeline in the UI
        transient.written = update.run
        transient.news += bool(update.trial) or is_milestone
        if update.run.status not in ("queued", "running"):
            transient.news_at_last_stop = transient.news

    return write


async def _write_nothing() -> None:
    pass
