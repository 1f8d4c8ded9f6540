"""How one run counts. docs/report.md gives these rules in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Literal

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.rules import Setting
from twiceshy_core.model import Model
from twiceshy_core.review.history import error_key, line_of
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import OPEN, Report, Run, Trial

Kind = Literal["ticket", "promotion", "rerun", "undecided", "withdrawn"]
DECIDED: tuple[Kind, ...] = ("ticket", "promotion", "rerun")
MICRO = 1_000_000  # costs are summed in whole millionths of a dollar, so that taking one back leaves no remainder


class StoredRun(Model):
    """A run, and what only the store knows of it."""

    report: Report
    at: datetime
    again: bool = False
    unpriced: int = 0
    """Model calls whose price is unknown."""


class Tally(Model):
    run_id: str
    ticket: str
    kind: Kind
    trials: int
    """Those that passed or failed."""
    solved_at: int
    """The trial that passed with no help and no incident, or 0."""
    sums: dict[str, int]
    """What it adds to the report's sums."""
    lessons: dict[str, dict[str, int]]
    """The same for each lesson that bound it."""


class Cited(Model):
    lesson: Lesson
    marks: set[str]
    """What it `cites`."""


def tally(stored: StoredRun, cited: Mapping[str, Cited]) -> Tally:
    """`cited` has the lessons that bound its failed trials."""
    report = stored.report
    run = stored.report.run
    usage = stored.report.usage
    judged = [trial for trial in report.trials if trial.passed or trial.failure]
    assisted = _assisted(report)
    passed = run.status in ("deployed", "resolved")
    broken = run.incident is not None
    waits = list(_waits(report))
    sums = {"runs": 1, "takeovers": assisted, "passes": passed, "incidents": broken}
    sums |= {"waits": len(waits), "waited": sum(waits), "waited_squares": sum(each**2 for each in waits)}
    sums |= {"waiting": 1, "waiting_since": round(run.question.at.timestamp())} if run.question else {}
    sums |= Counter(_where_caught(trial) for trial in report.attempts if trial.failure)
    sums |= {"calls": usage.calls, "unpriced": stored.unpriced}
    for name, spent in (("tokens", usage.tokens), ("cost", round((usage.cost or 0) * MICRO))):
        sums |= {name: spent, f"{name}_squares": spent**2, f"{name}_passed": spent * (passed and not run.promotion)}
    return Tally(
        run_id=run.id,
        ticket=run.ticket.id,
        kind=_kind(stored, judged),
        trials=len(judged),
        solved_at=len(judged) if run.status == "deployed" and not (assisted or broken) else 0,
        sums={name: int(value) for name, value in sums.items() if value},
        lessons=_lessons(run, [*judged, *(each for each in report.rehearsals if each.failure)], cited),
    )


def cites(lesson: Lesson, origin: Report | None) -> set[str]:
    """The marks by which the failure that taught the lesson is known again."""
    for trial in origin.attempts if origin else ():
        if origin and trial.failure and trial.failure.has_signature(lesson.failure):
            return _marks(origin.run, trial.failure)
    return {lesson.failure} if lesson.failure else set()


def _where_caught(trial: Trial) -> str:
    if trial.rehearsed:
        return "caught_in_rehearsal"
    return "caught_by_precheck" if trial.failure and trial.failure.precheck else "caught_for_real"


def _marks(run: Run, failure: Failure) -> set[str]:
    """The stop rules' signature, and the reviews' key, which also sees past a ticket's own flags and names."""
    return {failure.signature, error_key(run.ticket, failure.step, line_of(failure))}


def _assisted(report: Report) -> bool:
    """It stopped for a person, or one stepped in. An approval is no help: the plan runs as it was made."""
    stopped = any(question.reason != "approval" for question in report.run.questions)
    return stopped or any(each.verb not in ("approve", "abort") for each in report.decisions if not each.refusal)


def _kind(stored: StoredRun, judged: Sequence[Trial]) -> Kind:
    report = stored.report
    run = stored.report.run
    # One that has needed a person counts at once. Otherwise leaving a run to wait would flatter the figures.
    if not _assisted(report):
        if run.status in OPEN:
            return "undecided"
        if not (judged or (report.attempts and run.status == "aborted")):
            return "withdrawn"
    return "promotion" if run.promotion else "rerun" if stored.again or run.is_rollback else "ticket"


def _waits(report: Report) -> Iterator[int]:
    """The seconds from each question to its answer. A takeover answers only a request for approval."""
    obeyed = [each for each in report.decisions if not each.refusal]
    after = 0
    for question in report.run.questions[: -1 if report.run.question else None]:
        for index, decision in enumerate(obeyed[after:], after):
            if decision.at >= question.at and (decision.verb != "takeover" or question.reason == "approval"):
                yield round((decision.at - question.at).total_seconds())
                after = index + 1
                break


def _lessons(run: Run, judged: Sequence[Trial], cited: Mapping[str, Cited]) -> dict[str, dict[str, int]]:
    found: dict[str, Counter[str]] = {}
    for trial in judged:
        marks = _marks(run, trial.failure) if trial.failure and trial.lessons else set()
        for id in trial.lessons:
            known = cited.get(id)
            if known and _was_growing(known.lesson, run, trial):
                continue
            counts = found.setdefault(id, Counter())
            counts["applied"] += 1
            counts["passed"] += trial.passed and run.incident is None
            counts["incidents"] += trial.passed and run.incident is not None
            counts["came_back"] += bool(known and marks & known.marks)
    return {id: dict(+counts) for id, counts in found.items()}


def _was_growing(lesson: Lesson, run: Run, trial: Trial) -> bool:
    """Whether the trial tried a number that the lesson then went beyond. That was no test of the rule as it stands."""
    rule = lesson.rule
    if lesson.run_id != run.id or not isinstance(rule, Setting) or rule.param not in trial.plan.params:
        return False
    return not rule.accepts(trial.plan.params[rule.param])
