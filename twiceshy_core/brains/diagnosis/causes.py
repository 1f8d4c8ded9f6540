"""The likely cause of a failure and the evidence for it, for the person who takes over. It needs no model."""

from twiceshy_core.brains.diagnosis import symptoms
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.records import Cause

_QUOTED = 400


def likely_cause(failure: Failure, flags: tuple[str, ...]) -> Cause:
    if failure.precheck:
        likely = f"The precheck {failure.precheck} failed: {failure.headline}."
        return Cause(likely=likely, evidence=failure.gist[:_QUOTED], advice=failure.advice)
    if failure.new_revision_logged is not None:  # the rest of the logs may be the old revision's
        failure = failure.but(logs=failure.logged, old_lines=(), recurring_lines=())
    clearest = next(iter(symptoms.read(failure, flags, ()).symptoms), None)
    line = clearest.line if clearest else failure.logged or failure.gist
    if clearest and clearest.probe:
        source = f"from the probe {clearest.probe}"
    else:
        source = "from the logs" if line not in failure.error else f"from {failure.step}"
    likely = clearest.kind.means if clearest else "Not known: the error is of no kind that twiceshy recognises."
    return Cause(likely=likely, evidence=f"{source}: {line[:_QUOTED]}")
