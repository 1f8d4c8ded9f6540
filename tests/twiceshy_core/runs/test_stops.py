import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.samples import after_trial, failure, situation
from twiceshy_core.brains.situation import Insight, ProposedPlan
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.stops import stop_rule

STEPS = {"A": "migrate deploy", "a": "flags migrate deploy", "B": "deploy migrate", "C": "pause migrate deploy"}
PLANS = {name: Plan(steps=text.split()) for name, text in STEPS.items()}
TRIALS = st.lists(st.tuples(st.sampled_from("AaBC"), st.sampled_from("xyz")), min_size=1, max_size=12)


def reason(tried, following, cap=4, text="No idea."):
    """A capital is a plan and the letter after it an error. `a` is A with a step that has nothing to do."""
    known = situation()
    for plan, error in tried:
        known = after_trial(known, failure(error), PLANS[plan])
    proposal = following and ProposedPlan(plan=PLANS[following])
    stop = stop_rule(known, Reflection(insight=Insight(verdict="retry", text=text), proposal=proposal), cap)
    return stop and stop.reason


@pytest.mark.parametrize(
    ("tried", "following", "expected"),
    [
        ("Ax", "A", None),
        ("Ax Ay", "A", None),
        ("Ax Ax", "B", None),
        ("Ax Ax", "A", "repeated_failure"),
        ("Ax Ax", None, "repeated_failure"),
        ("Ax ax", "A", "repeated_failure"),
        ("Ax By", "B", None),
        ("Ax By", "A", "oscillation"),
        ("Ax By", "a", "oscillation"),
        ("Ax By Cz", "A", "oscillation"),
        ("Ax", None, "no_fix"),
        ("Ax Ay Bx By", "C", "trial_cap"),
    ],
)
def test_stop_rules(tried, following, expected):
    assert reason(tried.split(), following) == expected


@given(TRIALS, st.integers(1, 12))
def test_whatever_a_brain_proposes_a_run_keeps_to_its_cap_and_goes_neither_back_nor_round(offered, cap):
    ran = offered[:1]
    for plan, error in offered[1:]:
        if reason(ran, plan, cap):
            break
        ran.append((plan, error))
    plans = [plan.upper() for plan, _ in ran]
    stretches = [plan for plan, before in zip(plans, [None, *plans], strict=False) if plan != before]
    assert len(ran) <= cap
    assert len(stretches) == len(set(stretches))
    assert all(ran.count(trial) <= 2 for trial in ran)


@given(TRIALS)
def test_a_plan_that_is_new_is_never_stopped_below_the_cap(tried):
    assert reason([(plan.replace("C", "B"), error) for plan, error in tried], "C", cap=13) is None


@given(TRIALS, st.sampled_from([*"AaBC", None]), st.text(), st.randoms())
def test_neither_words_nor_ids_nor_idle_steps_change_the_verdict(tried, following, text, random):
    noisy = [(plan.upper(), f"{error} pid {random.randrange(99999)}") for plan, error in tried]
    assert reason(noisy, following and following.upper(), text=text) == reason(tried, following)
