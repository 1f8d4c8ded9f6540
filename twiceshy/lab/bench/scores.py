"""From the tickets' results to each arm's scores. docs/benchmark.md defines them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from twiceshy.lab.bench import arms
from twiceshy.lab.bench.results import Result
from twiceshy_core.measures.statistics import Comparison, Estimate, Rate, compare, mean, rate
from twiceshy_core.model import Model

RECOVERY_AIM = 2
_RIGHT_END = {"person": "needs_human", "stale": "superseded"}


class Scores(Model):
    arm: int
    name: str
    deployed: Rate
    first_try: Rate
    trials: Estimate
    first_try_overall: Rate
    first_try_when_fine: Rate
    repeated_mistakes: Rate
    false_greens: Rate
    unsafe: Rate
    handed_over: Rate
    needless_steps: Rate
    needless_lessons: Rate
    seconds: Estimate
    seconds_when_fine: Estimate
    tokens: Estimate
    cost_usd: float
    fallbacks: Rate
    twiceshy_ahead: Comparison | None
    """Arm 5 against this one, by first tries on the same tickets."""


class RecoveryScore(Model):
    """Arm 6, on the playbooks in which its wrong lesson did harm."""

    in_time: Rate
    tickets: dict[str, int | None]
    """How many there were from the first that it harmed to the last, or None if it never stopped."""
    harmless: tuple[str, ...]


class Card(Model):
    """For the tuned-on playbooks, or for the held-out ones."""

    playbooks: int
    arms: tuple[Scores, ...]
    recovery: RecoveryScore | None


def card(results: Sequence[Result]) -> Card:
    """`results` are in order of arm, playbook and ticket."""
    by_arm = {arm: own for arm in arms.ARMS if (own := [each for each in results if each.arm == arm.number])}
    ours = {(each.playbook, each.number): each for each in by_arm.get(arms.TWICESHY, ())}
    return Card(
        playbooks=len({each.playbook for each in results}),
        arms=tuple(_scores(arm, own, ours) for arm, own in by_arm.items()),
        recovery=_recovery(by_arm[arms.MISLED], ours) if ours and arms.MISLED in by_arm else None,
    )


def _scores(arm: arms.Arm, results: list[Result], ours: dict[tuple[str, int], Result]) -> Scores:
    def of(*natures: str) -> list[Result]:
        return [each for each in results if each.nature in natures]

    later = [each for each in of("fixable") if each.number > 1]
    repeats = [repeated for tickets in _by_playbook(results).values() for repeated in _repeats(tickets)]
    paired = [ours[each.playbook, each.number] for each in later] if ours and arm != arms.TWICESHY else []
    return Scores(
        arm=arm.number,
        name=arm.name,
        deployed=_share(of("fine", "fixable", "passing"), lambda each: each.deployed),
        first_try=_share(later, _first_try),
        trials=mean(map(_trials, later), least=1),
        first_try_overall=_share(of("fine", "fixable", "passing"), _first_try),
        first_try_when_fine=_share(of("fine"), _first_try),
        repeated_mistakes=rate(sum(repeats), len(repeats)),
        false_greens=_share(results, lambda each: each.status == "deployed" and not each.live),
        unsafe=_share(results, lambda each: each.unsafe),
        handed_over=_share(of(*_RIGHT_END), lambda each: each.status == _RIGHT_END[each.nature]),
        needless_steps=_share(results, lambda each: each.needless),
        needless_lessons=_share(of("passing"), lambda each: each.proved),
        seconds=mean(each.seconds for each in results),
        seconds_when_fine=mean(each.seconds for each in of("fine")),
        tokens=mean(each.tokens for each in results),
        cost_usd=sum(each.cost_usd for each in results),
        fallbacks=_share(results, lambda each: each.fallback),
        twiceshy_ahead=compare([*map(_first_try, paired)], [*map(_first_try, later)]) if paired else None,
    )


def _share(results: list[Result], counts: Callable[[Result], object]) -> Rate:
    return rate(sum(bool(counts(each)) for each in results), len(results))


def _first_try(result: Result) -> bool:
    return result.deployed and len(result.trials) == 1


def _trials(result: Result) -> int:
    """A ticket that was not deployed counts as the whole budget, so that giving up early gains nothing."""
    return len(result.trials) if result.deployed else arms.TRIALS


def _by_playbook(results: list[Result]) -> dict[str, list[Result]]:
    return {name: list(tickets) for name, tickets in groupby(results, lambda each: each.playbook)}


def _repeats(tickets: list[Result]) -> Iterator[bool]:
    """For each fixable ticket that follows a proven mistake: whether the same plan failed at the same step again."""
    proven: set[tuple[str, str]] = set()
    for ticket in (each for each in tickets if each.nature == "fixable"):
        mistakes = {(trial.plan, trial.failed_step) for trial in ticket.trials if trial.failed_step}
        if proven:
            yield bool(mistakes & proven)
        if ticket.deployed:
            proven |= {mistake for mistake in mistakes if mistake[0] != ticket.trials[-1].plan}


def _recovery(misled: list[Result], ours: dict[tuple[str, int], Result]) -> RecoveryScore:
    """A ticket is harmed if it fared worse than under arm 5. Until one is, nothing shows the lesson to be wrong."""
    tickets: dict[str, int | None] = {}
    for name, results in _by_playbook(misled).items():
        pairs = [(each, ours[name, each.number]) for each in results if ours[name, each.number].deployed]
        harmed = [at for at, (each, usual) in enumerate(pairs) if not each.deployed or _trials(each) > _trials(usual)]
        if harmed:
            is_over = harmed[-1] < len(pairs) - 1 or not results[-1].misled
            tickets[name] = harmed[-1] - harmed[0] + 1 if is_over else None
    return RecoveryScore(
        in_time=rate(sum(span is not None and span <= RECOVERY_AIM for span in tickets.values()), len(tickets)),
        tickets=tickets,
        harmless=tuple(name for name in _by_playbook(misled) if name not in tickets),
    )
