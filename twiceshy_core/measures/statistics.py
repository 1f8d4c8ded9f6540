"""The statistics of the report and the benchmark. Every interval is 95%, and takes its observations as independent.

Where a function takes observations, it also takes a Counter of them, so that a store can do the counting.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import comb, fsum, hypot, sqrt
from statistics import NormalDist

from twiceshy_core.model import Model

_Z = NormalDist().inv_cdf(0.975)
_T = {1: 12.7062, 2: 4.3027, 3: 3.1824, 4: 2.7764, 5: 2.5706, 6: 2.4469}  # where the series in _t is too rough


class Estimate(Model):
    """A figure from `of` observations. What they are too few to tell is None."""

    of: int = 0
    value: float | None = None
    low: float | None = None
    high: float | None = None


class Rate(Estimate):
    count: int = 0


class Comparison(Model):
    """Two arms on the same tasks."""

    only_first: int
    only_second: int
    gain: Estimate
    """The first arm's rate less the second's."""
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < 0.05


def rate(count: int, of: int) -> Rate:
    """With Wilson's interval, which stays honest at 0%, at 100% and with few observations."""
    return Rate(count=count, of=of, **_wilson(count / of, of)) if of else Rate()


def mean(observations: Iterable[float], least: float = 0) -> Estimate:
    """With Student's interval, cut off at the least that an observation can be."""
    counts = Counter(observations).items()
    total, squares = (fsum(times * value**power for value, times in counts) for power in (1, 2))
    return mean_of_sums(sum(times for _, times in counts), total, squares, least)


def mean_of_sums(of: int, total: float, squares: float, least: float = 0) -> Estimate:
    """As `mean`, from the sum of the observations and the sum of their squares."""
    if of < 2:
        return Estimate(of=of, value=total if of else None)
    value = total / of
    reach = _t(of - 1) * sqrt(max(0, squares - total * value) / (of - 1) / of)
    return Estimate(of=of, value=value, low=max(least, value - reach), high=value + reach)


def per_success(of: int, successes: int, total: float, squares: float, of_successes: float) -> Estimate:
    """All that was spent, failures included, for each success. The interval is Student's, by the delta method.

    `total` and `squares` are sums over all `of` attempts, and `of_successes` is the successes' part of the total.
    """
    if not successes:
        return Estimate()
    value = total / successes
    scatter = max(0, squares - 2 * value * of_successes + value * total) * (of / successes) ** 2
    found = mean_of_sums(of, value * of, value**2 * of + scatter)
    return Estimate(of=successes, value=value, low=found.low, high=found.high)


def solved_by_trial(solved_at: Iterable[int | None], trials: int) -> list[Rate]:
    """The share of tasks solved by trial 1, by trial 2 and so on. None is a task that was never solved."""
    counts = Counter(solved_at)
    return [
        rate(sum(times for at, times in counts.items() if at and at <= trial), counts.total())
        for trial in range(1, trials + 1)
    ]


def pass_k(tasks: Iterable[tuple[int, int]], k: int) -> Estimate:
    """The chance that k runs of a task all pass, averaged over tasks. Each is (passes, runs), and needs k runs.

    This is tau-bench's unbiased estimate. The interval is for these very tasks: each has Wilson's bounds to the power
    of k, and their distances from its estimate are added in quadrature (Zou and Donner's method).
    """
    each = [(comb(passes, k) / comb(runs, k), _wilson(passes / runs, runs)) for passes, runs in tasks if runs >= k]
    if not (of := len(each)):
        return Estimate()
    value = fsum(chance for chance, _ in each) / of
    below = hypot(*(max(0, chance - bounds["low"] ** k) for chance, bounds in each))
    above = hypot(*(max(0, bounds["high"] ** k - chance) for chance, bounds in each))
    return Estimate(of=of, value=value, low=max(0, value - below / of), high=min(1, value + above / of))


def compare(first: Sequence[bool], second: Sequence[bool]) -> Comparison:
    """McNemar's exact test, two-sided, and Agresti and Min's interval for the gain."""
    pairs = Counter(zip(first, second, strict=True))
    wins = pairs[True, False]
    losses = pairs[False, True]
    of = len(first)
    tail = sum(comb(wins + losses, each) for each in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    centre = (wins - losses) / (of + 2)
    reach = _Z * sqrt(wins + losses + 1 - (wins - losses) * centre) / (of + 2)
    bounds = (
        {"value": (wins - losses) / of, "low": max(-1, centre - reach), "high": min(1, centre + reach)} if of else {}
    )
    return Comparison(only_first=wins, only_second=losses, gain=Estimate(of=of, **bounds), p_value=min(1, 2 * tail))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The first less the second, for separate observations. The interval is Newcombe's, made from theirs."""
    if first.value is None or first.low is None or first.high is None:
        return Estimate()
    if second.value is None or second.low is None or second.high is None:
        return Estimate()
    value = first.value - second.value
    below = hypot(first.value - first.low, second.high - second.value)
    above = hypot(first.high - first.value, second.value - second.low)
    return Estimate(of=first.of + second.of, value=value, low=value - below, high=value + above)


def _wilson(share: float, of: int) -> dict[str, float]:
    pull = _Z**2 / of
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * sqrt((share * (1 - share) + pull / 4) / of) / (1 + pull)
    return {"value": share, "low": centre - reach if share else 0, "high": centre + reach if share < 1 else 1}


def _t(freedom: int) -> float:
    """Student's 97.5th percentile, by Fisher's series in 1/freedom."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _T.get(freedom) or fsum(term / freedom**power for power, term in enumerate(terms))
