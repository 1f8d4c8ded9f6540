"""Whether a failed smoke test says something about the revision, or only about the place where it ran."""

import re

from twiceshy_core.brains.diagnosis import symptoms
from twiceshy_core.brains.diagnosis.symptoms import Symptom
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Run, Trial

ENVIRONMENT_KINDS = frozenset(
    (
        *("disk_full", "store_full", "no_capacity", "connections_exhausted", "replica_lag", "clock_skew"),
        *("certificate_invalid", "credentials_expired", "left_in_maintenance"),
    )
)
"""Lasting kinds of failure that any revision would have met. The passing kinds are the environment's too."""
_CHECK = re.compile(r"(?:passed at first[^:]*: )?(.*?) (?:answered \d|exited with code|got no answer)")
# A revision that has crashed looks, from a proxy or a probe, just like a dependency that is down.
_ABOUT_THE_SERVICE = re.compile(r"(?i)upstream|backend|probe failed|health ?check failed|bad gateway|gateway time")
_DEPENDENCY = r"(?:database|db|postgres\w*|mysql|mariadb|mongo\w*|redis|cache|kafka|rabbitmq|broker|dependency)"
_DEPENDENCY_DOWN = re.compile(
    rf"(?i)\b{_DEPENDENCY}\b.{{0,40}}\b(?:down|unavailable|unreachable|not (?:available|reachable|responding)|refused)"
    rf"|(?:cannot|can't|could not|couldn't|unable to|failed to) (?:connect to|reach) .{{0,20}}\b{_DEPENDENCY}\b"
)
_NO_CONNECTION = re.compile(r"(?i)connection ?refused|(?:cannot|can't|could not|unable to|failed to) connect")
_NARROWS_IT_DOWN = 2  # a kind's clarity


def check_of(failure: Failure) -> str | None:
    """The smoke check that failed, such as `GET /healthz`, if one did."""
    found = _CHECK.match(failure.headline)
    return found[1] if found else None


def is_the_environments(trial: Trial) -> bool:
    """Of a trial whose smoke test or watch failed. In doubt it is the revision's, since that costs one approval."""
    failure = trial.failure
    assert failure
    # A watch fails only by a check that the old revision did not fail.
    old_failed = [check for check, passed in trial.old_checks.items() if not (passed or failure.watched)]
    if failure.kind in ("outage", "unknown") or (old_failed and check_of(failure) in (None, *old_failed)):
        return True
    own_words = _own_words(failure)
    found = [each for each in symptoms.read(failure, (), ()).symptoms if each.kind.clarity >= _NARROWS_IT_DOWN]
    outside = [each for each in found if _is_outside(each, own_words)]
    weights = [_weight(each, failure) for each in outside]
    if _DEPENDENCY_DOWN.search(f"{failure.output}\n{own_words}") or _NO_CONNECTION.search(own_words):
        weights.append(_NARROWS_IT_DOWN)
    inside = [each.weight for each in found if each not in outside and each.kind.nature != "passing"]
    return max(weights, default=0) > max(inside, default=0)


def outlasted_the_undo(run: Run, failure: Failure) -> bool:
    """The old revision then failed the same check, although nothing of the trial was left."""
    return bool(run.unhealthy and not run.applied and f"{check_of(failure)} " in run.unhealthy)


def passes_by_itself(failure: Failure) -> bool:
    found = symptoms.read(failure, (), ()).symptoms
    return bool(found) and found[0].kind.nature == "passing"


def _is_outside(symptom: Symptom, own_words: str) -> bool:
    return symptom.kind.name in ENVIRONMENT_KINDS or (symptom.kind.nature == "passing" and symptom.line in own_words)


def _weight(symptom: Symptom, failure: Failure) -> float:
    """Logs are full of broken connections, so one of those never outweighs a sign of the revision's own fault."""
    is_only_logged = symptom.kind.nature == "passing" and symptom.line not in failure.output
    return _NARROWS_IT_DOWN if is_only_logged else symptom.weight


def _own_words(failure: Failure) -> str:
    """What the service answered and logged, without what others said because it did not answer."""
    has_answered = f"{check_of(failure)} answered" in failure.headline and failure.code not in (502, 504)
    lines = f"{failure.output if has_answered else ''}\n{failure.unprecedented_logs}".splitlines()
    return "\n".join(line for line in lines if not _ABOUT_THE_SERVICE.search(line))
