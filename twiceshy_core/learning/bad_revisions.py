"""Which revisions are known bad. It follows from the runs' records, so nothing is written when one becomes so."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Literal

from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning import blame
from twiceshy_core.learning.clearings import Clearing
from twiceshy_core.model import Model
from twiceshy_core.runs import revisions
from twiceshy_core.runs.records import OPEN, Report, Run, Trial
from twiceshy_core.runs.renames import Place
from twiceshy_core.runs.ticket import Ticket

_NAMED = 3


class BadRevision(Model):
    """What one run showed of its revision."""

    kind: Literal["bad_revision"] = "bad_revision"
    id: str
    playbook: str
    environment: str
    revision: str
    ticket: str
    run_id: str
    cause: Literal["smoke", "watch", "incident"]
    says: str
    """How it went wrong there, to follow the ticket's name."""
    cleared: Clearing | None = None

    @property
    def title(self) -> str:
        return f"revision {self.revision}"

    def __str__(self) -> str:
        return f"{self.ticket} in {self.environment} {self.says}"


def plain(revision: str) -> str:
    """Without what people write in either way: letter case, and the `v` of a version."""
    return re.sub(r"^v(?=\d+\.)", "", revision.strip().lower())


def are_one(one: str, other: str) -> bool:
    return revisions.are_same(plain(one), plain(other)) or revisions.are_same(plain(other), plain(one))


def incident_id(run: Run) -> str:
    return _id(run, "incident")


def found_in(reports: Sequence[Report]) -> Iterator[BadRevision]:
    """Of all the runs of one revision. A later pass clears a failure, but not an incident, which had passed too."""
    passes = [at for report in reports if (at := _passed_at(report))]
    for report in reports:
        run = report.run
        if run.incident is not None:
            notes = "; ".join(run.incident[:600].splitlines()) or "marked as broken"
            yield _bad(run, incident_id(run), "incident", f"was an incident, {notes}")
        elif (trial := _failed_under_every_plan(report)) and not any(at > trial.started_at for at in passes):
            assert trial.failure
            where = " on a copy" if trial.rehearsed else ""
            test = "watch" if trial.failure.watched else "smoke test"
            says = f"failed its {test}{where} under every plan that got that far: {trial.failure.brief}"
            yield _bad(run, _id(run, trial.name), "watch" if trial.failure.watched else "smoke", says)


def against(ticket: Ticket, known: Sequence[BadRevision], is_here: Callable[[Place], bool]) -> list[BadRevision]:
    """Whoever tries the very ticket that went wrong again knows that it did, but not of another's incident."""
    same = [each for each in known if each.ticket.casefold() == ticket.id.casefold()]
    if any(map(is_here, same)):
        return [each for each in known if each.cause == "incident" and each not in same]
    return list(known)


def warning(known: Sequence[BadRevision]) -> str:
    """For whoever is asked to approve. `known` is newest first."""
    if not known:
        return ""
    said = " ".join(f"{str(each).rstrip('.')}." for each in known[:_NAMED])
    more = f" It also went wrong in {', '.join(each.ticket for each in known[_NAMED:][:10])}." if known[_NAMED:] else ""
    advice = (
        f"Approve to try it all the same. If it is sound, `twiceshy known clear {known[0].id}` spares other tickets."
    )
    return f"{known[0].revision} is known bad. {said}{more} {advice}"


def _failed_under_every_plan(report: Report) -> Trial | None:
    """The last trial that shows it. A run that is still trying other plans has shown nothing yet."""
    run = report.run
    if _passed_at(report):
        return None
    stops = [question.at for question in run.questions if question.reason != "approval"]
    last_pass = max((each.number for each in report.rehearsals if each.passed), default=0)
    failed = [
        trial
        for trial in report.attempts
        if trial.failure and trial.failure.stage == SMOKE and not (trial.rehearsed and trial.number < last_pass)
        if run.status not in OPEN or any(at >= trial.started_at for at in stops)
    ]
    if failed and (last := failed[-1].failure) and blame.outlasted_the_undo(run, last):
        del failed[-1]
    return next((trial for trial in reversed(failed) if not blame.is_the_environments(trial)), None)


def _passed_at(report: Report) -> datetime | None:
    if report.run.status == "resolved":
        return max((each.at for each in report.decisions if not each.refusal), default=report.run.live_at)
    return next((trial.ended_at for trial in report.trials if trial.passed), None)


def _id(run: Run, what: str) -> str:
    return sha256(f"{run.id}\n{what}".encode()).hexdigest()[:10]


def _bad(run: Run, id: str, cause: Literal["smoke", "watch", "incident"], says: str) -> BadRevision:
    place = run.ticket.model_dump(include={"playbook", "environment", "revision"})
    return BadRevision(id=id, ticket=run.ticket.id, run_id=run.id, cause=cause, says=says, **place)
