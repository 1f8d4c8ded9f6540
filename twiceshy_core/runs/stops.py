"""When to stop trying. The rules compare plans and normalised errors, never the words of a lesson."""

from collections.abc import Callable

from twiceshy_core.brains.situation import Situation
from twiceshy_core.learning.lifecycle import Reflection
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Stop, Trial


def stop_rule(situation: Situation, reflection: Reflection, cap: int) -> Stop | None:
    stop = _stop(situation, reflection, cap, lambda failure: failure.signature)
    return stop and stop.but(why=f"{stop.why} {reflection.insight.ruled_out}".strip())


def former_stop_rule(situation: Situation, reflection: Reflection, cap: int) -> Stop | None:
    """For replaying a reflection of 0.3.0."""
    return _stop(situation, reflection, cap, lambda failure: failure.former_signature)


def _stop(situation: Situation, reflection: Reflection, cap: int, signature: Callable[[Failure], str]) -> Stop | None:
    trials = situation.trials
    last = situation.trials[-1]
    tried = [situation.effective(trial.plan) for trial in trials]
    following = situation.effective(reflection.proposal.plan) if reflection.proposal else None
    alike = [
        trial
        for trial, plan in zip(trials, tried, strict=True)
        if plan == tried[-1] and trial.failure and signature(trial.failure) == signature(situation.failure)
    ]
    if len(alike) > 1 and following in (None, tried[-1]):
        why = f"{_both(*alike[-2:])} ran the same plan, and {situation.failure.subject} failed the same way."
        return Stop(reason="repeated_failure", why=why if following else f"{why} {reflection.insight.text}")
    if following is None:
        return Stop(reason="no_fix", why=reflection.insight.text)
    if following != tried[-1] and following in tried:
        earlier = trials[tried.index(following)].name
        why = f"The fix for {last.name} is to go back to {following}, which failed in {earlier}."
        return Stop(reason="oscillation", why=why)
    if situation.failures >= cap:
        kind = "rehearsals" if last.rehearsed else "trials"
        return Stop(reason="trial_cap", why=f"It has used all the {kind} that trials.max allows ({cap}).")
    return None


def _both(one: Trial, other: Trial) -> str:
    if one.rehearsed != other.rehearsed:
        return f"{one.name} and {other.name}".capitalize()
    return f"{'Rehearsals' if one.rehearsed else 'Trials'} {one.number} and {other.number}"
