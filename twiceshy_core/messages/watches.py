"""What a person is told of a watch."""

from collections.abc import Iterator
from datetime import timedelta

from twiceshy_core.runs.records import Report, Trial
from twiceshy_core.runs.watches import Track, Watched, number


def watch_facts(report: Report) -> Iterator[tuple[str, str]]:
    """Of the latest trial's latest watch."""
    for trial in report.trials[-1:]:
        for watched in trial.watches[-1:]:
            checks = "\n".join(f"`{track.label}` {findings(track)}" for track in watched.tracks)
            yield "Watch", f"{standing(watched, trial)}\n{checks}"


def watch_line(trial: Trial) -> str:
    """To follow how a trial ended. A failure speaks for itself."""
    return f"; {standing(trial.watches[-1], trial)}" if trial.watches and not trial.failure else ""


def standing(watched: Watched, trial: Trial) -> str:
    name = "the watch of the first wave" if watched.is_first_wave else "the watch"
    so_far = f"{span(watched.watched_for)} of {span(watched.length)}"
    match watched.result:
        case "passed":
            return f"{name} passed, after {span(watched.watched_for)}"
        case "failed":
            return f"{name} failed after {so_far}"
        case "undecided":
            return f"{name} could not tell"
    if trial.result == "running":
        return f"{name} is under way: {so_far}"
    return f"{name} was cut short{f' by {watched.cut_by}' if watched.cut_by else ''} after {so_far}, with no verdict"


def findings(track: Track) -> str:
    """To follow the check's label."""
    parts = []
    if track.bad_in_a_row:
        series = track.worst(track.last)
        parts.append(track.breach(track.last) + (f", in {series.labels}" if series and series.labels else ""))
    elif series := track.worst(track.last):
        parts.append(f"was last {number(series.value)} ({limits(track)})")
    good = track.samples - track.bad - track.missing
    parts.append(f"was good in {good} of {track.samples} samples" if track.samples else "has no sample yet")
    if track.missing:
        parts.append(f"had no data in {track.missing} ({track.gap})")
    if track.was_failing:
        parts.append(f"was already failing before any change, when it {track.breach(track.was_failing)}")
    elif before := track.worst(track.before):
        parts.append(f"was {number(before.value)} before")
    return "; ".join(parts)


def limits(track: Track) -> str:
    bounds = (("min", track.min, track.floor), ("max", track.max, track.ceiling))
    return ", ".join(f"{name} {track.limit_in_words(bound, value)}" for name, bound, value in bounds if bound)


def why_undecided(watched: Watched, revision: str) -> str:
    doubts = (_doubt(track) for track in watched.tracks if watched.result_of(track) == "undecided")
    where = " on the first wave" * watched.is_first_wave
    return (
        f"The watch cannot tell whether {revision} is well. {' '.join(doubts)} Nothing was undone, so it is still "
        f"deployed{where}. `resume` watches it again, and `abort` takes it back."
    )


def span(length: timedelta) -> str:
    """Such as 1h 5m, with at most two units."""
    if length < timedelta(seconds=10):
        return f"{round(length.total_seconds(), 1):g}s"
    minutes, seconds = divmod(int(length.total_seconds()), 60)
    parts = ((minutes // 60, "h"), (minutes % 60, "m"), (seconds * (minutes < 60), "s"))
    return " ".join(f"{count}{unit}" for count, unit in parts if count)


def _doubt(track: Track) -> str:
    if track.was_failing and track.bad and not track.blind_for:
        now = f"At the last sample it {track.breach(track.last)}" if track.bad_in_a_row else "It has not stayed good"
        then = track.breach(track.was_failing)
        return f"`{track.label}` was already failing before any change, when it {then}. {now}."
    return f"`{track.label}` had no data in {track.missing} of {track.samples} samples: {track.gap}."
