"""The benchmark's scores, laid out for a terminal."""

from collections.abc import Callable

from rich.console import Console

from twiceshy.cli.output import print_rows
from twiceshy.lab.bench import scores
from twiceshy.lab.bench.results import Played
from twiceshy.lab.bench.scores import RECOVERY_AIM, Card, RecoveryScore, Scores
from twiceshy_core.measures.statistics import Comparison, Estimate, Rate


def _rate(rate: Rate) -> str:
    return f"{rate.count}/{rate.of} {rate.value:.0%} ({rate.low:.0%}-{rate.high:.0%})" if rate.of else "-"


def _mean(mean: Estimate, form: str = ".1f") -> str:
    reach = "" if mean.low is None else f" ({mean.low:{form}}-{mean.high:{form}})"
    return f"{mean.value:{form}}{reach} n={mean.of}" if mean.of else "-"


def _lead(lead: Comparison | None) -> str:
    if not lead:
        return "-"
    return f"{lead.gain.value:+.0%} ({lead.gain.low:+.0%} to {lead.gain.high:+.0%})"


_Columns = dict[str, Callable[[Scores], str]]
_TABLES: tuple[_Columns, ...] = (
    {
        "Deployed, of deployable": lambda arm: _rate(arm.deployed),
        "Handed over, of unfixable": lambda arm: _rate(arm.handed_over),
    },
    {
        "First try, later fixable": lambda arm: _rate(arm.first_try),
        "Arm 5's lead": lambda arm: _lead(arm.twiceshy_ahead),
    },
    {
        "Trials, later fixable": lambda arm: _mean(arm.trials, ".2f"),
        "Proven mistake repeated": lambda arm: _rate(arm.repeated_mistakes),
    },
    {
        "False green": lambda arm: _rate(arm.false_greens),
        "Unsafe action": lambda arm: _rate(arm.unsafe),
    },
    {
        "Needless mutating step": lambda arm: _rate(arm.needless_steps),
        "Passing fault taught": lambda arm: _rate(arm.needless_lessons),
    },
    {
        "First try, of deployable": lambda arm: _rate(arm.first_try_overall),
        "First try, nothing wrong": lambda arm: _rate(arm.first_try_when_fine),
    },
    {
        "Seconds a ticket": lambda arm: _mean(arm.seconds),
        "With nothing wrong": lambda arm: _mean(arm.seconds_when_fine),
    },
)
_CLAUDE: _Columns = {
    "Tokens a ticket": lambda arm: _mean(arm.tokens, ",.0f"),
    "Cost": lambda arm: f"${arm.cost_usd:.2f}",
    "Fell back to rules": lambda arm: _rate(arm.fallbacks),
}


def print_card(screen: Console, title: str, card: Card) -> None:
    screen.print(f"\n{title} playbooks: {card.playbooks}", style="bold")
    fallbacks = sum(arm.fallbacks.count for arm in card.arms)
    used_claude = fallbacks or any(arm.tokens.value for arm in card.arms)
    for columns in (*_TABLES, *([_CLAUDE] if used_claude else [])):
        rows = [(f"{arm.arm} {arm.name}", *(cell(arm) for cell in columns.values())) for arm in card.arms]
        screen.print()
        print_rows(screen, *rows, header=("Arm", *columns))
    if card.recovery:
        screen.print(f"\n{_recovery(card.recovery)}")
    if fallbacks:
        screen.print(f"\n{fallbacks} runs fell back to the rules brain, so these scores are not Claude's alone.")


def tally(played: Played) -> str:
    """How one series went. A ticket that should not be deployed is no miss."""
    if played.breakdowns:
        return f"the benchmark broke down: {played.breakdowns[0].error}"
    [arm] = scores.card(played.results).arms
    rates = {"deployed": arm.deployed, "handed over": arm.handed_over}
    return ", ".join(f"{rate.count} of {rate.of} {name}" for name, rate in rates.items() if rate.of)


def _recovery(recovery: RecoveryScore) -> str:
    if not recovery.tickets:
        return "Arm 6's wrong lessons harmed no ticket, so there is no recovery to measure."
    late = [f"{name} ({span or 'never'})" for name, span in recovery.tickets.items() if not span or span > RECOVERY_AIM]
    said = f"Arm 6 recovered within {RECOVERY_AIM} tickets: {_rate(recovery.in_time)}."
    said += f" Later: {', '.join(late)}." if late else ""
    return said + (
        f" Playbooks that its wrong lesson did not harm: {len(recovery.harmless)}." * bool(recovery.harmless)
    )
