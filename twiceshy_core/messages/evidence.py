"""What a person who is asked is told of the last failure, and of the prechecks that could not tell."""

import shlex
from collections.abc import Iterator

from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.probe_results import bounded
from twiceshy_core.runs.records import Cause, Report, Run

_QUOTED = 300
_PROBES = 5


def evidence_facts(report: Report) -> Iterator[tuple[str, str]]:
    run = report.run
    if not run.question:
        return
    cause = run.question.cause
    if cause:
        yield "Likely cause", cause.likely
        yield "Evidence", cause.evidence
    if failure := report.attempts[-1].failure if report.attempts else None:
        yield from _logs(failure)
    if cause and failure:
        said = [each for each in failure.probes if each.output or each.problem]
        yield from ((f"Probe {each.name}", bounded(each.text, _QUOTED)) for each in said[:_PROBES])
    if cause:
        yield "Next", next_command(cause, run)


def next_command(cause: Cause, run: Run) -> str:
    ticket = shlex.quote(run.ticket.id)
    first = cause.advice or f"`twiceshy show {ticket}` has the rest of the evidence."
    return f"{first} Once the cause is mended, run `twiceshy resume {ticket}`."


def precheck_facts(run: Run) -> Iterator[tuple[str, str]]:
    """For whoever approves."""
    passed = [each.name for each in run.prechecks if each.result == "passed"]
    unknown: dict[str, list[str]] = {}
    for each in run.prechecks:
        if each.result == "unknown":
            unknown.setdefault(each.cause, []).append(each.name)
    parts = [f"{', '.join(passed)} passed"] if passed else []
    parts += [f"{', '.join(names)} could not tell: {why}" for why, names in unknown.items()]
    if parts and run.proposed:
        yield "Prechecks", "; ".join(parts)


def _logs(failure: Failure) -> Iterator[tuple[str, str]]:
    if failure.logged and failure.logged not in failure.output:
        is_new = failure.logged in failure.unprecedented_logs
        yield "The logs say", failure.logged[:_QUOTED] + ("" if is_new else " (they said the like before this run)")
