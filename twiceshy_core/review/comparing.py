"""Sets what a review finds beside what earlier ones found, and what people made of that."""

from collections.abc import Mapping, Sequence

from twiceshy_core.learning.rules import Rule
from twiceshy_core.review.candidates import HABIT, MOSTLY, TROUBLE, Candidate, counted
from twiceshy_core.review.differences import subjects
from twiceshy_core.review.findings import FollowUp
from twiceshy_core.review.history import Episode, count, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.proposals import Proposal

_LEAST_QUIET = 10
_GAPS = 5


def quiet_spell(candidate: Candidate, services: Mapping[str, PlaybookHistory]) -> int | None:
    """How many tickets have gone by without the pattern, if that is far more than its usual gap."""
    first = min(hit.attempt.at for hit in candidate.hits)
    last = candidate.last_seen
    episodes = [each for name in candidate.playbooks for each in services[name].episodes]
    quiet = count(each for each in episodes if each.attempts[0].at > last)
    usual = sum(first <= each.at <= last for each in episodes) / candidate.support
    return quiet if quiet >= max(_LEAST_QUIET, _GAPS * usual) else None


def refusal(candidate: Candidate, earlier: Proposal) -> str | None:
    """Why a change that people turned down may not return yet. Its evidence must have doubled."""
    if earlier.status not in ("dismissed", "reverted"):
        return None
    event = earlier.events[-1]
    needed = max(earlier.support, TROUBLE)
    if (new := tickets(hit for hit in candidate.hits if hit.attempt.at > event.at)) >= needed:
        return None
    return (
        f"{event.by} {earlier.status} proposal {earlier.id}. "
        f"It returns after {needed:,} new tickets; so far, {new or 'none'}."
    )


def retirement(rules: Sequence[Rule], playbooks: Sequence[str], proposals: Sequence[Proposal]) -> Proposal | None:
    """The newest of the proposals that retires a step or a parameter of these rules."""
    named = set[str]().union(*map(subjects, rules))
    found = (each for each in proposals if set(each.playbooks) & set(playbooks))
    return next(
        (each for each in found if each.retires and each.retires.rule and subjects(each.retires.rule) & named), None
    )


def follow_up(applied: Proposal, services: Sequence[PlaybookHistory], candidate: Candidate | None) -> FollowUp:
    """`candidate` is the proposal's pattern, if it is still found."""
    if applied.retires:
        return _after_retiring(applied, services)
    since = applied.events[-1].at
    rules = applied.guide.rules if applied.guide else ()
    later = [
        (service, service.alteration(rules), [e for e in service.episodes if e.attempts[0].at > since])
        for service in services
    ]
    tested = [e for service, alters, episodes in later for e in episodes if not rules or alters(e, service.runbook(e))]
    if rules or applied.kind == "precheck":
        again = count(e for e in tested if any(each.error and each.error.key in applied.errors for each in e.attempts))
    else:
        again = tickets(hit for hit in (candidate.hits if candidate else ()) if hit.attempt.at > since)
    total = count(tested)
    smooth = count(each for each in tested if each.success and len(each.attempts) == 1)
    said = FollowUp(proposal=applied.id, title=applied.title, verdict="did_not_work", says="")
    if again:
        return said.but(says=f"The trouble came back in {again:,} of {counted(total)} since it was applied.")
    if broken := [each.ticket for each in tested if each.broken and rules]:
        return said.but(says=f"It shaped {broken[-1]}, which was marked as an incident.")
    if total < (HABIT if rules else _LEAST_QUIET):
        return said.but(verdict="too_early", says=f"{counted(total).capitalize()} could have shown it so far.")
    if not rules:
        return said.but(verdict="worked", says=f"It has not happened again in {counted(total)}.")
    says = f"{smooth:,} of the {counted(total)} that it shaped passed first time."
    if applied.errors and 2 * smooth >= total:  # it may have traded its error for a worse one
        return said.but(verdict="worked", says=f"Its error has not come back. {says}")
    return said.but(verdict="worked" if smooth >= MOSTLY * total else "did_not_work", says=says)


def _after_retiring(applied: Proposal, services: Sequence[PlaybookHistory]) -> FollowUp:
    assert applied.retires and applied.retires.rule
    since = applied.events[-1].at
    rule = applied.retires.rule
    said = FollowUp(proposal=applied.id, title=applied.title, verdict="did_not_work", says="")
    without: list[Episode] = []
    for service in services:
        for lesson in service.standing:
            if lesson.rule and lesson.created_at > since and subjects(lesson.rule) & subjects(rule):
                return said.but(says=f"Plans follow `{lesson.rule}` again, by {lesson.guide or f'lesson {lesson.id}'}.")
        alters = service.alteration([rule])
        without += [
            each for each in service.episodes if each.attempts[0].at > since and alters(each, each.attempts[0].plan)
        ]
    if broken := [each.ticket for each in without if each.broken]:
        return said.but(says=f"{broken[-1]} ran without the rule, and was marked as an incident.")
    total = count(without)
    if total < HABIT:
        return said.but(verdict="too_early", says=f"{counted(total).capitalize()} ran without the rule so far.")
    smooth = count(each for each in without if each.success and len(each.attempts) == 1)
    says = f"{smooth:,} of the {counted(total)} that ran without the rule passed first time."
    return said.but(verdict="worked" if smooth >= MOSTLY * total else "did_not_work", says=says)
