"""Replays a change over history. It runs nothing: it compares the plans that ran with those that would have."""

from collections.abc import Sequence
from typing import Literal

from twiceshy_core.learning.rules import Rule
from twiceshy_core.review.candidates import TROUBLE, Candidate, counted
from twiceshy_core.review.history import Hit, sample, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.proposals import Backtest

_EXAMPLES = 5
Group = Literal["intercepted", "altered", "unknown"]


def of(candidate: Candidate, rules: Sequence[Rule], services: Sequence[PlaybookHistory]) -> Backtest:
    """`rules` are those that the change adds, and `services` those that it binds."""
    if rules:
        return _replayed(rules, services)
    if candidate.pattern == "wasted_step":
        says = f"It would have spared {counted(candidate.support)} a failed trial, and altered no good deployment."
        return counting("clean", says, {"intercepted": candidate.hits})
    if candidate.pattern == "repeated_fetch":
        return Backtest(verdict="not_enough_evidence", says="It is words for Claude, which cannot be replayed.")
    says = "The step does not exist yet, so it cannot be replayed over the tickets that needed it."
    return counting("not_enough_evidence", says, {"unknown": candidate.hits})


def _replayed(rules: Sequence[Rule], services: Sequence[PlaybookHistory]) -> Backtest:
    groups: dict[Group, list[Hit]] = {"intercepted": [], "altered": [], "unknown": []}
    followed = []
    for service in services:
        alters = service.alteration(rules)
        episodes = service.episodes
        if all(rule.when for rule in rules):
            episodes = [each for each in episodes if any(rule.applies(each.facts) for rule in rules)]
        for episode in episodes:
            failed = [each for each in episode.attempts if each.error and alters(episode, each.plan)]
            passed = episode.success
            if failed and (mended := service.mended(episode, rules)):
                groups["intercepted"].append(Hit(episode, mended[0]))
            elif passed and alters(episode, passed.plan):
                groups["altered"].append(Hit(episode, passed))
            elif failed:
                groups["unknown"].append(Hit(episode, failed[0]))
            elif passed and alters(episode, service.runbook(episode)):
                followed.append(Hit(episode, passed))
    intercepted, altered, unknown = map(tickets, groups.values())
    says = (
        f"It would have intercepted {counted(intercepted, 'failure')} "
        f"and altered {counted(altered, 'good deployment')}."
        + (f" For {counted(unknown, 'other failure')}, nothing shows whether it would have helped." if unknown else "")
        + (f" {counted(tickets(followed), 'more ticket')} passed with it." if followed else "")
    )
    is_thin = not intercepted or unknown > intercepted or intercepted + tickets(followed) < TROUBLE
    verdict: Literal["clean", "mixed", "not_enough_evidence"]
    verdict = "not_enough_evidence" if is_thin else "mixed" if altered else "clean"
    return counting(verdict, says, dict(groups)).but(unchanged=tickets(followed))


def counting(
    verdict: Literal["clean", "mixed", "not_enough_evidence"], says: str, groups: dict[Group, Sequence[Hit]]
) -> Backtest:
    examples = {name: sample(hits, _EXAMPLES) for name, hits in groups.items() if hits}
    return Backtest(verdict=verdict, says=says, examples=examples).but(
        **{n: tickets(hits) for n, hits in groups.items()}
    )
