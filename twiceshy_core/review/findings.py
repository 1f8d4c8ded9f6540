"""What a review found, and the record of the review itself."""

from datetime import datetime
from typing import Literal

from twiceshy_core.model import Model

Pattern = Literal[
    "recurring_error",
    "repeated_sequence",
    "repeated_request",
    "wasted_step",
    "repeated_fetch",
    "human_fix",
    "settled_lesson",
    "foreseeable_failure",
    "incident",
    "needless_rule",
]
Verdict = Literal["confirmed", "one_off", "handled", "inherent", "unsupported"]


class Evidence(Model):
    run_id: str
    ticket: str
    trial: int | None = None
    at: datetime
    says: str
    """One line on what happened there. It may quote logs and people."""


class Finding(Model):
    key: str
    """The same pattern has the same key in every review."""
    pattern: Pattern
    playbooks: tuple[str, ...]
    summary: str
    support: int
    """Distinct tickets."""
    confidence: float
    """From 0 to 1: the share of the tickets that could have shown the pattern that did."""
    verdict: Verdict = "confirmed"
    reason: str = ""
    """Why it was rejected or, if it was confirmed, what became of it."""
    trend: Literal["new", "persistent", "resolved"] = "new"
    last_seen: datetime
    proposal: str | None = None
    refused_at: int = 0
    """Its support when Claude rejected it. Claude is asked again once that has doubled."""


class FollowUp(Model):
    """Whether an applied proposal did what it was meant to."""

    proposal: str
    title: str
    verdict: Literal["worked", "did_not_work", "too_early"]
    says: str


class Review(Model):
    id: str
    status: Literal["running", "done", "skipped", "failed"] = "running"
    by: str = ""
    """Who asked for it. Empty if the schedule did."""
    workflow_id: str = ""
    execution: str | None = None
    started_at: datetime
    ended_at: datetime | None = None
    says: str = ""
    """The outcome in a sentence, or why it was skipped or failed."""
    focus: str = ""
    brain: Literal["rules", "claude"] = "rules"
    fallback: str | None = None
    """Why Claude did not read all that it was meant to."""
    tokens: int = 0
    ended_runs: int = 0
    """How many runs had ever ended when it began, from which the next review counts."""
    new_runs: int = 0
    runs: int = 0
    trials: int = 0
    """With `runs`: what it read, the new runs and those before them."""
    findings: tuple[Finding, ...] = ()
    follow_ups: tuple[FollowUp, ...] = ()
    proposals: tuple[str, ...] = ()
    """Ids of those that it made."""
    applied: tuple[str, ...] = ()
    """Ids of those that it applied by itself."""
    merged: tuple[str, ...] = ()
    """A sentence for each group of lessons that it merged."""
    undelivered: tuple[str, ...] = ()
    """Why a report did not go out."""
