"""Which buttons a run's Slack message has, and when one is out of date."""

from typing import Literal, NamedTuple, Self

from twiceshy_core.messages.summary import decision_line, summarise
from twiceshy_core.model import Model
from twiceshy_core.runs.records import OPEN, Decision, Report

Action = Literal["approve", "resume", "takeover", "abort", "rollback"]
LABELS: dict[Action, str] = {
    "approve": "Approve",
    "resume": "Resume",
    "takeover": "Take over",
    "abort": "Abort",
    "rollback": "Roll back",
}


class Button(NamedTuple):
    action: Action
    warning: str | None
    """What the presser is asked to confirm."""


class Seen(Model):
    """How a run stood in the message that held a button. It travels as the button's value."""

    run: str
    question: str | None
    decisions: int

    @classmethod
    def of(cls, report: Report) -> Self:
        question = report.run.question
        return cls(run=report.run.id, question=question.id if question else None, decisions=len(_obeyed(report)))

    def overtaken(self, report: Report) -> str | None:
        """What has happened since, which the presser cannot have taken into account."""
        if report.run.status not in OPEN:
            return f"the run has ended ({report.run.status})"
        if since := _obeyed(report)[self.decisions :]:
            return f"the run has had a decision since that button was shown ({decision_line(since[-1])})"
        return "the run has moved on since that button was shown" if self != self.of(report) else None


def offered(report: Report) -> list[Button]:
    question = report.run.question
    obeyed = _obeyed(report)
    acting_on = obeyed[-1].verb if obeyed and not question else None
    if report.run.status not in OPEN and report.run.has_deployed:
        ticket = report.run.ticket
        warning = f"This will deploy the last good revision before {ticket.revision} to {ticket.environment}."
        return [Button("rollback", f"{warning} The schema stays as it is.")]
    if report.run.status not in OPEN or acting_on == "abort":
        return []
    if question:
        effects = dict(summarise(report).options)
        taken = question.reason == "requested" or any(d.verb == "takeover" and d.at >= question.at for d in obeyed)
    else:
        effects = {"abort": "let a running command finish, undo the open trial and free the environment"}
        taken = acting_on == "takeover"
    unsafe = question and question.reason == "unsafe_state"
    buttons = [
        Button("approve", f"This will run the plan, once: {report.run.proposed}" if report.run.proposed else None),
        Button("resume", "The state is unsafe, and this will run the steps. Have you checked it?" if unsafe else None),
        Button("takeover", None),
        Button("abort", f"This will {effects['abort'].partition(';')[0]}."),  # the rest is about `keep` and `reverse`
    ]
    return [button for button in buttons if button.action in effects or (button.action == "takeover" and not taken)]


def _obeyed(report: Report) -> list[Decision]:
    return [decision for decision in report.decisions if not decision.refusal]
