"""Outcomes from the logs of Reflexion and tau-bench, whose figures are published. See docs/measurements.md."""

import json
import os
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.samples import after_trial, failure, situation
from twiceshy_core.brains.situation import Insight, ProposedPlan
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.measures.statistics import compare, pass_k, solved_by_trial
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.stops import stop_rule


@pytest.fixture(scope="module")
def published():
    if not (shared := os.environ.get("SHARED_DATA")):
        pytest.skip("SHARED_DATA is not set")
    return json.loads(Path(shared, "published-runs.json").read_text())


def solved(arm, trials):
    return [each.count for each in solved_by_trial(arm["solved_at_trial"], trials)]


def compared(arms):
    """At the last trial that both arms ran."""
    trials = min(arm["trials_run"] for arm in arms.values())
    return compare(
        *([bool(at and at <= trials) for at in arms[name]["solved_at_trial"]] for name in ("reflexion", "retry_only"))
    )


def test_reflexion_gains_on_alfworld(published):
    arms = published["alfworld"]
    assert solved(arms["reflexion"], 7) == [84, 103, 111, 113, 117, 118, 123]
    assert solved(arms["retry_only"], 7) == [84, 94, 97, 98, 100, 101, 101]
    twelfth = solved_by_trial(arms["reflexion"]["solved_at_trial"], 12)[-1]
    assert (twelfth.count, twelfth.of) == (130, 134)
    found = compared(arms)
    assert found.significant and found.gain.low > 0 and found.gain.value == pytest.approx(22 / 134)


def test_reflexion_does_not_gain_on_webshop(published):
    arms = published["webshop"]
    assert (solved(arms["reflexion"], 4), solved(arms["retry_only"], 4)) == ([33, 33, 34, 35], [33, 34, 34, 34])
    found = compared(arms)
    assert not found.significant and found.gain.low < 0 < found.gain.high


def test_tau_benchs_pass_k(published):
    tasks = [(sum(runs), len(runs)) for runs in published["tau_bench_airline"]]
    assert [round(pass_k(tasks, k).value, 3) for k in (1, 2, 3, 4)] == [0.420, 0.273, 0.220, 0.200]


def stopped(letters, cap):
    """The rule that stops it, and after which trial. A letter is a plan, and the same plan fails the same way."""
    state = situation()
    for number, (letter, following) in enumerate(pairwise(letters), 1):
        state = after_trial(state, failure(f"error: {letter}"), Plan(steps=(letter,)))
        proposal = ProposedPlan(plan=Plan(steps=(following,)))
        if stop := stop_rule(state, Reflection(insight=Insight(verdict="retry", text=""), proposal=proposal), cap):
            return stop.reason, number
    return None


def savings(tasks, cap):
    """For each rule: the tasks that it stops, the trials that this saves, and the later successes that it loses."""
    stops = Counter()
    saved = Counter()
    lost = Counter()
    for task in tasks:
        if found := stopped(letters := task.removesuffix("+"), cap):
            reason, number = found
            stops[reason] += 1
            saved[reason] += len(letters) - number
            lost[reason] += task.endswith("+")
    return {reason: (stops[reason], saved[reason], lost[reason]) for reason in stops}


def test_the_replay_of_sequences_by_hand():
    tasks = ["A+", "AAB+", "AAAAB+", "ABAC", "ABCDE+"]
    assert savings(tasks, 4) == {"repeated_failure": (1, 3, 1), "oscillation": (1, 2, 0), "trial_cap": (1, 1, 1)}


def test_what_the_stop_rules_save_and_lose_on_hotpotqa(published):
    """These are the figures in docs/measurements.md."""
    tasks = published["hotpotqa"]
    assert (sum(len(task.removesuffix("+")) for task in tasks), sum("+" in task for task in tasks)) == (419, 53)
    assert savings(tasks, 7) == {"repeated_failure": (15, 51, 0), "oscillation": (11, 31, 0)}
    assert savings(tasks, 4) == {"repeated_failure": (10, 43, 0), "oscillation": (6, 25, 0), "trial_cap": (33, 93, 3)}
