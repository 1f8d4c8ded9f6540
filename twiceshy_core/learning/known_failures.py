"""Failures that no plan fixed, and a person did. They follow from the runs' records."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Literal

from twiceshy_core.config.steps import SMOKE, WATCH
from twiceshy_core.learning import blame
from twiceshy_core.learning.clearings import Clearing
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Decision, Report, Trial


class KnownFailure(Model):
    kind: Literal["failure"] = "failure"
    id: str
    playbook: str
    environment: str
    revision: str
    ticket: str
    run_id: str
    signature: str
    subject: str
    """What failed, such as a step."""
    error: str
    by: str
    at: datetime
    note: str
    cleared: Clearing | None = None

    @property
    def fix(self) -> str:
        said = f"and noted: “{self.note}”" if self.note else "and left no note."
        return f"{self.by or 'A person'} fixed it on {self.at:%Y-%m-%d}, {said}"

    @property
    def reminder(self) -> str:
        return f"The same failure stopped {self.ticket}, where no plan helped. {self.fix}"

    @property
    def title(self) -> str:
        return f"{self.subject} failed"

    def __str__(self) -> str:
        return f"In {self.ticket}, {self.title}: {self.error.rstrip('.')}. {self.fix}"


def found_in(reports: Iterable[Report]) -> Iterator[KnownFailure]:
    """Of one playbook's runs that passed in the end, newest first. A failure is forgotten once a plan got past it."""
    outgrown: set[str] = set()
    for report in reports:
        attempts = report.attempts
        last = {trial.failure.signature: trial for trial in attempts if trial.failure}
        for signature, trial in last.items():
            assert trial.failure
            later = attempts[attempts.index(trial) + 1 :]
            if not (fix := _fix(report, trial, later)):
                outgrown.add(signature)
            elif signature not in outgrown and _is_worth_keeping(trial.failure, fix):
                yield _known(report, trial.failure, signature, fix)


def most_telling(alike: Sequence[KnownFailure]) -> KnownFailure:
    """The newest that has a note. Whoever follows a note seldom writes it down again."""
    return next((each for each in alike if each.note), alike[0])


def _fix(report: Report, trial: Trial, later: Sequence[Trial]) -> Decision | None:
    """The answer that ended the trial's failure, if the trials had run out before any got past it."""
    stop = next(
        (each for each in report.run.questions if each.at >= trial.started_at and each.reason != "approval"), None
    )
    if not stop or stop.reason == "requested":
        return None
    if any(_gets_past(each, trial) for each in later if each.started_at <= stop.at):
        return None
    until = next((each.started_at for each in later if each.started_at > stop.at), None)
    said = [each for each in report.decisions if not each.refusal and stop.at <= each.at <= (until or each.at)]
    if not (answers := [each for each in said if each.verb in ("resume", "resolve")]):
        return None
    notes = [each for each in said if each.note and each.verb != "approve"]
    return (notes or answers)[-1]


def _gets_past(later: Trial, failed: Trial) -> bool:
    assert failed.failure
    if not later.failure:
        return later.passed and later.rehearsed == failed.rehearsed
    if failed.failure.precheck or later.failure.precheck:
        return not later.failure.precheck
    steps = (*later.plan.steps, SMOKE, WATCH)
    reached = steps[: steps.index(later.failure.step) + 1] if later.failure.step in steps else ()
    return failed.failure.step in reached


def _is_worth_keeping(failure: Failure, fix: Decision) -> bool:
    """Someone who only resumed after an outage has fixed nothing, and the next one may well pass on a retry."""
    return failure.kind != "outage" and (bool(fix.note) or not blame.passes_by_itself(failure))


def _known(report: Report, failure: Failure, signature: str, fix: Decision) -> KnownFailure:
    run = report.run
    return KnownFailure(
        id=sha256(f"{run.id}\n{signature}".encode()).hexdigest()[:10],
        playbook=run.ticket.playbook,
        environment=run.ticket.environment,
        revision=run.ticket.revision,
        ticket=run.ticket.id,
        run_id=run.id,
        signature=signature,
        subject=failure.subject,
        error=failure.brief,
        by=fix.by,
        at=fix.at,
        note=fix.note[:1000],
    )
