"""A change that a review suggests, with its proof."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from twiceshy_core.model import Model
from twiceshy_core.review.findings import Evidence, FollowUp, Pattern
from twiceshy_core.review.guides import Guide

Kind = Literal["new_skill", "skill_fix", "instruction_update", "tool_access"]
ProposalStatus = Literal["pending", "applied", "dismissed", "superseded", "reverted"]


class Backtest(Model):
    """The change, replayed over past trials. Counts are of tickets."""

    verdict: Literal["clean", "mixed", "not_enough_evidence"]
    says: str
    intercepted: int = 0
    """They failed with a plan that the change would have replaced by one that is known to pass."""
    altered: int = 0
    """They passed with a plan that the change would have altered."""
    unknown: int = 0
    """They failed, and nothing shows whether the change would have helped."""
    unchanged: int = 0
    """They passed with a plan that already follows it."""
    examples: dict[Literal["intercepted", "altered", "unknown"], tuple[Evidence, ...]] = Field(default={})


class Event(Model):
    status: ProposalStatus
    by: str
    at: datetime
    note: str = ""


class Proposal(Model):
    id: str
    review: str
    key: str
    """That of its finding."""
    kind: Kind
    pattern: Pattern
    playbooks: tuple[str, ...]
    title: str
    rationale: str
    support: int
    confidence: float
    evidence: tuple[Evidence, ...]
    """A sample, newest first."""
    diff: str
    """The exact change, as a unified diff. For `tool_access` it is what a person adds to the config."""
    backtest: Backtest
    created_at: datetime
    status: ProposalStatus = "pending"
    events: tuple[Event, ...] = ()
    """Each change of status: who, when and why."""
    follow_up: FollowUp | None = None
    """Once it is applied: the latest review's word on whether it worked."""
    guide: Guide | None = None
    """The version that applying it writes. None for `tool_access`, where applying only records the decision."""
    absorbs: tuple[str, ...] = ()
    """Ids of the lessons whose place it takes."""
    errors: tuple[str, ...] = ()
    """Keys of the errors that it should end."""
    base: dict[str, str] = Field(default={})
    """For each playbook, a digest of what the proposal relied on."""
