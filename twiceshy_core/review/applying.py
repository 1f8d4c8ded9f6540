"""When a proposal may be applied or reverted, and what that writes."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import product

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.retest_results import counts, shows_need
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import InputError
from twiceshy_core.review import differences
from twiceshy_core.review.candidates import TROUBLE
from twiceshy_core.review.guides import MAX_INSTRUCTIONS, Guide, instructions, why_unusable
from twiceshy_core.review.history import key_of
from twiceshy_core.review.proposals import Proposal, StatusChange
from twiceshy_core.runs import plans
from twiceshy_core.runs.records import Run

_AGAIN = "The next review proposes it afresh, if it still holds"


@dataclass(frozen=True)
class Standing:
    """A proposal, and all that it rests on as it is now."""

    proposal: Proposal
    playbooks: Mapping[str, Playbook]
    guides: Mapping[str, Sequence[Guide]]
    absorbed: Sequence[Lesson]
    retiring: Lesson | None = None
    """The stored lesson that it retires."""
    retested: Sequence[Run] = ()
    """For a pending retirement: the runs of its playbooks that made a retest."""
    rules: Mapping[str, Set[str]] = field(default_factory=dict)
    """For a pending retirement: the proven and applied rules of each of its playbooks."""

    @property
    def versions(self) -> Sequence[Guide]:
        return self.guides.get(self.proposal.guide.name, ()) if self.proposal.guide else ()


@dataclass(frozen=True)
class ProposalChange:
    proposal: Proposal
    guide: Guide | None = None
    lessons: Sequence[Lesson] = ()


def base(playbook: Playbook, guide: Guide | None) -> str:
    """A digest of the part of a playbook that a guide relies on. Granting a tool means editing it, so that has none."""
    if not guide:
        return ""
    named = differences.steps_in(guide.rules).union(*map(differences.subjects, guide.rules))
    named |= {fact for rule in guide.rules for fact in rule.when} | {each.step for each in guide.dead_ends}
    parts = [
        (name, part.model_dump(exclude_defaults=True, exclude={"about", "is_broken"}))
        for name, part in (*playbook.commands.items(), *playbook.params.items())
        if name in named
    ]
    return key_of(
        playbook.version,
        playbook.runbook,
        sorted(parts, key=lambda part: part[0]),
        sorted(named & {*playbook.facts, *playbook.step_names}),
    )


def obstacle(now: Standing) -> str | None:
    """Why a pending proposal cannot be applied, or an applied one reverted."""
    proposal = now.proposal
    guide = now.proposal.guide
    if proposal.status == "applied":
        if guide and now.versions[-1].lines != guide.lines:
            return f"{guide.name} has changed since; revert proposal {now.versions[-1].proposal} first"
        return None
    if proposal.status != "pending":
        return None
    if why := _why_kept(now):
        return why
    for name, digest in proposal.base.items():
        if name not in now.playbooks or base(now.playbooks[name], guide) != digest:
            return f"the playbook {name} has changed since this was proposed. {_AGAIN}"
    for name, rule in product(guide.playbooks, guide.rules) if guide else ():
        if name in now.playbooks and (why := plans.ruled_out(rule, now.playbooks[name])):
            return f"in {name}, `{rule}` is ruled out: {why}"
    for name in proposal.base:
        if guide and (why := why_unusable(guide, name, now.playbooks[name])):
            return why.removesuffix(".")
    if guide and len(now.versions) != guide.version - 1:
        return f"{guide.name} has changed since this was proposed. {_AGAIN}"
    if fallen := [each for each in now.absorbed if each.status != "proven" and not each.replaced_by]:
        return f"lesson {fallen[0].id}, on which it rests, is now {fallen[0].status}: {fallen[0].why}"
    if guide and (moved := [each for each in _absorbable(now) if not is_absorbed(each, guide.rules)]):
        return f"lesson {moved[0].id}, on which it rests, has been narrowed. {_AGAIN}"
    for name in guide.playbooks if guide and not guide.rules else ():
        assert guide
        others = [
            each[-1] for each in now.guides.values() if name in each[-1].playbooks and each[-1].name != guide.name
        ]
        if len(instructions(now.playbooks[name], [*others, guide])) > MAX_INSTRUCTIONS:
            return f"the instructions of {name} would pass {MAX_INSTRUCTIONS:,} characters; shorten or revert some"
    return None


def changed(now: Standing, event: StatusChange) -> ProposalChange:
    """Apply, revert or dismiss, as the event says."""
    proposal = now.proposal
    needed = "applied" if event.status == "reverted" else "pending"
    if proposal.status != needed:
        who = "".join(f" (by {last.by}, at {last.at:%Y-%m-%d %H:%M} UTC)" for last in proposal.events[-1:])
        raise InputError(
            f"proposal {proposal.id} is {proposal.status}{who}, and only one that is {needed} can be {event.status}"
        )
    if event.status != "dismissed" and (why := obstacle(now)):
        raise InputError(f"proposal {proposal.id} cannot be {event.status}: {why}")
    if event.status != "dismissed" and now.retiring:
        return ProposalChange(proposal.after(event), lessons=_retired_or_restored(now.retiring, proposal, event))
    if event.status == "dismissed" or not (guide := proposal.guide):
        return ProposalChange(proposal.after(event))
    why = f"{event.status} proposal {proposal.id}" + (f": {event.note}" if event.note else "")
    if event.status == "applied":
        said = f"{guide.name} took its place, by proposal {proposal.id}"
        lessons = [each.but(status="retired", why=said, replaced_by=guide.name) for each in _absorbable(now)]
    else:
        said = f"it binds again, since {event.by} reverted proposal {proposal.id}"
        lessons = [
            each.but(status="proven", why=said, replaced_by=None)
            for each in now.absorbed
            if each.replaced_by == guide.name
        ]
        guide = now.versions[guide.version - 2] if guide.version > 1 else guide.but(active=False)
    guide = guide.but(version=len(now.versions) + 1, by=event.by, at=event.at, why=why, proposal=proposal.id)
    return ProposalChange(proposal.after(event), guide, lessons)


def _why_kept(now: Standing) -> str | None:
    """What has happened since a retirement was proposed, that stands in its way."""
    if not ((was := now.proposal.retires) and was.rule):
        return None
    for run in now.retested:
        if shows_need(run.retest, was.rule):
            return f"{run.ticket.id} has since failed on a copy without `{was.rule}`, so that is needed"
    if (lesson := now.retiring) and lesson.status != "proven":
        return f"lesson {lesson.id} is now {lesson.status}: {lesson.why}"
    if lesson and (lesson.rule, lesson.created_at) != (was.rule, was.created_at):
        return f"lesson {lesson.id} has been narrowed or restored. {_AGAIN}"
    for name, rules in now.rules.items():
        own = (
            run for run in now.retested if run.ticket.playbook == name and run.retest and run.retest.rule == was.rule
        )
        if len({run.ticket.id for run in own if counts(run, was.created_at, rules)}) < TROUBLE:
            return f"too few of its retests still count, since another rule has gone or a run is an incident. {_AGAIN}"
    return None


def _retired_or_restored(lesson: Lesson, proposal: Proposal, event: StatusChange) -> list[Lesson]:
    """A revert leaves alone a lesson that something else has changed since."""
    retired = f"proposal {proposal.id} retired it, since plans passed on a copy without it"
    if event.status == "applied":
        return [lesson.but(status="retired", why=retired)]
    restored = f"it binds again, since {event.by} reverted proposal {proposal.id}"
    return [lesson.but(status="proven", why=restored)] if lesson.why == retired else []


def _absorbable(now: Standing) -> list[Lesson]:
    return [lesson for lesson in now.absorbed if lesson.status == "proven"]


def is_absorbed(lesson: Lesson, rules: Sequence[Rule]) -> bool:
    """The conditions must be equal: a narrower lesson has met a ticket that needed the opposite."""
    return any(
        lesson.rule and rule.when == lesson.rule.when and differences.covers(rule, lesson.rule) for rule in rules
    )
