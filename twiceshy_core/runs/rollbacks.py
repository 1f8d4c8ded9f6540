"""What `twiceshy rollback` goes back to, which steps it runs, and what it says about the schema."""

import re
from collections.abc import Callable, Iterable

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import DEPLOY, MIGRATE, before_migrate
from twiceshy_core.learning.bad_revisions import are_one
from twiceshy_core.runs import plans, risk
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import PASSED, UNREADABLE, Risk, Run
from twiceshy_core.runs.ticket import Ticket

_OF_THE_SCHEMA = re.compile(r"(?i)migrat|schema|backfill")


def last_good(live: str, deployments: Iterable[Run], is_bad: Callable[[str], bool]) -> Run | None:
    """`deployments` come newest first. Once one has gone back, the search goes on from where it went back to."""
    left = {live}
    sought = None
    follows_going_back = False
    for run in deployments:
        revision = run.ticket.revision
        if follows_going_back:
            left.add(revision)
        follows_going_back = run.ticket.rollback
        if sought and not are_one(sought, revision):
            continue
        if run.status in PASSED and not any(are_one(revision, each) for each in left) and not is_bad(revision):
            return run
        sought = revision if run.ticket.rollback else None
    return None


def plan(playbook: Playbook, ticket: Ticket, passed: Plan | None) -> Plan:
    """The plan that passed or, if the playbook no longer allows that, the runbook. The schema's steps are left out."""
    if not passed or plans.faults(passed, playbook, ticket, ()):
        passed = Plan(steps=playbook.runbook)
    ahead = before_migrate(passed.steps)[: passed.steps.index(DEPLOY)]

    def is_kept(name: str) -> bool:
        step = playbook.steps.get(name)
        if not step or step.approval:
            return name == DEPLOY
        if playbook.migrate and (risk.is_backup(name, step) or _OF_THE_SCHEMA.search(f"{name} {step.about}")):
            return False
        pinned = {*step.before, *step.after}
        pinned |= {other for other, each in playbook.commands.items() if name in (*each.before, *each.after)}
        return step.each_target or DEPLOY in pinned or not (MIGRATE in pinned or name in ahead)

    return Plan(steps=tuple(filter(is_kept, passed.steps)), params=passed.params)


def warning(playbook: Playbook, revision: str, then: str | None, now: str | None) -> str:
    """`then` and `now` are what the `current` of migrate printed: when the revision passed, and at the last look."""
    if not playbook.migrate:
        return ""
    if {then, now} & {None, UNREADABLE}:
        return f"The schema may be newer than {revision}, but no reading can tell. A rollback leaves it alone."
    if then == now:
        return ""
    return (
        f"The schema is newer than the code: it reads {now or '(nothing)'}, and read {then or '(nothing)'} when "
        f"{revision} passed. A rollback leaves it alone."
    )


def why_approval(revision: str, at_stake: Risk) -> str:
    """It is wanted in a hurry and runs no migration, so nothing else about the database holds it up."""
    ahead = at_stake.database.ahead if at_stake.database else ()
    if not (unsafe := [each.name for each in ahead if each.kind != "additive"]):
        return ""
    return f"The schema stays as it is. It has {risk.listed(unsafe)}, which {revision} lacks and may not work with."
