"""Errors that several tickets met, and what got them past it."""

from collections import defaultdict
from collections.abc import Iterator

from twiceshy_core.learning.rules import Rule
from twiceshy_core.review import differences
from twiceshy_core.review.candidates import MOSTLY, TROUBLE, Candidate, counted, enforcing, narrowed
from twiceshy_core.review.history import Error, Hit, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory

_COMMONEST = 30
_AGREEMENT = 0.6


def recurring_errors(service: PlaybookHistory) -> Iterator[Candidate]:
    met: defaultdict[str, list[Hit]] = defaultdict(list)
    for episode in service.episodes:
        for key, attempt in {each.error.key: each for each in episode.attempts if each.error}.items():
            met[key].append(Hit(episode, attempt))
    for hits in sorted(met.values(), key=len, reverse=True)[:_COMMONEST]:
        error = hits[-1].attempt.error
        assert error
        yield _explained(service, error, hits)


def _explained(service: PlaybookHistory, error: Error, hits: list[Hit]) -> Candidate:
    retried = []
    by_hand = []
    fixed: defaultdict[tuple[str, ...], list[tuple[Hit, tuple[Rule, ...]]]] = defaultdict(list)
    for hit in hits:
        failed, past = hit.episode.ending(error)
        if past and (rules := service.difference(failed.plan, past.plan)):
            mended = Hit(
                hit.episode,
                failed,
                f"{'rehearsal' if past.rehearsed else 'trial'} {past.number} got past it with {past.plan}",
            )
            fixed[tuple(map(differences.gist, rules))].append((mended, rules))
        elif hit.episode.status == "resolved" or (past and hit.episode.was_helped(failed, past)):
            by_hand.append(hit)
        elif past and past.plan is failed.plan:
            retried.append(hit)
    fix = max(fixed.values(), key=len, default=[])
    mends = [hit for hit, _ in fix]
    total = tickets(hits)
    summary = f"{error.step} fails with {error}"
    share = max(map(tickets, (mends, retried, by_hand))) / total
    found = Candidate(error.key, "recurring_error", (service.name,), summary, hits, share, TROUBLE)
    if tickets(retried) >= _AGREEMENT * total:
        return found.rejected("inherent", f"A plain retry passed in {counted(tickets(retried))} of {total:,}.")
    if tickets(by_hand) >= _AGREEMENT * total:
        return found.rejected(
            "inherent", f"It passed only once a person had stepped in, in {counted(tickets(by_hand))} of {total:,}."
        )
    if tickets(mends) < _AGREEMENT * total:
        return found.rejected("unsupported", "No one change to the plan got most of these tickets past it.")
    rules = tuple(map(differences.strictest, zip(*(rules for _, rules in fix), strict=True)))
    latest = mends[-20:]
    enforcers = [enforcer for hit in latest if (enforcer := service.enforcer(rules, hit.episode))]
    if len(enforcers) >= MOSTLY * len(latest):
        return found.rejected("handled", f"{enforcers[-1]} already makes plans {differences.spoken(rules)}.")
    how = f"once the plan was changed to {differences.spoken(rules)}"
    if any(each != rules for _, each in fix):
        how = f"with a changed value; to {differences.spoken(rules)} would have served them all"
    rationale = (
        f"In {counted(total)}, {error.step} failed with {error} or the like. "
        f"{'All' if tickets(mends) == total else f'{tickets(mends):,}'} of them got past it {how}. "
        "Nothing enforces that, so the next such ticket may fail before it passes."
    )
    rules = narrowed(rules, service, mends)
    if rules[0].when:
        rationale += f" It was needed only {differences.condition(*next(iter(rules[0].when.items())))}."
    found = Candidate(error.key, "recurring_error", (service.name,), summary, mends, share, TROUBLE)
    return found.answered(enforcing(service, rules, mends, rationale, errors=(error.key,)))
