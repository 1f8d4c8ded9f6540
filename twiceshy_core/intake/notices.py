"""What a tracker is told, and what a brain is told of the tracker. Each tracker lays a notice out its own way."""

import hmac
import re
from collections.abc import Sequence

from twiceshy_core.intake.delivery import Delivery
from twiceshy_core.intake.github import NO_WRITE_ACCESS, NOT_THEIRS
from twiceshy_core.messages.summary import decision_line, summarise, trial_line
from twiceshy_core.model import Model
from twiceshy_core.runs.records import Report, Status
from twiceshy_core.text.redaction import Redactor

_MARK = re.compile(r"twiceshy:[0-9a-f]{12}")
_HEADLINES = {"needs_human": "Waiting for a person.", "resolved": "Resolved by a person."}
_TEXT = 12_000
_COMMENT = 600


class Notice(Model):
    key: str
    """Notices with the same key are said once."""
    status: Status
    headline: str
    """Only twiceshy's own words."""
    text: str
    """May hold anything from a ticket or a log, so it must be shown as it is."""
    brief: str
    link: str | None = None

    def mark(self, token: str) -> str:
        """By which twiceshy knows its comment. It is keyed, so that nobody can silence a notice by forging it."""
        return "twiceshy:" + hmac.new(token.encode(), self.key.encode(), "sha256").hexdigest()[:12]


class Discussion(Model):
    title: str
    body: str
    comments: Sequence[str] = ()
    """Oldest first."""

    def as_description(self, redact: Redactor) -> str:
        """A prompt takes only the start, so the latest comments come before most of a long body."""
        body = redact(self.body)
        latest = [redact(each)[:_COMMENT] for each in self.comments[:-21:-1]]
        parts = [redact(self.title), body[:_COMMENT] + " [...]" * (len(body) > _COMMENT) if latest else body]
        if latest:
            parts += ["Comments, newest first:", *(f"- {each}" for each in latest)]
            parts += ["The issue in full:", body] if len(body) > _COMMENT else []
        return "\n".join(parts)[:_TEXT]


def is_ours(comment: str) -> bool:
    return bool(_MARK.search(comment))


def outcome(report: Report, link: str | None) -> Notice:
    run = report.run
    summary = summarise(report)
    lines = [summary.title, *(f"{label}: {text[:1000]}" for label, text in summary.facts)]
    for trial in report.attempts[-6:]:
        lines.append(f"{trial.name.capitalize()}: {trial_line(trial)}")
        lines += [f"  Lesson: {trial.lesson}"] if trial.lesson else []
    lines += [f"Decision: {decision_line(each)[:300]}" for each in report.decisions[-3:] if not each.refusal]
    lines += [f"To answer: {summary.command}"] if summary.command else []
    headline = _HEADLINES.get(run.status, f"{run.status.capitalize()}.")
    return Notice(
        key=f"{run.id} {run.milestone}",
        status=run.status,
        headline=headline,
        text="\n".join(lines)[:_TEXT],
        brief=f"{headline} {run.question.why}" if run.question else headline,
        link=link,
    )


def question(delivery: Delivery) -> Notice:
    is_mendable = delivery.question not in (NOT_THEIRS, NO_WRITE_ACCESS)
    return Notice(
        key=f"{delivery.origin.name} {delivery.question}",
        status="rejected",
        headline="Nothing was deployed." + " Edit the issue to try again." * is_mendable,
        text=delivery.question,
        brief=delivery.question,
    )
