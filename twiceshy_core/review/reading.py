"""What Claude is shown of a candidate, and what it answers."""

from typing import Annotated, Any

from twiceshy_core.brains.answers import ClaudeAnswer
from twiceshy_core.config.fields import ANY_CASE
from twiceshy_core.messages.retests import retest_line
from twiceshy_core.review.findings import Verdict
from twiceshy_core.review.proposals import Proposal, ReviewDraft
from twiceshy_core.runs.records import Report

_EXCERPT = 700
_LAST_TRIALS = 4


class ReviewAnswer(ClaudeAnswer):
    reason: str
    """One or two sentences on what the runs show, for the person who decides."""
    verdict: Annotated[Verdict, ANY_CASE]


def transcript(report: Report) -> dict[str, Any]:
    ticket = report.run.ticket
    trials = []
    for trial in report.trials[-_LAST_TRIALS:]:
        shown: dict[str, Any] = {
            "number": trial.number,
            "plan": str(trial.plan),
            "facts": trial.facts,
            "passed": trial.passed,
        }
        if failure := trial.failure:
            shown |= {"failed_step": failure.step, "error": failure.error[-_EXCERPT:], "logs": failure.logs[-_EXCERPT:]}
        trials.append(shown | {"lesson": trial.lesson})
    decisions = [f"{each.verb}: {each.note[:_EXCERPT]}" for each in report.decisions if not each.refusal][
        -_LAST_TRIALS:
    ]
    said = {"ticket": ticket.id, "description": ticket.description[:_EXCERPT], "status": report.run.status}
    said |= {"retest": retest_line(report.run)} if report.run.retest else {}
    return said | {"trials": trials, "people": decisions}


def heeded(draft: ReviewDraft, proposal: Proposal, reading: ReviewAnswer, runs: int) -> ReviewDraft:
    """Claude can strike a proposal out, or add its word to it. It cannot alter the change."""
    reason = " ".join(reading.reason.split())[:400]
    if reading.verdict == "confirmed":
        read = proposal.but(reading=f"Claude read {runs} of the runs: {reason}")
        return draft.but(new=tuple(read if each.id == proposal.id else each for each in draft.new))
    refusal = {"verdict": reading.verdict, "reason": f"Claude says: {reason}", "proposal": None}
    findings = (
        each.but(**refusal, refused_at=each.support) if each.proposal == proposal.id else each
        for each in draft.review.findings
    )
    return draft.but(
        review=draft.review.but(findings=tuple(findings)),
        new=tuple(each for each in draft.new if each.id != proposal.id),
    )
