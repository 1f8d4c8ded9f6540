"""The report's figures, from sums of tallies. These models are the shape of `report --json`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from twiceshy_core.learning.effects import State, label
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.measures import statistics
from twiceshy_core.measures.scope import Period, Scope
from twiceshy_core.measures.statistics import Estimate, Rate, rate
from twiceshy_core.measures.tally import DECIDED, MICRO
from twiceshy_core.model import Model

Sums = Sequence[Mapping[str, Any]]
"""Rows of sums, each of the runs that have one `kind` and one `solved_at`."""
_LONGEST_STREAK = 5
_LONGEST_CURVE = 10


class Figures(Model):
    runs: int
    undecided: int
    withdrawn: int
    first_try: Rate
    trials_to_success: Estimate
    promotions: Rate
    reruns: Rate
    takeovers: Rate
    false_greens: Rate
    wait_seconds: Estimate
    waiting: int
    total_wait_seconds: int
    tokens_per_deployment: Estimate
    cost_usd_per_deployment: Estimate
    unpriced_calls: int
    caught_by_precheck: int = 0
    caught_in_rehearsal: int = 0
    caught_for_real: int = 0
    solved_by_trial: tuple[Rate, ...] = ()
    pass_k: tuple[Estimate, ...] = ()


class LessonFigures(Model):
    id: str
    playbook: str
    status: str
    effect: State = "none"
    """What it does to plans now."""
    rule: str | None
    text: str
    applied: int
    passed: Rate
    came_back: Rate | None
    """None for one that no failure taught."""
    incidents: int = 0
    """Trials that passed and were then marked as broken. They are not among `passed`."""

    @property
    def label(self) -> str:
        return label(self.status, self.effect)


class Trend(Model):
    recent: Figures
    before: Figures
    worse: tuple[str, ...]
    better: tuple[str, ...]
    """These two name the rates that have moved by more than chance explains."""


class Comparison(Model):
    """The `days` from `since` until today, beside as many days before them."""

    since: date
    days: int
    total: Trend
    playbooks: dict[str, Trend]
    """Those that got worse are first."""


class Scorecard(Model):
    scope: Scope
    total: Figures
    playbooks: dict[str, Figures]
    period: Period
    periods: dict[date, Figures]
    lessons: tuple[LessonFigures, ...]
    comparison: Comparison | None = None
    """None if the period before has no run."""


def figures(sums: Sums, now: datetime, playbooks: Iterable[Sums] | None = None) -> Figures:
    """The curves are there only if the sums are also given by playbook."""
    names = sums[0].keys() - {"kind"} if sums else ()
    count = Counter({name: round(sum([row[name] for row in sums])) for name in names})
    kinds = {kind: _solved_at(sums, kind) for kind in (*DECIDED, "undecided", "withdrawn")}
    tickets = kinds["ticket"]
    successes = Counter({at: runs for at, runs in kinds["ticket"].items() if at})
    deployed = round(sum(row["passes"] for row in sums if row["kind"] != "promotion"))
    # Only runs that could have been a deployment are observations. Counting the rest would narrow the interval.
    attempts = max(deployed, tickets.total() + kinds["rerun"].total())

    def per_deployment(name: str, unit: int = 1) -> Estimate:
        spent = (count[name] / unit, count[f"{name}_squares"] / unit**2, count[f"{name}_passed"] / unit)
        return statistics.per_success(attempts, deployed, *spent)

    found = Figures(
        runs=count["runs"],
        undecided=kinds["undecided"].total(),
        withdrawn=kinds["withdrawn"].total(),
        first_try=_first_try(tickets),
        trials_to_success=statistics.mean(successes, least=1),
        promotions=_first_try(kinds["promotion"]),
        reruns=_first_try(kinds["rerun"]),
        takeovers=rate(count["takeovers"], sum(kinds[kind].total() for kind in DECIDED)),
        false_greens=rate(count["incidents"], count["passes"]),
        wait_seconds=statistics.mean_of_sums(count["waits"], count["waited"], count["waited_squares"]),
        waiting=count["waiting"],
        total_wait_seconds=count["waited"] + max(0, count["waiting"] * round(now.timestamp()) - count["waiting_since"]),
        tokens_per_deployment=per_deployment("tokens"),
        cost_usd_per_deployment=Estimate(of=deployed) if count["unpriced"] else per_deployment("cost", MICRO),
        unpriced_calls=count["unpriced"],
        caught_by_precheck=count["caught_by_precheck"],
        caught_in_rehearsal=count["caught_in_rehearsal"],
        caught_for_real=count["caught_for_real"],
    )
    if playbooks is None or not tickets:
        return found
    tasks = [(each[1], each.total()) for each in (_solved_at(each, "ticket") for each in playbooks)]
    longest = min(_LONGEST_STREAK, max(runs for _, runs in tasks))
    return found.but(
        solved_by_trial=tuple(statistics.solved_by_trial(tickets, min(_LONGEST_CURVE, max(1, *tickets)))),
        pass_k=tuple(statistics.pass_k(tasks, k) for k in range(1, longest + 1)),
    )


def lesson_figures(lesson: Lesson, counts: Sequence[float], effect: State = "none") -> LessonFigures:
    applied, passed, came_back, incidents = map(round, counts)
    return LessonFigures(
        id=lesson.id,
        playbook=lesson.playbook,
        status="skill" if lesson.guide else lesson.status,
        effect=effect,
        rule=str(lesson.rule) if lesson.rule else None,
        text=lesson.text,
        applied=applied,
        passed=rate(passed, applied),
        came_back=rate(came_back, applied) if lesson.failure else None,
        incidents=incidents,
    )


def _solved_at(sums: Sums, kind: str) -> Counter[int]:
    found: Counter[int] = Counter()
    for row in sums:
        if row["kind"] == kind:
            found[row["solved_at"]] += round(row["runs"])
    return found


def _first_try(solved_at: Counter[int]) -> Rate:
    return statistics.solved_by_trial(solved_at, 1)[0]
