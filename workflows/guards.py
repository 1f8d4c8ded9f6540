"""What stops a run before it changes anything."""

from temporalio import workflow

from activities.commands.context import Comparison, Observer
from twiceshy_core import protection
from twiceshy_core.commands import Target
from twiceshy_core.runs import Stop
from twiceshy_core.situation import Proposal, Situation
from workflows import policies
from workflows.checks import Checks
from workflows.inbox import Stopped, Superseded
from workflows.journal import unsafe


def check_plan(proposal: Proposal, situation: Situation, checks: Checks) -> None:
    if proposal.brain != "promoted" and (why := protection.bars(situation.playbook, situation.ticket)):
        raise Stopped(Stop(reason="no_fix", why=why))
    if faults := checks.faults(proposal.plan, situation, proposal.lessons):
        raise Stopped(Stop(reason="no_fix", why=f"The plan {proposal.plan} was refused: {'; '.join(faults)}."))


async def refuse_older(target: Target, live: str | None, applied: tuple[str, ...]) -> None:
    ticket, command = target.ticket, target.playbook.is_older
    if not (command and live) or live == ticket.revision or ticket.rollback:
        return
    asked = Comparison(argv=target.argv(command, live))
    comparison = await workflow.execute_activity_method(Observer.compare_revisions, asked, **policies.brief())
    if comparison.problem:
        raise unsafe(f"Nobody knows whether {ticket.revision} is older than {live}: `is_older` {comparison.problem}")
    if comparison.is_older and applied:
        why = f"The live revision, {live}, is newer, but this run has not undone {', '.join(applied)}."
        raise Stopped(Stop(reason="no_fix", why=why))
    if comparison.is_older:
        advice = "To go back on purpose, file it with `rollback: true` (or `promote --rollback`) and --again"
        raise Superseded(f"The live revision, {live}, is newer. {advice}.")
