"""People's signals. Handlers put them here, and the run acts on them when it safely can."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from temporalio import workflow
from temporalio.exceptions import ActivityError, ChildWorkflowError

from twiceshy_core.runs import decisions
from twiceshy_core.runs.records import Decision, Question, Run, Stop, Verb
from workflows.waiting import until

T = TypeVar("T")


class Stopped(Exception):
    """Unwinds the run to the place where it asks a person."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Superseded(Exception):
    """Ends a run that has changed nothing. Its message says what took its place."""


TAKEN_OVER = Stop(reason="requested", why="A person took over.")


class Inbox:
    def __init__(self) -> None:
        self.question: Question | None = None
        self.pending: Decision | None = None
        self.in_hand: Decision | None = None
        """Taken, but not to be acted on until the run has its turn."""
        self.closing: str | None = None
        """Why nothing more can be decided."""
        self.count = 0

    def receive(self, verb: Verb, payload: tuple[object, ...], run: Run) -> Decision:
        self.count += 1
        decision = decisions.read(verb, payload, self.question, str(self.count), workflow.now())
        aborting = "the run is being aborted" if self.pending and self.pending.verb == "abort" else None
        barred = decisions.self_approval(decision, run) or decisions.nothing_to_reverse(decision, run)
        if refusal := decision.refusal or self.closing or aborting or barred:
            return decision.but(refusal=refusal)
        already_theirs = verb == "takeover" and self.question and self.question.reason != "approval"
        if not already_theirs:
            self.pending = decision
            self.question = None
        return decision

    def withdraw(self) -> None:
        """Close the open question as an `abort` from nobody would."""
        self.pending = Decision(id="", verb="abort", at=workflow.now())
        self.question = None

    def take(self) -> Decision | None:
        decision = self.pending
        self.pending = None
        return decision

    def checkpoint(self) -> None:
        if self.pending:
            raise Stopped(TAKEN_OVER)

    async def interruptible(self, work: Awaitable[T]) -> T:
        """Wait for an activity or a child that changes nothing, unless a person steps in first."""
        task = asyncio.ensure_future(work)
        await until(lambda: task.done() or self.pending)
        if not task.done():
            task.cancel()
            await until(task.done)
            with suppress(ActivityError, ChildWorkflowError, asyncio.CancelledError):
                task.result()
        self.checkpoint()
        return task.result()
