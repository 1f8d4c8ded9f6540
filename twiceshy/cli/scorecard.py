"""The report, for a terminal of 80 columns or more."""

from collections.abc import Callable, Mapping
from functools import partial

from rich.console import Console
from rich.text import Text

from twiceshy.cli.output import print_rows
from twiceshy_core.measures import wording
from twiceshy_core.measures.figures import Comparison, Figures, LessonFigures, Scorecard, Trend
from twiceshy_core.measures.statistics import Estimate, Rate
from twiceshy_core.measures.wording import COST, FIRST_TRY, FOLLOWED, PROMOTIONS, RERUNS, SOLVED, STREAK, TRIALS

_LESSONS = 10
_Columns = dict[str, Callable[[Figures], str]]
_TABLES: tuple[_Columns, ...] = (
    {
        "FIRST TRY": lambda it: _cell(FIRST_TRY, it.first_try),
        "TRIALS": lambda it: _cell(TRIALS, it.trials_to_success),
    },
    {
        "FALSE GREENS": lambda it: _cell(wording.FALSE_GREENS, it.false_greens),
        "TAKEOVERS": lambda it: _cell(wording.TAKEOVERS, it.takeovers),
        "WAITED": lambda it: wording.span(it.total_wait_seconds),
    },
    {
        "TOKENS EACH": lambda it: _cell(wording.TOKENS, it.tokens_per_deployment),
        "COST EACH": lambda it: _cell(COST, it.cost_usd_per_deployment),
    },
)


def print_scorecard(screen: Console, card: Scorecard) -> None:
    total = card.total
    if not total.runs:
        none = f"No runs of {card.scope.told('any playbook')}." if any(dict(card.scope).values()) else "No runs yet."
        return screen.print(f"{none} Start one with `twiceshy run TICKET`.")
    screen.print(f"{wording.census(total)} of {card.scope}\n", style="bold")
    shown = [(each.title, each, each.of(total)) for each in wording.COLUMNS]
    shown += [(each.title, each, each.of(total)) for each in (PROMOTIONS, RERUNS) if each.of(total).of]
    shown += [(f"Solved by trial {n}", SOLVED, each) for n, each in enumerate(total.solved_by_trial[1:], 2)]
    shown += [(f"pass^{k} ({k} in a row)", STREAK, each) for k, each in enumerate(total.pass_k[1:], 2)]
    rows = [(title, Text(how.value(it), "bold"), how.basis(it), how.interval(it)) for title, how, it in shown]
    print_rows(screen, *rows, header=("", "", "", "95% INTERVAL"))
    for each in wording.COLUMNS:
        if remark := wording.remark(each, total):
            screen.print(f"{each.title}: {remark}.", style="yellow" if total.waiting or each is COST else "")
    if caught := wording.caught(total):
        screen.print(caught)
    if card.comparison:
        _print_comparison(screen, card.comparison)
    _print_groups(screen, "PLAYBOOK", card.playbooks, _streaks(pooled=False))
    periods = {str(day): each for day, each in card.periods.items()}
    _print_groups(screen, card.period.upper(), periods, _streaks(pooled=True))
    if applied := [lesson for lesson in card.lessons if lesson.applied]:
        screen.print()
        header = ("LESSON", "STATUS", "PASSED", "CAME BACK", "RULE")
        print_rows(screen, *map(_lesson, applied[:_LESSONS]), header=header)
    if (rest := len(card.lessons) - len(applied[:_LESSONS])) > 0:
        screen.print(f"--json and --csv have {wording.counted(rest, 'more lesson')}.", style="dim")
    return screen.print(f"\n{wording.METHOD}", style="dim")


def _print_comparison(screen: Console, comparison: Comparison) -> None:
    def cell(measure: wording.Measure, trend: Trend) -> Text:
        before, recent = (measure.value(measure.of(each)) for each in (trend.before, trend.recent))
        verdict = wording.verdict(measure, trend)
        return Text(f"{before} → {recent} {verdict}".strip(), {"worse": "red", "better": "green"}.get(verdict, ""))

    screen.print(f"\n{wording.compared(comparison)}", style="bold")
    trends = [("All", comparison.total), *comparison.playbooks.items()]
    rows = [(Text(name), *(cell(each, trend) for each in wording.COMPARED)) for name, trend in trends]
    print_rows(screen, *rows, header=("PLAYBOOK", "FIRST TRY", "TAKEOVERS", "FALSE GREENS"), wrap=True)
    for warning in wording.warnings(comparison):
        screen.print(warning, style="red")


def _print_groups(screen: Console, title: str, groups: Mapping[str, Figures], last: _Columns) -> None:
    """Several tables, as one would be too wide. A single group would only repeat the total."""
    if len(groups) < 2:
        return
    for columns in (*_TABLES, last):
        rows = [(name, *(cell(each) for cell in columns.values())) for name, each in groups.items()]
        if any(cell != "-" for row in rows for cell in row[1:]):
            screen.print()
            print_rows(screen, *rows, header=(title, *columns), wrap=True)


def _streaks(*, pooled: bool) -> _Columns:
    """One playbook's rests on its tickets, and a period's is a mean over playbooks."""

    def cell(k: int, figures: Figures) -> str:
        found = figures.pass_k[k - 1] if len(figures.pass_k) >= k else None
        return _cell(STREAK, found if pooled or not found else found.but(of=figures.first_try.of))

    return {f"PASS^{k}{', OVER PLAYBOOKS' * pooled}": partial(cell, k) for k in (2, 3)}


def _lesson(lesson: LessonFigures) -> tuple[str | Text, ...]:
    back = Text(_cell(FOLLOWED, lesson.came_back), "red" if lesson.came_back and lesson.came_back.count else "")
    passed = f"{lesson.passed.count}/{lesson.applied}"
    return lesson.id, lesson.label, passed, back, f"{lesson.playbook}: {lesson.rule}"


def _cell(measure: wording.Measure, estimate: Estimate | None) -> str:
    if not (estimate and estimate.of):
        return "-"
    basis = f"{estimate.count}/{estimate.of}" if isinstance(estimate, Rate) else f"over {estimate.of}"
    interval = measure.interval(estimate)
    return f"{measure.value(estimate)} {basis}{interval and f' ({interval})'}"
