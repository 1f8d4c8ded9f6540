"""What a retest that has ended shows about a rule."""

from collections.abc import Set
from datetime import datetime

from twiceshy_core.learning.rules import Rule
from twiceshy_core.review.differences import covers
from twiceshy_core.runs.records import Retest, Run


def shows_need(retest: Retest | None, rule: Rule) -> bool:
    """A failure still speaks for a rule that has since been narrowed, raised or taken into a longer one."""
    if not (retest and retest.trial.failure):
        return False
    tried = retest.rule.but(when={})
    rule = rule.but(when={})
    return covers(rule, tried) or covers(tried, rule)


def counts(run: Run, since: datetime, standing: Set[str]) -> bool:
    """Whether its retest is evidence that a rule which has bound since then is not needed.

    `standing` are the playbook's rules now. One that has gone since may be what let the plan pass.
    """
    retest = run.retest
    if not (retest and retest.trial.passed and retest.trial.started_at > since) or retest.doubt:
        return False
    if not set(retest.beside) <= standing:
        return False
    return run.status == "deployed" and run.incident is None and (run.has_migrated or not retest.needs_migration)
