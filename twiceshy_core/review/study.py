"""The part of a review that needs no model: mine, check, compare and draft."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from twiceshy_core.review import comparing, drafting
from twiceshy_core.review.candidates import Candidate, counted
from twiceshy_core.review.findings import Finding, Review
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.miners import errors, foreseeable, habits, incidents, needless, people, settled, waste
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.proposals import Proposal, ReviewDraft
from twiceshy_core.review.wording import content

_MOST_PROPOSALS = 10
_MOST_REJECTED = 50
_MOST_ONE_OFFS = 10
# Several patterns may call for one change, and the first gets the proposal. A skill may include single rules.
_ORDER = (
    "incident",
    "needless_rule",
    "repeated_sequence",
    "settled_lesson",
    "recurring_error",
    "human_fix",
    "foreseeable_failure",
    "wasted_step",
    "repeated_request",
    "repeated_fetch",
)


@dataclass
class Study:
    review: Review
    services: Mapping[str, PlaybookHistory]
    guides: Mapping[str, Guide]
    """The latest version of each."""
    proposals: Sequence[Proposal]
    """Newest first."""
    last: Review | None

    def __post_init__(self) -> None:
        self._earlier = {finding.key: finding for finding in self.last.findings} if self.last else {}
        self._focus = content(self.review.focus)
        self._new: list[Proposal] = []
        self._refreshed: list[Proposal] = []

    def draft(self) -> ReviewDraft:
        candidates = {each.key: each for each in sorted(self._mined(), key=self._rank, reverse=True)}
        findings = [self._judged(each) for each in sorted(candidates.values(), key=self._rank)]
        follow_ups = [
            comparing.follow_up(
                each, [s for n, s in self.services.items() if n in each.playbooks], candidates.get(each.key)
            )
            for each in self.proposals
            if each.status == "applied" and not self._was_retired(each)
        ]
        episodes = [episode for service in self.services.values() for episode in service.episodes]
        review = self.review.but(runs=len(episodes), trials=sum(len(each.attempts) for each in episodes))
        review = review.but(findings=_worth_keeping(findings), follow_ups=tuple(follow_ups))
        return ReviewDraft(review=review, new=tuple(self._new), refreshed=tuple(self._refreshed))

    def _mined(self) -> Iterator[Candidate]:
        yield from needless.needless_rules(self.services, self.proposals)
        yield from habits.habits(list(self.services.values()))
        for service in self.services.values():
            yield from settled.settled_lessons(service)
            yield from errors.recurring_errors(service)
            yield from foreseeable.foreseeable_failures(service)
            yield from incidents.missing_checks(service)
            yield from waste.wasted_steps(service)
            yield from waste.repeated_fetches(service)
            yield from people.human_fixes(service)
            yield from people.repeated_scripts(service)

    def _in_focus(self, candidate: Candidate) -> bool:
        said = (
            candidate.summary,
            candidate.pattern,
            *candidate.playbooks,
            candidate.remedy.title if candidate.remedy else "",
        )
        return bool(self._focus and self._focus & content(" ".join(said)))

    def _rank(self, candidate: Candidate) -> tuple[bool, int, int, str]:
        return not self._in_focus(candidate), _ORDER.index(candidate.pattern), -candidate.support, candidate.key

    def _judged(self, candidate: Candidate) -> Finding:
        finding = Finding(
            key=candidate.key,
            pattern=candidate.pattern,
            playbooks=candidate.playbooks,
            summary=candidate.summary,
            support=candidate.support,
            confidence=round(candidate.confidence, 2),
            verdict=candidate.verdict,
            reason=candidate.reason,
            trend="persistent" if candidate.key in self._earlier else "new",
            last_seen=candidate.last_seen,
        )
        if candidate.support < (needs := candidate.needs - self._in_focus(candidate)):
            return finding.but(
                verdict="one_off", reason=f"It shows in {counted(candidate.support)}, and needs {needs}."
            )
        is_refuted = candidate.pattern == "incident" and candidate.verdict == "unsupported"
        if is_refuted and any(each.key == candidate.key and each.status == "pending" for each in self.proposals):
            return finding.but(trend="resolved")  # which puts the reason in the proposal's rationale
        is_trouble = candidate.pattern in ("recurring_error", "human_fix", "wasted_step")
        lasts = candidate.pattern in ("settled_lesson", "incident", "needless_rule")
        may_fade = is_trouble or (candidate.remedy and not lasts)
        if may_fade and (quiet := comparing.quiet_spell(candidate, self.services)):
            reason = f"It has not shown in the last {counted(quiet)}. {candidate.reason}".strip()
            return finding.but(verdict="handled", trend="resolved", reason=reason)
        return self._proposed(candidate, finding) if candidate.remedy else finding

    def _proposed(self, candidate: Candidate, finding: Finding) -> Finding:
        earlier = self._earlier.get(candidate.key)
        if earlier and earlier.refused_at and finding.support < 2 * earlier.refused_at:
            return finding.but(verdict=earlier.verdict, reason=earlier.reason, refused_at=earlier.refused_at)
        is_full = len(self._new) >= _MOST_PROPOSALS
        waiting = finding.but(reason=f"It waits, since a review makes at most {_MOST_PROPOSALS} proposals.")
        if is_full and not any(each.key == candidate.key for each in self.proposals):
            return waiting
        wanted = candidate.remedy.guide if candidate.remedy and not candidate.remedy.retires else None
        if wanted and (retirement := self._retirement_against(candidate, wanted)):
            return finding.but(
                verdict="handled", reason=f"Proposal {retirement.id} retires it.", proposal=retirement.id
            )
        if wanted and (known := self.guides.get(wanted.name)) and known.says(wanted):
            return finding.but(verdict="handled", reason=f"{known.name} already says so.", proposal=known.proposal)
        proposal = drafting.proposal(candidate, self.review, self.services, self.guides)
        if wider := next((each for each in (*self._new, *self._refreshed) if each.includes(proposal)), None):
            return finding.but(reason=f"Proposal {wider.id} includes it.", proposal=wider.id)
        for old in (each for each in self.proposals if each.key == proposal.key or each.includes(proposal)):
            if old.status == "pending" and old.is_same(proposal):
                self._refreshed.append(
                    proposal.but(id=old.id, review=old.review, created_at=old.created_at, reading=old.reading)
                )
                return finding.but(reason=f"Proposal {old.id} is still pending.", proposal=old.id)
            if old.status == "applied" and not (proposal.retires or (proposal.guide and proposal.guide.rules)):
                return finding.but(verdict="handled", reason=f"Proposal {old.id} was applied.", proposal=old.id)
            if why := comparing.refusal(candidate, old):
                return finding.but(verdict="handled", reason=why, proposal=old.id)
        if is_full:
            return waiting
        self._new.append(proposal)
        return finding.but(reason=f"It became proposal {proposal.id}.", proposal=proposal.id)

    def _retirement_against(self, candidate: Candidate, wanted: Guide) -> Proposal | None:
        """A rule is not proposed while its retirement waits, nor afterwards on the evidence from before."""
        applied = [each for each in self.proposals if each.status == "applied"]
        since = [each for each in applied if each.events[-1].at > candidate.last_seen]
        return comparing.retirement(wanted.rules, wanted.playbooks, [*self._new, *self._refreshed, *since])

    def _was_retired(self, applied: Proposal) -> bool:
        """Whether a later proposal has taken its rule away, so that it shapes no more tickets."""
        later = [each for each in self.proposals if each.status == "applied" and each.created_at > applied.created_at]
        rules = applied.guide.rules if applied.guide and not applied.retires else ()
        return bool(comparing.retirement(rules, applied.playbooks, later))


def _worth_keeping(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    confirmed = [each for each in findings if each.verdict == "confirmed" or each.refused_at]
    one_offs = [each for each in findings if each.verdict == "one_off" and not each.refused_at]
    rejected = [each for each in findings if each.verdict not in ("confirmed", "one_off") and not each.refused_at]
    return (*confirmed, *rejected[:_MOST_REJECTED], *one_offs[:_MOST_ONE_OFFS])
