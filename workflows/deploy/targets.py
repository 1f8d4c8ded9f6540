"""Has some targets do a task side by side, each in a child workflow, and keeps what each then knows of itself."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from temporalio import workflow
from temporalio.exceptions import ChildWorkflowError
from temporalio.workflow import ParentClosePolicy

from activities.commands.context import Context
from activities.leases import MEMO
from activities.playbooks import Snapshot
from twiceshy_core.model import Model
from twiceshy_core.runs import readings
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Run, Stop
from workflows.deploy.state import State, TargetState
from workflows.stopping import unsafe
from workflows.waiting import until

Task = Literal["check", "run", "undo", "release", "check after the undo", "smoke test"]
_AT_ONCE = 50  # half of a worker's slots


class TargetRequest(Model):
    task: Task
    target: str
    run: Run
    snapshot: Snapshot
    """Its one environment is the target."""
    known: TargetState
    trial: str
    plan: Plan
    steps: tuple[str, ...] = ()
    found: Context = Context()


class TargetResult(Model):
    known: TargetState
    failure: Failure | None = None
    stop: Stop | None = None
    tolerated: tuple[str, ...] = ()


async def side_by_side(
    state: State, task: Task, names: Sequence[str], steps: tuple[str, ...] = (), found: Context | None = None
) -> dict[str, TargetResult]:
    """In the order of `names`. Once one has failed to `run`, those that have yet to start are left alone."""
    results: dict[str, TargetResult] = {}
    slots = asyncio.Semaphore(_AT_ONCE)

    async def one(name: str) -> None:
        async with slots:
            if task != "run" or not (_is_aborted(state) or any(each.failure or each.stop for each in results.values())):
                results[name] = await _ask(state, _request(state, task, name, steps, found or Context()))
                state.targets[name] = results[name].known

    await asyncio.gather(*map(one, names))
    _sum_up(state)
    return {name: results[name] for name in names if name in results}


def _request(state: State, task: Task, name: str, steps: tuple[str, ...], found: Context) -> TargetRequest:
    run = state.run
    environment = state.playbook.environments[run.ticket.environment].of_target(name)
    playbook = state.playbook.but(environments={run.ticket.environment: environment})
    last = state.trials[-1] if state.trials else None
    return TargetRequest(
        task=task,
        target=name,
        run=Run(id=run.id, ticket=run.ticket.but(description="", flags={}), lock=run.lock).but(
            questions=run.questions if task == "check" else (), rollback=run.rollback, migrations=run.migrations
        ),
        snapshot=state.snapshot.but(playbook=playbook),
        known=state.targets.get(name) or TargetState(),
        trial=last.name if last else "",
        plan=Plan(steps=last.plan.steps_to_run(sets_flags=bool(run.ticket.flags)) if last else (), params=state.params),
        steps=steps,
        found=Context(current=readings.of_target(found.current, name), stderr=readings.of_target(found.stderr, name)),
    )


async def _ask(state: State, request: TargetRequest) -> TargetResult:
    """A takeover lets the wave finish. An abort stops each target between its steps."""
    child = await workflow.start_child_workflow(
        "TargetWorkflow",
        request,
        id=f"target-{request.target}:{state.run.id}",
        result_type=TargetResult,
        memo=MEMO,
        parent_close_policy=ParentClosePolicy.REQUEST_CANCEL,
        static_summary=f"{request.target}: {request.task} {', '.join(request.steps)}".strip(),
    )
    await until(lambda: child.done() or (request.task in ("run", "smoke test") and _is_aborted(state)))
    if not child.done():
        child.cancel()
        await until(child.done)
    with suppress(ChildWorkflowError, asyncio.CancelledError):
        result: TargetResult = child.result()
        return result
    why = "Its workflow was ended, so what it changed there is not on record, and no undo will take that back."
    return TargetResult(known=request.known, stop=unsafe(why).stop)


def _is_aborted(state: State) -> bool:
    return state.pending is not None and state.pending.verb == "abort"


def _sum_up(state: State) -> None:
    """The run's own journal has one entry for each such step, which stands for all the targets'."""
    journals = [each.journal for each in state.targets.values()]
    for entry in (each for each in state.journal.entries.values() if each.group):
        theirs = [journal.entries[entry.step] for journal in journals if entry.step in journal.entries]
        entry.released = all(each.released for each in theirs)
        entry.targets_can_undo = any(each.undo for each in theirs)
    for step in (step for journal in journals for step in journal.lasting):
        if step not in state.journal.lasting:
            state.journal.lasting.append(step)


def holding(state: State, *steps: str) -> list[str]:
    """The targets that have one of these steps in their journal or, if none is given, any."""
    entries = {name: each.journal.entries for name, each in state.targets.items()}
    return [name for name in entries if entries[name] and (not steps or entries[name].keys() & set(steps))]


def problems(results: dict[str, TargetResult]) -> str | None:
    """Why the targets that stopped did so. Those with the same reason share a sentence."""
    alike: dict[str, list[str]] = {}
    for name, result in results.items():
        if result.stop:
            alike.setdefault(result.stop.why, []).append(name)
    said = [f"On {readings.listed(names)}: {why}" for why, names in list(alike.items())[:5]]
    return " ".join([*said, *[f"{len(alike) - 5} more have other problems."] * (len(alike) > 5)]) or None


async def release(state: State) -> None:
    """Undo the targets' temporary steps."""
    held = [
        name
        for name, each in state.targets.items()
        if any(entry.temporary and not entry.released for entry in each.journal.entries.values())
    ]
    if held and (why := problems(await side_by_side(state, "release", held))):
        raise unsafe(why)
