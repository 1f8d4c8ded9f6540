"""People's decisions. A handler accepts or refuses each at once, and the run acts on it when it safely can."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.exceptions import ActivityError, ChildWorkflowError

from activities.records import Decided, Records
from twiceshy_core.runs import decisions, overrides
from twiceshy_core.runs.records import OPEN, Decision, Run, Verb
from workflows import compat, store
from workflows.compat import Addition
from workflows.deploy import recorder
from workflows.deploy.state import State
from workflows.waiting import until

T = TypeVar("T")


async def receive(state: State, verb: Verb, payload: tuple[object, ...]) -> Decision:
    """Accept or refuse it, and put it on record."""
    decision = decisions.read(verb, payload, state.question, str(state.signals + 1), workflow.now())
    if decision.receipt.startswith(decisions.OWN_RECEIPT):
        if decision.receipt in state.transient.receipts or _on_record(state, decision.receipt):
            return await _first_arrival(state, decision)
        state.transient.receipts.add(decision.receipt)
    state.signals += 1
    if decision.receipt.startswith(overrides.RECEIPT) and not decision.refusal:
        decision = await _check_override(state, decision)
    decision = decision.but(refusal=decision.refusal or _refusal(state, decision))
    is_theirs_already = verb == "takeover" and state.question and state.question.reason != "approval"
    if not decision.refusal and not is_theirs_already:
        state.pending = decision
        state.question = None
    return await _record(state, decision)


async def receive_and_answer(state: State, verb: Verb, fields: dict[str, Any]) -> Decision:
    """An accepted decision is answered once the store shows that the run has left the wait that it was in."""
    before = state.run
    decision = await receive(state, verb, (fields,))
    is_late_repeat = before.question and before.question.at > decision.at
    if not decision.refusal and not is_late_repeat:
        state.transient.answering += 1
        await until(lambda: _has_moved_on(before, state.transient.written or before, verb))
        state.transient.answering -= 1
    return decision


async def interruptible(state: State, work: Awaitable[T]) -> T:
    """Wait for an activity or a child that changes nothing, unless a person steps in first."""
    task = asyncio.ensure_future(work)
    await until(lambda: task.done() or state.pending)
    if not task.done():
        task.cancel()
        await until(task.done)
        with suppress(ActivityError, ChildWorkflowError, asyncio.CancelledError):
            task.result()
    state.checkpoint()
    return task.result()


async def _check_override(state: State, decision: Decision) -> Decision:
    question = state.question
    claimed = Decided(run=state.run, playbook_version=state.playbook.version, decision=decision)
    try:
        decision = await store.call(Records.check_override, claimed)
    except ActivityError:  # raised from a handler, it would end the workflow
        return decision.but(refusal="the override could not be checked")
    return decision if state.question == question else decision.but(refusal="someone else has answered meanwhile")


def _refusal(state: State, decision: Decision) -> str | None:
    aborting = "the run is being aborted" if state.pending and state.pending.verb == "abort" else None
    alone = decisions.self_approval(decision, state.run)
    if alone and decision.verb == "resolve" and not compat.has(Addition.GUARDS_RESOLVE):
        alone = None
    if alone and (roles := state.playbook.environments[state.run.ticket.environment].override):
        alone += f". In an emergency, an {' or '.join(roles)} can send it with --override and a --note"
    return state.closing or aborting or alone or decisions.nothing_to_reverse(decision, state.run)


async def _record(state: State, decision: Decision) -> Decision:
    version = state.playbook.version
    decided = Decided(run=state.run, playbook_version=version, decision=decision)
    try:
        saved = await store.call(Records.record_decision, decided)
    except ActivityError as error:  # raised from a handler, it would end the workflow in mid-step
        workflow.logger.error("The store refused the record of a decision: %s", error.cause)
        state.transient.receipts.discard(decision.receipt)
        return decision
    state.decisions.append(saved)
    if note := decisions.advice(saved, state.run, version):
        state.notes.append(note)
    recorder.show(state)
    state.transient.news += not saved.refusal
    return saved


async def _first_arrival(state: State, repeat: Decision) -> Decision:
    """An Update that no worker took in time is sent again as a signal, and then both may arrive."""
    await until(lambda: _on_record(state, repeat.receipt) or repeat.receipt not in state.transient.receipts)
    return _on_record(state, repeat.receipt) or repeat


def _on_record(state: State, receipt: str) -> Decision | None:
    return next((each for each in state.decisions if each.receipt == receipt), None)


def _has_moved_on(before: Run, now: Run, verb: Verb) -> bool:
    if now.status not in OPEN:
        return True
    if before.status == "queued":
        return now.status != "queued"
    return verb == "takeover" or not before.question or now.question != before.question
