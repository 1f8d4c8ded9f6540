"""Takes a release to an environment's targets a wave at a time, and back again."""

from temporalio import workflow

from activities.commands.context import Context
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.runs import readings
from twiceshy_core.runs.failures import Failure
from workflows.deploy import locks, recorder, targets, watch
from workflows.deploy.journal import Entry
from workflows.deploy.state import State
from workflows.deploy.targets import TargetResult
from workflows.stopping import TAKEN_OVER, unsafe

_SILENT = "does not answer its checks, though other targets do"
_UNREAD = "cannot be read"


async def check_targets(state: State, found: Context) -> Failure | None:
    """Before any change, find those that are down, and how the old revision does on the rest."""
    environment = state.environment
    if not environment.targets:
        return None
    await recorder.note(state, "checking the targets")
    down = dict(found.down)
    busy = targets.holding(state)
    idle = [name for name in environment.targets if name not in down and name not in busy]
    results = await targets.side_by_side(state, "check", idle, found=found)
    asked = " ".join(question.why for question in state.run.questions)
    if state.run.is_rollback:  # the release that it takes back may be why a target is silent, or cannot be read
        resumed = {name for name in down if f" {name} {_UNREAD}" in asked} - set(state.run.skipped)
        down = {name: why for name, why in down.items() if name not in resumed}
    elif any(each.answered for each in state.targets.values()):
        silent = (name for name, each in results.items() if not (each.known.answered or each.stop))
        # The release may be what mends it, so a person who resumes has it deployed there too.
        down |= {name: _SILENT for name in silent if name in state.run.skipped or f" {name} {_SILENT}" not in asked}
    if down.keys() >= environment.targets.keys():  # going on without them all would deploy nothing
        down = {}
    state.transient.down = {name: why for name, why in down.items() if name not in state.run.skipped}
    state.update(skipped=tuple(name for name in state.run.skipped if name in down))
    return _first_failure(state, results)


async def run(state: State, steps: tuple[str, ...]) -> Failure | None:
    """Adjacent steps that run on each target. If `deploy` is one, each wave must pass its smoke test."""
    await locks.check_before_first_change(state)
    waves = state.environment.in_waves(without=state.run.skipped)
    if DEPLOY in steps:
        state.deployed_at = workflow.now()
    for number, wave in enumerate(waves, 1):
        doing = f"wave {number} of {len(waves)}: {', '.join(steps)} on {readings.listed(wave)}"
        await recorder.note_change(state, doing, applied=tuple(dict.fromkeys((*state.journal.applied, *steps))))
        state.checkpoint()
        for step in steps:
            state.journal.entries.setdefault(step, Entry(step)).group = steps
        if failure := _first_failure(state, await targets.side_by_side(state, "run", wave, steps)):
            return failure
        if DEPLOY in steps and number == 1 < len(waves) and (failure := await watch.run(state, wave)):
            return failure
    state.checkpoint()
    return None


async def smoke_test(state: State) -> Failure | None:
    """The whole test, on every target."""
    names = [name for name in state.environment.targets if name not in state.run.skipped]
    failure = _first_failure(state, await targets.side_by_side(state, "smoke test", names))
    state.checkpoint()
    return failure


async def undo(state: State, entry: Entry) -> str | None:
    """Last wave first, and no more at once than were deployed at once. One that fails does not hold up the others."""
    reached = targets.holding(state, *entry.group)
    results: dict[str, TargetResult] = {}
    for wave in reversed(state.environment.in_waves(without=state.run.skipped, also=reached)):
        if names := [name for name in wave if name in reached]:
            results |= await targets.side_by_side(state, "undo", names, entry.group)
    undone = (step for each in results.values() for step in each.known.journal.undone)
    state.journal.undone += [step for step in dict.fromkeys(undone) if step not in state.journal.undone]
    return targets.problems(results)


async def check_after_undo(state: State, reached: list[str]) -> Failure | None:
    return _first_failure(state, await targets.side_by_side(state, "check after the undo", reached))


def _first_failure(state: State, results: dict[str, TargetResult]) -> Failure | None:
    """A failure that must not be undone comes before any that may."""
    state.tolerated += tuple(f"on {name}, {each}" for name, result in results.items() for each in result.tolerated)
    state.tolerated = state.tolerated[-20:]
    stopped = {name: each for name, each in results.items() if not (state.pending and each.stop == TAKEN_OVER)}
    if why := targets.problems(stopped):
        raise unsafe(why)
    failed = [(name, each.failure) for name, each in results.items() if each.failure]
    if not failed:
        return None
    name, failure = min(failed, key=lambda each: each[1].kind not in ("unknown", "half_applied"))
    state.old_checks = results[name].known.old_checks
    return failure.but(targets=(name, *(other for other, _ in failed if other != name)))
