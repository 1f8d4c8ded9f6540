"""How the report's figures read. The terminal and the page each lay them out their own way."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from twiceshy_core.measures.figures import Comparison, Figures, Trend
from twiceshy_core.measures.scope import Period
from twiceshy_core.measures.statistics import Estimate, Rate

METHOD = (
    "Intervals are 95%: Wilson's for rates, and Student's for means. "
    "Tickets of one playbook are not independent, so the true uncertainty is greater."
)


def percent(share: float) -> str:
    """Only none reads as 0%, and only all as 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def decimal(value: float) -> str:
    return f"{value:.2f}"


def whole(value: float) -> str:
    return f"{value:,.0f}"


def dollars(value: float) -> str:
    if value < 0.0001:
        return "<$0.0001" if value else "$0"
    return f"${value:.2g}" if value < 0.095 else f"${value:,.2f}"


def span(seconds: float) -> str:
    units = (("days", 86400), ("h", 3600), ("min", 60), ("s", 1))
    unit, size = next((each for each in units if seconds >= 1.5 * each[1]), units[-1])
    return f"{seconds / size:,.{int(seconds < 10 * size and size > 1)}f} {unit}".replace(".0 ", " ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def period_name(period: Period, day: date) -> str:
    return f"{day:%b %Y}" if period == "month" else f"{day.day} {day:%b}"


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    noun: str = ""
    """What its denominator counts."""
    write: Callable[[float], str] = percent

    def of(self, figures: Figures) -> Estimate:
        found: Estimate = getattr(figures, self.name)
        return found

    def value(self, estimate: Estimate) -> str:
        return self.write(estimate.value) if estimate.value is not None else "unknown" if estimate.of else "-"

    def basis(self, estimate: Estimate) -> str:
        among = counted(estimate.of, self.noun)
        if not estimate.of:
            return f"no {self.noun}s"
        return f"{estimate.count:,} of {among}" if isinstance(estimate, Rate) else f"over {among}"

    def interval(self, estimate: Estimate) -> str:
        if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
            return ""
        low = self.write(estimate.low)
        high = self.write(estimate.high)
        unit = re.split(r"\d", high)[-1]
        return f"{low.removesuffix(unit)}\N{EN DASH}{high}"

    def cell(self, estimate: Estimate | None) -> tuple[str, str, str]:
        """All three, for a table whose heading says what is counted."""
        if not (estimate and estimate.of):
            return "", "-", ""
        among = f"{estimate.count:,} of" if isinstance(estimate, Rate) else "over"
        return self.value(estimate), f"{among} {estimate.of:,}", self.interval(estimate)

    def told(self, estimate: Estimate) -> str:
        """All three, in a line."""
        interval = self.interval(estimate)
        return f"{self.value(estimate)}{interval and f' ({interval})'}, {self.basis(estimate)}"


FIRST_TRY = Measure("first_try", "First-try success", "ticket")
TRIALS = Measure("trials_to_success", "Trials to success", "solved ticket", decimal)
TAKEOVERS = Measure("takeovers", "Takeovers", "run")
WAIT = Measure("wait_seconds", "Wait for a person", "answered wait", span)
FALSE_GREENS = Measure("false_greens", "False greens", "passed run")
TOKENS = Measure("tokens_per_deployment", "Tokens per deployment", "deployment", whole)
COST = Measure("cost_usd_per_deployment", "Cost per deployment", "deployment", dollars)
PROMOTIONS = Measure("promotions", "Promotions at first try", "promotion")
RERUNS = Measure("reruns", "Reruns at first try", "rerun")
COLUMNS = (FIRST_TRY, TRIALS, TAKEOVERS, WAIT, FALSE_GREENS, TOKENS, COST)
COMPARED = (FIRST_TRY, TAKEOVERS, FALSE_GREENS)
SOLVED = Measure("solved_by_trial", "Solved by trial", "ticket")
STREAK = Measure("pass_k", "pass^k", "playbook")
FOLLOWED = Measure("applied", "Trials that followed it", "trial")


def row(figures: Figures) -> list[tuple[str, str, str]]:
    return [each.cell(each.of(figures)) for each in COLUMNS]


def census(figures: Figures) -> str:
    """How many runs there are, and which of them the first-try rate leaves out."""
    apart = [counted(each.of(figures).of, each.noun) for each in (PROMOTIONS, RERUNS) if each.of(figures).of]
    apart += [f"{count:,} {name}" for name, count in figures if name in ("undecided", "withdrawn") and count]
    return counted(figures.runs, "run") + (f" ({', '.join(apart)})" if apart else "")


def caught(figures: Figures) -> str:
    """Empty if nothing has failed."""
    places = {
        "by a precheck": figures.caught_by_precheck,
        "in a rehearsal": figures.caught_in_rehearsal,
        "on the real environment": figures.caught_for_real,
    }
    counts = ", ".join(f"{count:,} {place}" for place, count in places.items())
    return f"Failures caught: {counts}." if any(places.values()) else ""


def remark(measure: Measure, figures: Figures) -> str:
    """What the figure alone would hide."""
    if measure is WAIT and (figures.waiting or figures.wait_seconds.of):
        still = f", with {counted(figures.waiting, 'run')} still waiting" if figures.waiting else ""
        return f"{span(figures.total_wait_seconds)} in all{still}"
    if measure is COST and figures.unpriced_calls:
        return f"{counted(figures.unpriced_calls, 'call')} to a model whose price is unknown"
    return ""


def compared(comparison: Comparison) -> str:
    if comparison.days == 1:
        return "Today, compared with the day before"
    return f"The last {comparison.days:,} days, compared with the {comparison.days:,} before"


def verdict(measure: Measure, trend: Trend) -> str:
    return "worse" if measure.name in trend.worse else "better" if measure.name in trend.better else ""


def warnings(comparison: Comparison) -> list[str]:
    """A sentence for each rate that got worse. The total has one only if no playbook explains it."""
    worse = {name: trend for name, trend in comparison.playbooks.items() if trend.worse}
    return [
        f"{name} is getting worse. {each.title} went from {each.value(each.of(trend.before))} "
        f"({each.basis(each.of(trend.before))}) to {each.value(each.of(trend.recent))} "
        f"({each.basis(each.of(trend.recent))})."
        for name, trend in (worse or {"The total": comparison.total}).items()
        for each in COMPARED
        if each.name in trend.worse
    ]
