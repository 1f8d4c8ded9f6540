"""Figures that can be checked by hand, or against any table."""

from collections import Counter

import pytest

from twiceshy_core.measures.statistics import Estimate, Rate, compare, mean, pass_k, per_success, rate, solved_by_trial


def bounds(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=0.002)


@pytest.mark.parametrize(
    ("count", "of", "interval"),
    [(5, 10, (0.2366, 0.7634)), (0, 10, (0, 0.2775)), (10, 10, (0.7225, 1)), (1, 1, (0.2065, 1))],
)
def test_a_rate_has_wilsons_interval(count, of, interval):
    found = rate(count, of)
    assert (found.count, found.of, found.value) == (count, of, count / of)
    assert interval == bounds(found)


@pytest.mark.parametrize(("of", "t"), [(2, 12.706), (5, 2.776), (8, 2.365), (11, 2.228), (31, 2.042), (1001, 1.962)])
def test_a_mean_has_students_interval(of, t):
    found = mean([100 + of] + [100] * (of - 1))  # the mean is 101, and its standard error 1
    assert (found.of, found.value) == (of, pytest.approx(101))
    assert (101 - t, 101 + t) == bounds(found)


def test_a_mean_takes_counts_and_stays_possible():
    assert mean(Counter({1: 3, 2: 1}), least=1) == mean([1, 1, 2, 1], least=1)
    assert mean([1, 1, 2, 1], least=1).low == 1


def test_too_few_observations_tell_nothing():
    assert rate(0, 0) == Rate(of=0, value=None)
    assert mean([]) == pass_k([(1, 1)], 2) == compare([], []).gain == Estimate(of=0, value=None)
    assert mean([3]) == Estimate(of=1, value=3, low=None, high=None)


def test_the_unsolved_stay_in_the_denominator():
    assert solved_by_trial([1, 1, 3, None, 9], 3) == [rate(2, 5), rate(2, 5), rate(3, 5)]


def test_pass_k_draws_without_replacement_from_tasks_with_enough_runs():
    found = pass_k([(3, 4), (2, 2), (0, 3), (1, 1)], 2)
    assert (found.of, found.value) == (3, pytest.approx((3 / 6 + 1 + 0) / 3))


def test_only_the_tasks_on_which_arms_differ_decide_a_comparison():
    first = [True] * 8 + [False] + [True] * 11
    second = [False] * 8 + [True] * 12
    found = compare(first, second)
    assert (found.only_first, found.only_second, found.gain.value) == (8, 1, 0.35)
    assert found.p_value == 2 * (1 + 9) / 2**9 and found.significant
    assert bounds(found.gain) == (0.0698, 0.5666)  # 7/22 ± 1.96 √(10 - 49/22) / 22
    assert compare(second, first).gain.value == -0.35
    assert compare(first, first).p_value == 1


def test_one_tasks_pass_k_has_wilsons_bounds_to_the_power_of_k():
    assert bounds(pass_k([(5, 10)], 2)) == (0.2366**2, 0.7634**2)
    assert bounds(pass_k([(5, 10)] * 4, 1)) == (0.2366 + 0.2634 / 2, 0.7634 - 0.2634 / 2)


def test_the_cost_of_a_success_includes_the_failures():
    assert per_success(3, 3, 6, 14, 6) == mean([1, 2, 3])
    found = per_success(100, 50, 100, 100, 50)  # each attempt costs 1, and half succeed
    assert (found.of, found.value) == (50, 2)
    assert bounds(found) == (2 - 0.3988, 2 + 0.3988)  # 1.984 √(100 / 99 / 100) / 0.5
