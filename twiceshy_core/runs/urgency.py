"""A rollback or a hotfix goes ahead of the queue. These rules say when the run that has the environment gives way."""

from collections.abc import Iterable

from twiceshy_core.runs.records import Report, Run
from twiceshy_core.runs.watches import Watched


def in_turn(open_runs: Iterable[Run]) -> list[Run]:
    """The order in which runs, given in order of arrival, get their lease."""
    return sorted(open_runs, key=lambda run: (not run.has_lease, not run.is_urgent))


def obstacle(holder: Report, urgent: Run) -> str | None:
    """Why the holder keeps the environment, if it does."""
    run = holder.run
    last = next((each for each in reversed(holder.decisions) if not each.refusal), None)
    if run.question and run.question.reason == "unsafe_state":
        return "its state is unsafe"
    if last and last.verb in ("takeover", "resolve") and last.by != urgent.requester:
        return f"{last.by or 'a person'} is working on it by hand"
    if open_watch(holder):
        return None
    on_a_copy = (*holder.rehearsals[-1:], *([run.retest.trial] if run.retest else []))
    is_rehearsing = not run.is_urgent and any(not each.ended_at for each in on_a_copy)  # maybe for hours
    if not (run.question or run.hold or is_rehearsing or _is_rolled_back(holder)):
        return "it is under way"
    if run.undoable or (run.applied and not _is_rolled_back(holder)):
        return "it has steps that have not been undone"
    return None


def open_watch(holder: Report) -> Watched | None:
    """The watch that it is in, or that has left it waiting for a person."""
    trial = holder.trials[-1] if holder.trials else None
    if not (trial and trial.watches) or trial.failure or trial.rolled_back or not holder.run.applied:
        return None
    watched = trial.watches[-1]
    is_watching = trial.result == "running" and watched.result == "unfinished"
    return watched if is_watching or (holder.run.question and watched.result != "passed") else None


def keeps_its_place(holder: Run) -> bool:
    """One that gives way is aborted, unless it has changed nothing and only waits for an approval or a lock."""
    return bool(holder.proposed or holder.hold) and not holder.applied


def _is_rolled_back(report: Report) -> bool:
    """Its latest trial failed, and all that can be undone has been."""
    trial = report.trials[-1] if report.trials else None
    return bool(trial and trial.failure and (trial.rolled_back or trial.undone is not None))
