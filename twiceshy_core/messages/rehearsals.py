"""What a person is told about a run's rehearsals."""

from collections.abc import Iterator

from twiceshy_core.runs.migrations import measured
from twiceshy_core.runs.records import Report, Trial
from twiceshy_core.runs.rehearsals import Verdict

_MOST_MEASURED = 10


def rehearsal_facts(report: Report) -> Iterator[tuple[str, str]]:
    run = report.run
    last = report.rehearsals[-1] if report.rehearsals else None
    if run.unrehearsed:
        yield "Rehearsal", f"none, because {run.unrehearsed}"
    elif last and last.passed and last.ended_at:
        ran = last.plan.but(steps=tuple(step for step in last.plan.steps if step not in last.left_out))
        yield "Rehearsal", f"{ran} passed on a copy at {last.ended_at:%Y-%m-%d %H:%M} UTC{left_out(last)}"
        yield from _on_the_copy(last)
    if run.copy_left:
        yield "Copy", f"may still exist, because {run.copy_left}"


def verdict_facts(verdict: Verdict) -> Iterator[tuple[str, str]]:
    if verdict.problem:
        yield "Why it stopped", verdict.problem
    for rehearsal in verdict.report.rehearsals:
        if failure := rehearsal.failure:
            yield "Rehearsal", f"{rehearsal.plan}: {failure.step} failed: {failure.brief}{left_out(rehearsal)}"
            yield from _on_the_copy(rehearsal)
    yield from rehearsal_facts(verdict.report)


def _on_the_copy(rehearsal: Trial) -> Iterator[tuple[str, str]]:
    """The slowest migrations, if there are too many to list."""
    migrations = rehearsal.migrations
    slowest = sorted(migrations, key=lambda each: -(each.seconds or 0))[:_MOST_MEASURED]
    lines = [f"{each.name}: {measured(each)}" for each in migrations if each in slowest]
    if len(migrations) > len(slowest):
        lines.append(f"{len(migrations) - len(slowest)} quicker migrations are in the run's JSON")
    if any(each.locks for each in migrations):
        lines.append("a copy has no traffic, so this says nothing about waiting for those locks")
    if rehearsal.breaks_live:
        lines.append(rehearsal.breaks_live)
    yield from (("On the copy", line) for line in lines)


def left_out(trial: Trial) -> str:
    return f" (not rehearsed: {', '.join(trial.left_out)})" if trial.left_out else ""
