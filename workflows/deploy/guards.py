"""What stops a run before it changes anything."""

from temporalio import workflow

from activities.commands.context import Observer, RevisionComparison
from twiceshy_core.brains.situation import ProposedPlan, Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.runs import protection
from twiceshy_core.runs.records import Stop
from twiceshy_core.runs.target import Target
from workflows import policies
from workflows.brain.checks import Checks
from workflows.deploy.decisions import Stopped, Superseded
from workflows.deploy.journal import Journal, unsafe


def check_plan(proposal: ProposedPlan, situation: Situation, checks: Checks) -> None:
    if proposal.brain != "promoted" and (why := protection.bars(situation.playbook, situation.ticket)):
        raise Stopped(Stop(reason="no_fix", why=why))
    if faults := checks.faults(proposal.plan, situation, proposal.lessons):
        raise Stopped(Stop(reason="no_fix", why=f"The plan {proposal.plan} was refused: {'; '.join(faults)}."))


def refuse_renamed_steps(journal: Journal, old: Playbook, new: Playbook) -> None:
    """The journal knows a step by its name. Under another, it would run again on top of what it has left."""
    steps = [name for name, entry in journal.entries.items() if entry.run and not (entry.run.sandbox or entry.released)]
    gone = ", ".join(name for name in steps if name not in new.commands)
    added = ", ".join(name for name in new.commands if name not in old.commands)
    if gone and added and policies.is_current(f"renamed-steps-{workflow.now().isoformat()}"):
        raise unsafe(
            f"Nothing ran. This run has not undone {gone}, which the config no longer has, and {added} may be the same "
            "under a new name. Put the old name back and resume, or abort the run and file the ticket with --again."
        )


async def refuse_older(target: Target, live: str | None, applied: tuple[str, ...]) -> None:
    ticket = target.ticket
    command = target.playbook.is_older
    if not (command and live) or live == ticket.revision or ticket.rollback:
        return
    asked = RevisionComparison(argv=target.argv(command, live))
    comparison = await workflow.execute_activity_method(Observer.compare_revisions, asked, **policies.brief())
    if comparison.problem:
        raise unsafe(f"Nobody knows whether {ticket.revision} is older than {live}: `is_older` {comparison.problem}")
    if comparison.is_older and applied:
        why = f"The live revision, {live}, is newer, but this run has not undone {', '.join(applied)}."
        raise Stopped(Stop(reason="no_fix", why=why))
    if comparison.is_older:
        advice = "To go back on purpose, file it with `rollback: true` (or `promote --rollback`) and --again"
        raise Superseded(f"The live revision, {live}, is newer. {advice}.")
