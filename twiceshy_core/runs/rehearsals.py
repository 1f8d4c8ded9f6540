"""What a rehearsal can and cannot show about a plan."""

from collections.abc import Sequence

from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.rehearsal import Rehearsal
from twiceshy_core.config.steps import DEPLOY, FLAGS, MIGRATE, SMOKE
from twiceshy_core.model import Model
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Report, Trial
from twiceshy_core.runs.ticket import Ticket


class Verdict(Model):
    """How `twiceshy rehearse` ended."""

    report: Report
    problem: str | None = None
    """Why the rehearsal neither passed nor failed."""

    @property
    def result(self) -> str:
        if self.problem:
            return "stopped"
        return self.report.rehearsals[-1].result if self.report.rehearsals else "nothing to rehearse"

    @property
    def passed(self) -> bool:
        return self.result in ("passed", "nothing to rehearse")


def left_out(plan: Plan, ticket: Ticket, rehearsal: Rehearsal) -> tuple[str, ...]:
    return tuple(step for step in _steps(plan, ticket) if not rehearsal.includes(step))


def why_not(plan: Plan, ticket: Ticket, rehearsal: Rehearsal, database: Schema | None) -> str | None:
    """Why no copy is made for this plan."""
    steps = tuple(filter(rehearsal.includes, _steps(plan, ticket)))
    if plan.scripts:
        return "a drafted script cannot be aimed at the copy"
    if steps == (MIGRATE,) and database and not (database.pending or database.unreadable):
        return "no migration is pending"
    return None if steps else "the plan has none of the steps that are rehearsed"


def should_check_live(trial: Trial, playbook: Playbook, rehearsal: Rehearsal, applied: Sequence[Migration]) -> bool:
    """Whether users would meet the live revision on a schema that may not suit it, and the copy can try that."""
    steps = trial.plan.steps
    if trial.is_retest or all(each.kind == "additive" for each in applied):
        return False
    if not (rehearsal.check_live and rehearsal.includes(DEPLOY) and rehearsal.includes(SMOKE)):
        return False
    ahead = (name for name in steps[: steps.index(MIGRATE)] if name in playbook.steps)
    is_paused = any(playbook.steps[name].temporary and not playbook.runs_on_each_target(name) for name in ahead)
    return not (is_paused or trial.plan.deploys_first)


def has_every_row(rehearsal: Rehearsal) -> bool:
    """Only a database preset's copy is known to."""
    call = Call.of(rehearsal.create)
    return bool(call and not call.all("without_rows"))


def cannot_show(plan: Plan, failed: Trial, playbook: Playbook, rehearsal: Rehearsal) -> str | None:
    """Why the copy would fail just as it did, whatever the new plan's worth."""
    if plan == failed.plan or on_copy(plan, playbook, rehearsal) != on_copy(failed.plan, playbook, rehearsal):
        return None
    return (
        f"The next plan, {plan}, differs from the one that failed in {failed.name} only in what is not rehearsed, "
        "so the copy cannot show whether it works. Add those steps to `rehearsal.steps` or mend the cause, and resume."
    )


def _steps(plan: Plan, ticket: Ticket) -> tuple[str, ...]:
    return (*plan.steps_to_run(sets_flags=bool(ticket.flags)), SMOKE)


def on_copy(plan: Plan, playbook: Playbook, rehearsal: Rehearsal) -> Plan:
    """The part of a plan that makes a difference there."""
    steps = tuple(filter(rehearsal.includes, plan.steps))
    commands = [playbook.commands[name] for name in steps if name != FLAGS]
    templates = [word for step in commands for word in step.run or step.until or ()]
    templates += [word for _, words in playbook.smoke.templates() for word in words if rehearsal.includes(SMOKE)]
    return Plan(steps=steps, params={name: plan.params[name] for name in names_in(*templates) & plan.params.keys()})
