"""A round is the trials from the start, or from a person's `resume`, until one passes or a person is asked."""

from temporalio import workflow

from activities.brain.rules import RulesActivities
from activities.playbooks import Playbooks
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.runs.records import Decision
from workflows import compat, policies, store
from workflows.compat import Change
from workflows.deploy import lessons
from workflows.deploy.state import Round, State
from workflows.stopping import no_fix, unsafe


async def begin(state: State, decision: Decision | None) -> None:
    """A run that continued as new in the middle of a round goes on with it."""
    if decision and decision.verb == "resume":
        await _reload_config(state)
    if decision and decision.verb == "approve":
        approve(state)
    if not state.round:
        wanted = await store.call(RulesActivities.choose_brain)
        state.brain.uses_claude = wanted == "claude" and not state.brain.fallback
        state.brain.budget = state.snapshot.trials.token_budget
        state.brain.spent = 0
    await lessons.learn_from_notes(state)
    state.round = state.round or Round(first=len(state.trials), first_rehearsal=len(state.rehearsals))


def approve(state: State) -> None:
    round = state.current_round
    assert round.proposal
    state.round = round.but(approved=round.proposal.plan)
    if state.run.risk:
        state.update(skipped=(*state.run.skipped, *state.run.risk.down))
    state.was_reminded |= bool(state.run.risk and state.run.risk.known_bad)


async def end(state: State) -> None:
    state.round = None
    await lessons.forget_unproven(state)  # a person's fix proves no lesson


async def _reload_config(state: State) -> None:
    reloaded = await workflow.execute_activity_method(Playbooks.reload_playbook, state.run.ticket, **policies.QUICK)
    if not reloaded.snapshot:
        raise no_fix(f"The config cannot be used, so nothing ran: {reloaded.problem}")
    _refuse_renamed_steps(state, reloaded.snapshot.playbook)
    _refuse_regrouped_steps(state, reloaded.snapshot.playbook)
    state.snapshot = reloaded.snapshot
    state.params = {}


def _refuse_renamed_steps(state: State, new: Playbook) -> None:
    """The journal knows a step by its name. Under another, it would run again on top of what it has left."""
    entries = state.journal.entries.values()
    steps = [entry.step for entry in entries if entry.run and not (entry.run.sandbox or entry.released)]
    gone = ", ".join(name for name in steps if name not in new.commands)
    added = ", ".join(name for name in new.commands if name not in state.playbook.commands)
    if gone and added and compat.has(Change.NOTICES_RENAMED_STEPS):
        raise unsafe(
            f"Nothing ran. This run has not undone {gone}, which the config no longer has, and {added} may be the same "
            "under a new name. Put the old name back and resume, or abort the run and file the ticket with --again."
        )


def _refuse_regrouped_steps(state: State, new: Playbook) -> None:
    """A step's undo is either in the run's journal or in the targets', and would be lost on the way to the other."""
    has_targets = bool(new.environments[state.run.ticket.environment].targets)
    for entry in state.journal.entries.values():
        if entry.step in new.commands and bool(entry.group) != (has_targets and new.runs_on_each_target(entry.step)):
            raise unsafe(
                f"Nothing ran. This run has not undone {entry.step}, and the config has changed whether that runs on "
                "each target. Change it back and resume, or abort the run and file the ticket with --again."
            )
