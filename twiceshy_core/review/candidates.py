"""A pattern that a miner has found, and the change that would answer it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.rules import LABEL, Rule, fact_value
from twiceshy_core.review import differences
from twiceshy_core.review.findings import Pattern, Verdict
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import Hit, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory, kinds
from twiceshy_core.review.proposals import Backtest, Kind

TROUBLE = 3
"""Tickets that make trouble a pattern."""
HABIT = 5
"""Tickets that make a habit one. That a plan passed is weaker evidence than that it mended a failure."""
MOSTLY = 0.8


@dataclass(frozen=True)
class Remedy:
    kind: Kind
    title: str
    rationale: str
    guide: Guide | None = None
    snippet: str = ""
    """For `tool_access`: the lines that the config needs."""
    errors: tuple[str, ...] = ()
    backtest: Backtest | None = None
    """Of a check or a retirement, which is not replayed as a new rule is."""
    retires: Lesson | None = None


@dataclass(frozen=True)
class Candidate:
    key: str
    pattern: Pattern
    playbooks: tuple[str, ...]
    summary: str
    hits: Sequence[Hit]
    confidence: float
    needs: int
    """The least support."""
    remedy: Remedy | None = None
    verdict: Verdict = "confirmed"
    reason: str = ""

    @cached_property
    def support(self) -> int:
        return tickets(self.hits)

    @cached_property
    def last_seen(self) -> datetime:
        return max(hit.attempt.at for hit in self.hits)

    def rejected(self, verdict: Verdict, reason: str) -> "Candidate":
        return replace(self, verdict=verdict, reason=reason, remedy=None)

    def answered(self, remedy: Remedy) -> "Candidate":
        return replace(self, remedy=remedy)


def enforcing(
    service: PlaybookHistory,
    rules: Sequence[Rule],
    hits: Sequence[Hit],
    rationale: str,
    text: str = "",
    errors: tuple[str, ...] = (),
) -> Remedy:
    """Rules go in a skill whose steps they touch. Otherwise an order goes in the runbook, a setting in instructions."""
    action = differences.spoken(rules)
    facts = common_facts(hits)
    if skill := service.skill_with(rules):
        fixed = skill.but(rules=(*skill.rules, *rules))
        return Remedy("skill_fix", f"In the skill {skill.name}, {action}", rationale, fixed, errors=errors)
    name = slug(service.name, *map(differences.gist, rules), *(word for each in rules[0].when.items() for word in each))
    text = text or f"{action[0].upper()}{action[1:]}."
    guide = Guide(name=name, kind="runbook", playbooks=(service.name,), rules=tuple(rules), text=text, facts=facts)
    if differences.steps_in(rules):
        return Remedy("skill_fix", f"In {service.name}'s runbook, {action}", rationale, guide, errors=errors)
    return Remedy(
        "instruction_update", f"For {service.name}, {action}", rationale, guide.but(kind="instruction"), errors=errors
    )


def narrowed(rules: Sequence[Rule], service: PlaybookHistory, troubled: Sequence[Hit]) -> tuple[Rule, ...]:
    """With a condition, if all the troubled tickets share one that sets them apart from those that did without."""
    common = common_facts(troubled)
    shared = {name: common[name] for name in common if name in service.playbook.facts or name.startswith(LABEL)}
    if len(troubled) < 2 or not shared:
        return tuple(rules)
    alters = service.alteration(rules)
    fine = [hit.episode.facts for hit in service.passes if alters(hit.episode, hit.attempt.plan)]

    def overlap(name: str) -> float:
        """Tickets that ran before a fact was declared say nothing about it."""
        known = [value for facts in fine if (value := fact_value(facts, name)) is not None]
        return known.count(shared[name]) / len(known) if len(known) >= TROUBLE else 1

    share, name = min((overlap(name), name) for name in shared)
    return tuple(rule.but(when={name: shared[name]}) if share <= 1 - MOSTLY else rule for rule in rules)


def common_facts(hits: Sequence[Hit]) -> dict[str, str]:
    return dict(fact for fact, times in kinds(hits).items() if times == len(hits))


def slug(*words: str) -> str:
    said = " ".join(words).replace(">=", "floor").replace("<=", "ceiling").lower()
    name = re.sub(r"[\W_]+", "-", said).strip("-")
    return name if len(name) <= 80 else f"{name[:69]}-{key_of(name)}"


def counted(number: int, noun: str = "ticket") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else f"no {noun}"
