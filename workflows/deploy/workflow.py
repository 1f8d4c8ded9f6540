"""One ticket, from the queue to its end. Start reading here, and go on with `trials.py`."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ActivityError, ChildWorkflowError

from activities.leases import Queue
from twiceshy_core.runs.records import Decision, Report, Run, Stop, Verb
from workflows import lease
from workflows.deploy import decisions, endings, lessons, notifications, questions, queue, recorder, rounds
from workflows.deploy.endings import Ending
from workflows.deploy.queue import Superseded
from workflows.deploy.request import Request
from workflows.deploy.trials import run_trial
from workflows.stopping import TAKEN_OVER, Stopped, stop_for
from workflows.waiting import uncancellable

_Run = Callable[[Any, Request], Awaitable[Ending]]


def _cancellation_means_abort(run: _Run) -> _Run:
    """Temporal would stop the run wherever it is, which may be half way through a deployment."""

    @wraps(run)
    async def guarded(self: "DeployWorkflow", request: Request) -> Ending:
        return await uncancellable(run(self, request), on_cancel=lambda: self.abort("The workflow was cancelled."))

    return guarded


@workflow.defn
class DeployWorkflow:
    @workflow.init
    def __init__(self, request: Request) -> None:
        self._state = request.first_state(workflow.info())

    @workflow.run
    @_cancellation_means_abort
    async def run(self, request: Request) -> Ending:
        state = self._state
        notifications.start(state)  # from here on, Slack and the tracker are told what happens
        decision = await questions.carry_on(state) if request.is_continued else None
        ending = None
        while not ending:
            try:
                match decision:
                    case Decision(verb="takeover"):
                        raise Stopped(TAKEN_OVER)
                    case Decision(verb="abort"):
                        ending = await endings.abort(state, decision)
                    case Decision(verb="resolve"):
                        await queue.wait_for_lease(state, decision)
                        ending = await endings.resolve(state)
                    case _:  # a new ticket, or one that a person has resumed or approved
                        await queue.wait_for_lease(state, decision)
                        await rounds.begin(state, decision)
                        passed = False
                        while not passed:
                            passed = await run_trial(state)
                        ending = await endings.deployed(state)
            except Superseded as why:
                ending = await endings.superseded(state, why)
            except (Stopped, ActivityError, ChildWorkflowError) as error:
                decision = await questions.hand_over(state, stop_for(error))
        state.closing = "the run has ended"
        await recorder.note(state, ending.how, status=ending.status)
        await lease.release(state.run)
        with suppress(Stopped):  # out of tokens, so the notes stay advice
            await lessons.learn_from_notes(state)
        await notifications.finish(state)
        return ending

    @workflow.update(
        description="A decision, with its answer. The command line, the API, the pages and Slack send this"
    )
    async def decide(self, verb: Verb, fields: dict[str, Any]) -> Decision:
        """It has no validator, because a refusal must stay on record."""
        return await decisions.receive_and_answer(self._state, verb, fields)

    # The payloads are untyped and optional, because Temporal silently drops a signal that does not fit its handler.

    @workflow.signal(description="Stop between steps and wait for me. Nothing is undone")
    async def takeover(self, *payload: Any) -> None:
        await decisions.receive(self._state, "takeover", payload)

    @workflow.signal(description="Look again and try again, with fresh trials")
    async def resume(self, *payload: Any) -> None:
        await decisions.receive(self._state, "resume", payload)

    @workflow.signal(description="Run the plan that waits for approval, once")
    async def approve(self, *payload: Any) -> None:
        await decisions.receive(self._state, "approve", payload)

    @workflow.signal(description="I deployed it by hand: smoke-test it and close")
    async def resolve(self, *payload: Any) -> None:
        await decisions.receive(self._state, "resolve", payload)

    @workflow.signal(description='Undo the open trial and free the environment. {"keep": true} undoes nothing')
    async def abort(self, *payload: Any) -> None:
        await decisions.receive(self._state, "abort", payload)

    @workflow.query(description="Internal: the run's record, for a store that was restored")
    def report(self) -> Report:
        return self._state.report

    @workflow.signal(dynamic=True)
    async def _internal(self, name: str, payloads: Sequence[RawValue]) -> None:
        """Signals from twiceshy itself. Having no handlers of their own keeps them out of the UI's list."""
        state = self._state
        decode = workflow.payload_converter().from_payload
        with suppress(ValueError, IndexError):
            match name:
                case "escalate":
                    state.escalation = decode(payloads[0].payload, Stop)
                case "lease_granted":
                    await queue.receive_lease(state, decode(payloads[0].payload, Queue))
                case "wanted":
                    await queue.give_way_to_urgent(state, decode(payloads[0].payload, Run))
                case "superseded":
                    queue.give_way(state, decode(payloads[0].payload, str))
                case "superseded_unless_newer":
                    await queue.give_way_unless_newer(state, decode(payloads[0].payload, str))
                case "unlocked":
                    state.unlocked = True
