"""Asking a person, and waiting for as long as it takes."""

from temporalio import workflow

from activities.records import Records
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Question, Risk, Stop
from twiceshy_core.runs.risk import why_approval
from workflows import policies, store
from workflows.deploy.continuing import Rest
from workflows.deploy.decisions import TAKEN_OVER, Inbox, Stopped
from workflows.deploy.recorder import Logbook


class OnCall:
    def __init__(self, inbox: Inbox, logbook: Logbook, rest: Rest) -> None:
        self._inbox = inbox
        self._logbook = logbook
        self._rest = rest

    async def ask(self, stop: Stop, proposed: Plan | None = None) -> Decision:
        self._inbox.closing = None
        early = self._inbox.take()
        # An abort that was sent before the state became unsafe must not undo anything on top of it.
        if early and early.verb != "takeover" and (early.keep or stop.reason != "unsafe_state"):
            return early
        asked = self._logbook.run.questions
        question = Question(id=f"q{len(asked) + 1}", reason=stop.reason, why=stop.why, at=workflow.now())
        self._inbox.question = question
        self._logbook.update(status="needs_human", questions=(*asked, question), proposed=proposed)
        await self._logbook.note(f"NEEDS A PERSON ({stop.reason}): see the User Metadata tab")
        return await self.answer()

    async def answer(self) -> Decision:
        await self._rest.until(lambda: self._inbox.pending)
        decision = self._inbox.take()
        assert decision
        note = self._logbook.mention if decision.verb == "abort" else self._logbook.note
        await note(f"acting on {decision.verb}", status="running", proposed=None)
        return decision

    async def get_approval(self, plan: Plan, playbook: Playbook, risk: Risk) -> bool:
        """Return once the plan may run, saying if it waited. Any other answer is left in the inbox for the run."""
        self._inbox.checkpoint()
        run = self._logbook.run
        self._logbook.update(risk=risk)
        if why := why_approval(plan, playbook, run.ticket, run.promotion, risk):
            if policies.is_current_here("incidents"):
                self._logbook.update(risk=risk.but(incidents=await store.call(Records.read_incidents, run.ticket)))
            decision = await self.ask(Stop(reason="approval", why=why), plan)
            if decision.verb != "approve":
                self._inbox.pending = self._inbox.pending or decision
                raise Stopped(TAKEN_OVER)
        return bool(why)
