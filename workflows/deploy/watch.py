"""The watch after the smoke test or the first wave, and the readings from before the release that it needs."""

from collections.abc import Sequence
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError

from activities.commands.context import Context
from twiceshy_core.config.watch import Watch
from twiceshy_core.messages import watches as words
from twiceshy_core.runs import watch_checks
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.watch_checks import Sample
from twiceshy_core.runs.watches import LONGEST_WINDOW, Reading, Track, Watched, time_to_clear
from workflows.deploy import investigation, recorder
from workflows.deploy.state import BeforeRelease, State
from workflows.stopping import no_fix
from workflows.waiting import until
from workflows.watch import WatchRequest, WatchWorkflow, take

_LOOKS = 20  # while an earlier trial's errors clear
_UNKNOWN_WINDOW = timedelta(minutes=5)  # a recording rule hides its own
_SECOND_LOOK = timedelta(seconds=2)


async def run(state: State, first_wave: Sequence[str] = ()) -> Failure | None:
    """Raises `Stopped` if it cannot tell."""
    watch = _watch(state)
    length = watch and (watch.first_wave if first_wave else watch.length)
    if not (watch and length and state.before_release):
        return None
    state.checkpoint()
    watched = Watched(
        is_first_wave=bool(first_wave),
        length=length,
        tolerate=watch.tolerate,
        deployed_at=state.deployed_at or workflow.now(),
        tracks=state.before_release.tracks,
    )
    earlier = state.watches
    state.watches = (*earlier, watched)
    doing = f"watching{' the first wave' * bool(first_wave)} for {words.span(length)}"
    await recorder.note_aside(state, doing, state.trials[-1].but(watches=state.watches))
    watched = await _follow(state, watch, watched, first_wave)
    state.watches = (*earlier, watched.but(cut_by=state.cut_by))
    state.cut_by = None
    state.keep(state.trials[-1].but(watches=state.watches))
    state.transient.read_after_pass = None
    if watched.failure:
        return await investigation.add_to(state, watched.failure)
    state.checkpoint()
    if watched.result == "undecided":
        raise no_fix(words.why_undecided(watched, state.run.ticket.revision))
    if watched.result != "passed":
        raise no_fix("Someone cancelled the watch's workflow. Nothing was undone. `resume` watches it again.")
    return None


async def read_before_release(state: State, found: Context) -> None:
    """It also finds a query that Prometheus refuses, while nothing has changed."""
    if not (watch := _watch(state)):
        return
    known = state.before_release
    tracks = watch_checks.tracks(state.target)
    if state.journal.entries:  # the release may be live, and the checks may have been edited since
        known = known or BeforeRelease(at=state.trials[0].started_at, tracks=())
        readings = await _read(Sample.of(state.target, state.old_revision).but(at=known.at))
        kept = (_same(track, known) for track in tracks)
        starts = [
            old if old and not old.before.gap else track.starting_from(reading, None)
            for track, old, reading in zip(tracks, kept, readings, strict=True)
        ]
        state.before_release = known.but(tracks=tuple(starts))
        return
    recent = known if _since_the_undo(state) < LONGEST_WINDOW else None
    for _ in range(2 if watch.tolerate else 1):  # one noisy sample must not excuse the release
        readings = await _read(Sample.of(state.target, found.live_revision))
        starts = [track.starting_from(each, _same(track, recent)) for track, each in zip(tracks, readings, strict=True)]
        if not any(track.was_failing for track in starts):
            break
        await until(lambda: state.pending, min(watch.every, _SECOND_LOOK))
    state.checkpoint()
    state.before_release = BeforeRelease(at=workflow.now(), tracks=tuple(starts))


async def wait_for_errors_to_clear(state: State) -> None:
    """Those of a trial that was undone stay in a rate's window for a while, and the next must not answer for them."""
    watch = _watch(state)
    known = state.before_release
    if not (watch and known) or len(known.tracks) != len(watch.checks):
        return
    patience = max(time_to_clear(track.window) or min(watch.length, _UNKNOWN_WINDOW) for track in known.tracks)
    sample = Sample.of(state.target, state.old_revision).but(is_of_old_revision=True)
    while _since_the_undo(state) < patience:
        readings = (await take(sample, "after the undo")).readings
        pairs = zip(known.tracks, readings, strict=True)
        if not any(track.is_metric and not track.was_failing and track.quality(each) == "bad" for track, each in pairs):
            return
        await recorder.note(state, f"waiting for the errors of {state.trials[-1].name} to leave the watched metrics")
        await until(lambda: state.pending, patience / _LOOKS)
        state.checkpoint()


def _watch(state: State) -> Watch | None:
    """A rollback is wanted in a hurry, while the metrics still show what it is to mend."""
    return None if state.run.is_rollback else state.playbook.watch


async def _follow(state: State, watch: Watch, watched: Watched, first_wave: Sequence[str]) -> Watched:
    request = WatchRequest(
        run_id=state.run.id,
        trial=len(state.trials),
        watched=watched,
        sample=Sample.of(state.target, state.run.ticket.revision, first_wave),
        every=min(watch.every, watched.length),
        pause=watch.settle,
    )
    child = await workflow.start_child_workflow(
        WatchWorkflow.run,
        request,
        id=f"watch-{request.trial}{'-first-wave' * bool(first_wave)}:{state.run.id}",
        static_summary=f"The watch of trial {request.trial}",
    )
    await until(lambda: child.done() or state.pending)
    if not child.done():
        child.cancel()
        await until(child.done)
    try:
        return child.result()
    except ChildWorkflowError:  # it was terminated, or cancelled before it began
        return watched


async def _read(sample: Sample) -> tuple[Reading, ...]:
    readings = (await take(sample.but(is_of_old_revision=True), "before any change")).readings
    for number, reading in enumerate(readings):
        if reading.is_refused:
            raise no_fix(
                f"No step was run, because watch.checks.{number} cannot be read: {reading.gap}. "
                "`twiceshy doctor` tries it. Once it is mended, resume."
            )
    return readings


def _same(track: Track, known: BeforeRelease | None) -> Track | None:
    return next(filter(track.is_same_check, known.tracks if known else ()), None)


def _since_the_undo(state: State) -> timedelta:
    last = state.trials[-1] if state.trials else None
    return workflow.now() - last.ended_at if last and last.rolled_back and last.ended_at else timedelta.max
