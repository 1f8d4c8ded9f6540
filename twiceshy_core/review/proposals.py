"""A change that a review suggests, with its proof."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import Model
from twiceshy_core.review.differences import covers
from twiceshy_core.review.findings import Evidence, FollowUp, Pattern, Review
from twiceshy_core.review.guides import Guide

Kind = Literal["new_skill", "skill_fix", "instruction_update", "tool_access", "precheck", "smoke_check", "retirement"]
ProposalStatus = Literal["pending", "applied", "dismissed", "superseded", "reverted"]
_FADED = " It may no longer be needed. "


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


class StatusChange(Model):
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
    reading: str = ""
    """What Claude made of the runs behind it, if it read them."""
    status: ProposalStatus = "pending"
    events: tuple[StatusChange, ...] = ()
    """Each change of status: who, when and why."""
    refused: tuple[StatusChange, ...] = ()
    """Decisions that were not carried out, kept for their notes."""
    follow_up: FollowUp | None = None
    """Once it is applied: the latest review's word on whether it worked."""
    guide: Guide | None = None
    """The version that applying it writes. None for `tool_access`, where applying only records the decision."""
    absorbs: tuple[str, ...] = ()
    """Ids of the lessons whose place it takes."""
    retires: Lesson | None = None
    """What a `retirement` takes out of force. For an applied rule, `guide` is the version without it."""
    errors: tuple[str, ...] = ()
    """Keys of the errors that it should end."""
    base: dict[str, str] = Field(default={})
    """For each playbook, a digest of what the proposal relied on."""

    def after(self, event: StatusChange) -> "Proposal":
        return self.but(status=event.status, events=(*self.events, event))

    def after_refusing(self, event: StatusChange) -> "Proposal":
        said = {(each.status, each.by, each.note) for each in (*self.events, *self.refused)}
        is_new = event.note and (event.status, event.by, event.note) not in said
        return self.but(refused=(*self.refused, event)) if is_new else self

    def is_same(self, other: "Proposal") -> bool:
        """Whether both are one change to one base. Their evidence, and the examples that they quote, may differ."""

        def change(each: Proposal) -> object:
            guide = each.guide
            return (
                each.key,
                each.base,
                each.absorbs,
                each.retires and each.retires.created_at,
                guide and (guide.name, guide.version, guide.rules, guide.dead_ends, guide.stop_if),
            )

        return change(self) == change(other)

    def includes(self, other: "Proposal") -> bool:
        """Whether applying this would leave `other` nothing to do."""
        if self.retires or other.retires:
            return False
        if (
            not self.guide
            or not other.guide
            or not other.guide.rules
            or not set(other.playbooks) <= set(self.playbooks)
        ):
            return False
        return all(any(covers(mine, rule) for mine in self.guide.rules) for rule in other.guide.rules)


class ProposalNow(Proposal):
    """As people are shown it. An obstacle is not stored, because an edit to the config can bring it or take it away."""

    obstacle: str | None = None
    """Why it cannot be applied if it is pending, or reverted if it is applied."""
    still_imposed: tuple[str, ...] = ()
    """Once it is reverted: a sentence for each of its rules that something else imposes."""

    @property
    def state(self) -> str:
        return "blocked" if self.status == "pending" and self.obstacle else self.status

    @property
    def history(self) -> list[tuple[str, StatusChange]]:
        """What became of each decision, oldest first."""
        done: list[tuple[str, StatusChange]] = [(each.status, each) for each in self.events]
        return sorted([*done, *((f"not {each.status}", each) for each in self.refused)], key=lambda pair: pair[1].at)


class ReviewDraft(Model):
    """A review's results, before anyone sees them."""

    review: Review
    new: tuple[Proposal, ...] = ()
    refreshed: tuple[Proposal, ...] = ()
    """Pending ones, with their evidence brought up to date."""

    def published(self, stored: Sequence[Proposal]) -> list[Proposal]:
        """The proposals to write, given those in the store. Writing them twice changes nothing."""
        pending = {each.id: each for each in stored if each.status == "pending"}
        changed = {new.id: new.but(refused=pending[new.id].refused) for new in self.refreshed if new.id in pending}
        gone = {each.key: each.reason for each in self.review.findings if each.trend == "resolved"}
        for old in (each for each in pending.values() if each.key in gone):
            changed[old.id] = old.but(rationale=old.rationale.partition(_FADED)[0] + _FADED + gone[old.key])
        for new in self.new:
            if any(old.id == new.id or (old.id in pending and old.is_same(new)) for old in stored):
                continue
            event = StatusChange(status="superseded", by="a review", at=new.created_at, note=f"by proposal {new.id}")
            changed |= {id: old.after(event) for id, old in pending.items() if old.key == new.key or new.includes(old)}
            changed[new.id] = new
        said = {each.proposal: each for each in self.review.follow_ups}
        return [*changed.values(), *(each.but(follow_up=said[each.id]) for each in stored if each.id in said)]
