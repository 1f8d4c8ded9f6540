"""Makes a proposal of a confirmed candidate."""

from collections.abc import Mapping
from difflib import unified_diff

from twiceshy_core.review import applying, backtest, caution
from twiceshy_core.review.candidates import Candidate
from twiceshy_core.review.findings import Review
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import key_of, sample
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.proposals import Proposal

_EVIDENCE = 10
_DOUBTS = 3


def proposal(
    candidate: Candidate, review: Review, services: Mapping[str, PlaybookHistory], guides: Mapping[str, Guide]
) -> Proposal:
    remedy = candidate.remedy
    assert remedy
    guide = remedy.guide
    diff = f"--- twiceshy.yaml\n+++ twiceshy.yaml\n{remedy.snippet}\n"
    old = guides.get(guide.name) if guide else None
    bound = [services[name] for name in (guide.playbooks if guide else candidate.playbooks) if name in services]
    rules = guide.rules if guide and guide.active else ()
    if lesson := remedy.retires:
        diff = f"--- lesson {lesson.id}, proven\n+++ lesson {lesson.id}, retired\n-rule: {lesson.rule}\n"
    if guide:
        guide = guide.but(version=old.version + 1 if old else 1)
        was, now = (f"{guide.kind} {guide.name}, version {number}" for number in (guide.version - 1, guide.version))
        diff = "".join(
            f"{line}\n" for line in unified_diff(old.lines if old else [], guide.lines, was, now, lineterm="", n=20)
        )
    added = [rule for rule in rules if not (old and old.active and rule in old.rules)] or rules
    proven = [] if remedy.retires else [each for service in bound for each in service.proven]
    absorbs = (each for each in proven if applying.is_absorbed(each, rules))
    doubts = {said for each in bound for said in caution.doubts(added, each.playbook, [*each.standing, *each.lessons])}
    return Proposal(
        id=key_of(review.id, candidate.key),
        review=review.id,
        key=candidate.key,
        kind=remedy.kind,
        pattern=candidate.pattern,
        playbooks=tuple(service.name for service in bound),
        title=remedy.title,
        rationale=" ".join([remedy.rationale, *sorted(doubts)[:_DOUBTS]]),
        support=candidate.support,
        confidence=round(candidate.confidence, 2),
        evidence=sample(candidate.hits, _EVIDENCE),
        diff=diff,
        backtest=remedy.backtest or backtest.of(candidate, added, bound),
        created_at=review.started_at,
        guide=guide,
        absorbs=tuple(lesson.id for lesson in absorbs),
        retires=remedy.retires,
        errors=remedy.errors,
        base={service.name: applying.base(service.playbook, guide) for service in bound},
    )
