"""The smoke test, and the same checks on the old revision before the first change and after an undo."""

from datetime import timedelta

from temporalio import workflow

from activities.checks.broken import IsBroken
from activities.checks.read_ahead import NextReads, OutcomeAndReadings
from activities.checks.smoke import Evaluator, SmokeTest
from activities.commands.context import Context
from twiceshy_core.config.fields import spoken
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.runs.baseline import Baseline, was_raised
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.switch import Switch
from workflows import compat, policies
from workflows.compat import Change
from workflows.deploy import investigation, memory, recorder, targets, waves
from workflows.deploy.decisions import interruptible
from workflows.deploy.state import State
from workflows.deploy.undo import Undoer
from workflows.stopping import unsafe


async def test(state: State, *, is_by_hand: bool = False) -> Failure | None:
    """With no temporary step in force. Where there are targets, only a fix by hand is tested on each of them again."""
    state.checkpoint()
    await recorder.catch_up(state)
    await targets.release(state)
    await Undoer(state.journal, state.run).release()
    if is_by_hand:
        state.tolerated = ()
    if not state.target.has_own_checks:
        return await waves.smoke_test(state)
    return await check(state) or (await waves.smoke_test(state) if is_by_hand else None)


async def check(state: State) -> Failure | None:
    target = state.target
    within = spoken(state.playbook.smoke.within)
    # Until the test has run, users may have a broken revision, so it does not wait for the store.
    await recorder.note_unless(state, lambda: True, f"smoke test (up to {within})")
    checks = SmokeTest.of(state.playbook.smoke, target.probes(target.ticket.revision, state.old_revision))
    switch = Switch.of(target, state.run.before.get(DEPLOY), state.old_revision)
    if not state.environment.targets:  # each has had its own `current` checked
        checks = checks.but(switch=switch, then=NextReads.everything(target), is_broken=_is_broken(state))
    policy = policies.lasting(checks.longest, f"within {within}")
    outcome = await interruptible(state, workflow.start_activity_method(Evaluator.smoke_test, checks, **policy))
    state.transient.read_after_pass = outcome.seen(workflow.now())
    state.tolerated += outcome.tolerated
    if not outcome.failure:
        state.update(unhealthy=None)
    return outcome.failure and await investigation.add_to(state, outcome.failure)


async def ask_if_already_broken(state: State) -> None:
    """A team's own command may speak of the old revision. A preset's looks at which one it is."""
    if (question := _is_broken(state)) and not Call.of(question.argv):
        policy = policies.lasting(question.timeout, "before deploy")
        answer = await workflow.execute_activity_method(Evaluator.ask_if_broken, question, **policy)
        state.transient.was_broken = bool(answer)


def _is_broken(state: State) -> IsBroken | None:
    if not (command := state.playbook.deploy.is_broken):
        return None
    may_be_stale = state.transient.was_broken and not Call.of(command)
    return IsBroken(argv=state.target.argv(command), timeout=state.playbook.smoke.timeout, may_be_stale=may_be_stale)


async def check_before_first_change(state: State, found: Context, then: NextReads) -> OutcomeAndReadings:
    """The old revision may be unhealthy. It is a failure only if the checks cannot run, or a review's check says so."""
    target = state.target
    revision = target.ticket.revision
    state.old_revision = found.live_revision
    state.update(before=state.run.live | (state.run.before if state.journal.applied else {}))
    baseline = Baseline.of(target, found.current, found.stderr)
    checks = SmokeTest.of(state.playbook.smoke, target.probes(state.old_revision))
    once = checks.but(within=timedelta(), samples=0, baseline=baseline, then=then)
    policy = policies.lasting(once.longest, "before any change")
    outcome = await workflow.execute_activity_method(Evaluator.check_health, once, **policy)
    state.old_checks = outcome.checks
    state.answered = outcome.answered
    state.old_revision = outcome.served or state.old_revision
    if not outcome.failure or outcome.is_well:
        state.update(unhealthy=None)
        expected = baseline.after_undo(outcome.served) if outcome.failure else state.old_revision
        probes = (each.but(old_name="the undone revision") for each in target.probes(expected, revision))
        state.was_healthy = checks.but(probes=tuple(probes))
    elif not (state.run.unhealthy and compat.has(Change.REMEMBERS_HEALTH)):  # or else this run is what broke it
        state.was_healthy = None
    asked = " ".join(question.why for question in state.run.questions)
    has_passed_here = state.run.rollback and state.run.rollback.source  # so the live release is what is at fault
    if outcome.doubt and not (state.journal.applied or has_passed_here or was_raised(outcome.doubt, asked)):
        raise unsafe(outcome.doubt)
    if outcome.failure and outcome.failure.kind == "outage":
        return outcome
    return outcome.but(failure=memory.foresee_from_old_revision(state))


async def check_after_undo(state: State) -> Failure | None:
    """A revision that was unhealthy before need not be healthy now, unless a migration may be what keeps it down."""
    checks = state.was_healthy
    if not checks and state.old_revision and any(each.kind != "additive" for each in state.run.migrations):
        checks = SmokeTest.of(state.playbook.smoke, state.target.probes(state.old_revision))
    if not checks or not state.target.has_own_checks:
        return None
    policy = policies.lasting(checks.longest, "after the undo")
    outcome = await workflow.execute_activity_method(Evaluator.check_health, checks, **policy)
    state.tolerated = tuple(f"after the undo, {each}" for each in outcome.tolerated)
    at = f"{workflow.now():%Y-%m-%d %H:%M:%S} UTC"
    state.update(unhealthy=outcome.failure and f"at {at}, {outcome.failure.brief}")
    return outcome.failure
