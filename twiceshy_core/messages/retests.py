"""What a person is told about a retest. It is no news of the ticket, so Slack and the trackers are not told."""

from twiceshy_core.messages.rehearsals import left_out
from twiceshy_core.runs.records import OPEN, Run


def retest_line(run: Run) -> str:
    """Empty if the run made none."""
    if not (retest := run.retest):
        return ""
    trial = retest.trial
    tried = f"without {retest.source} (`{retest.rule}`), {trial.plan}"
    if failure := trial.failure:
        return f"{tried} failed on a copy, so the rule is still needed: {failure.step} {failure.brief}"
    if trial.passed:
        doubt = retest.doubt
        if retest.needs_migration and run.status == "deployed" and not run.has_migrated:
            doubt = doubt or "the ticket was not seen to apply a migration"
        caveat = f". That does not show the rule to be needless, because {doubt}" if doubt else ""
        return f"{tried} passed on a copy{left_out(trial)}{caveat}"
    if not trial.ended_at and run.status in OPEN:
        return f"{tried} is running on a copy"
    return f"{tried} got no result on a copy. {retest.problem}".strip()
