"""Ways in which passing plans keep leaving the runbook: sequences of steps, and what a kind of request needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from twiceshy_core.learning.rules import LABEL, Order, Rule, flaw
from twiceshy_core.review import differences
from twiceshy_core.review.candidates import HABIT, MOSTLY, Candidate, Remedy, common_facts, counted, enforcing, slug
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import Hit, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory, kinds

_COMMONEST = 20
_TO_SHARE = 2  # tickets of its own, for a playbook to share a skill


@dataclass(frozen=True)
class _Habit:
    service: PlaybookHistory
    rule: Rule
    hits: list[Hit]
    chances: int
    """Tickets of its kind that have passed since it first showed."""

    @property
    def is_firm(self) -> bool:
        return tickets(self.hits) >= MOSTLY * self.chances

    @property
    def is_current(self) -> bool:
        """Under an older config, what now looks like a habit may have been the runbook."""
        return self.hits[-1].attempt.digest == self.service.playbook.digest

    @property
    def added(self) -> list[str]:
        steps = self.rule.steps if isinstance(self.rule, Order) else ()
        return [
            step for step in steps if step in self.service.playbook.steps and step not in self.service.playbook.runbook
        ]


def habits(services: Sequence[PlaybookHistory]) -> Iterator[Candidate]:
    sequences: defaultdict[str, list[_Habit]] = defaultdict(list)
    for service in services:
        found = list(_habits(service))
        for habit in found:
            if len(habit.added) < 2:
                yield _request(habit)
            elif tickets(habit.hits) >= _TO_SHARE:
                sequences[f"{habit.rule} {habit.is_firm}"].append(habit)
        yield from _plain_requests(service, {fact for habit in found for fact in habit.rule.when.items()})
    skills = [guide for service in services for guide in service.in_force if guide.kind == "skill"]
    yield from (_sequence(group, skills) for group in sequences.values())


def _habits(service: PlaybookHistory) -> Iterator[_Habit]:
    uses: defaultdict[str, list[tuple[Hit, Rule]]] = defaultdict(list)
    for hit in service.passes:
        for rule in service.difference(service.runbook(hit.episode), hit.attempt.plan):
            if not service.was_forced(hit.attempt, rule):
                uses[differences.gist(rule)].append((hit, rule))
    for used in sorted(uses.values(), key=len, reverse=True)[:_COMMONEST]:
        commonest = Counter(str(rule) for _, rule in used).most_common(1)[0][0]
        rule = next(rule for _, rule in used if str(rule) == commonest)
        hits = [hit for hit, own in used if differences.covers(own, rule)]
        alters = service.alteration([rule])
        if tickets(hits) < 2:
            continue
        began = min(hit.attempt.at for hit in hits)
        later = (hit for hit in service.passes if hit.attempt.at >= began)
        chances = [hit for hit in later if alters(hit.episode, service.runbook(hit.episode))]
        habit = _Habit(service, rule, hits, max(tickets(chances), tickets(hits)))
        yield habit if habit.is_firm else _of_a_kind(habit, chances)


def _of_a_kind(habit: _Habit, chances: list[Hit]) -> _Habit:
    """The habit as that of the kind of request which explains most of it, if other kinds seldom have it."""
    for fact, times in takewhile(lambda each: 2 * each[1] >= len(habit.hits), kinds(habit.hits).most_common()):
        everywhere = sum(hit.episode.facts.get(fact[0]) == fact[1] for hit in chances)
        elsewhere = (len(habit.hits) - times) / max(len(chances) - everywhere, 1)
        rule = habit.rule.but(when=dict([fact]))
        if times >= MOSTLY * everywhere and elsewhere <= 1 - MOSTLY and not flaw(rule, habit.service.playbook):
            hits, alike = ([hit for hit in group if rule.applies(hit.episode.facts)] for group in (habit.hits, chances))
            return _Habit(habit.service, rule, hits, max(tickets(alike), tickets(hits)))
    return habit


def _checked(found: Candidate, group: Sequence[_Habit]) -> Candidate | None:
    """The candidate as rejected, if it is to be."""
    if not group[0].is_firm:
        return found.rejected("unsupported", "Other tickets passed without it, and no fact or label tells them apart.")
    if not any(habit.is_current for habit in group):
        return found.rejected("unsupported", "No plan has done so since the playbook last changed.")
    return None


def _request(habit: _Habit) -> Candidate:
    service = habit.service
    rule = habit.rule
    support = tickets(habit.hits)
    key = key_of("request", service.name, differences.gist(rule))
    action = differences.spoken([rule])
    found = Candidate(
        key, "repeated_request", (service.name,), f"Plans {action}", habit.hits, support / habit.chances, HABIT
    )
    if enforcer := service.enforcer([rule], habit.hits[-1].episode):
        return found.rejected("handled", f"{enforcer} already makes them.")
    rationale = (
        f"{support:,} of the last {counted(habit.chances)}{' of this kind' if rule.when else ''} passed with a plan "
        f"that was changed to {differences.spoken([rule.but(when={})])}. Nothing enforces that, so it is worked out "
        "anew each time, and the rules brain would start without it."
    )
    return _checked(found, [habit]) or found.answered(enforcing(service, [rule], habit.hits, rationale))


def _sequence(group: list[_Habit], skills: Sequence[Guide]) -> Candidate:
    rule = group[0].rule
    skill = next((guide for guide in skills if rule in guide.rules), None)
    # Plans that the skill itself has shaped are no evidence for sharing it.
    joining = [habit for habit in group if skill and habit.service.name not in skill.playbooks]
    group, needs = (joining, _TO_SHARE) if joining else (group, HABIT)
    hits = [hit for habit in group for hit in habit.hits]
    names = tuple(habit.service.name for habit in group)
    chances = sum(habit.chances for habit in group)
    assert isinstance(rule, Order)
    key = key_of("sequence", rule.steps, rule.when, group[0].is_firm)
    chain = " → ".join(rule.steps)
    found = Candidate(key, "repeated_sequence", names, f"Plans run {chain}", hits, tickets(hits) / chances, needs)
    enforcers = [habit.service.enforcer([rule], habit.hits[-1].episode, lessons=False) for habit in group]
    if all(enforcers):
        return found.rejected("handled", f"{enforcers[0]} already makes them.")
    if rejected := _checked(found, group):
        return rejected
    action = differences.spoken([rule])
    where = " and ".join(names)
    rationale = (
        f"{tickets(hits):,} of the last {counted(chances)}{' of this kind' if rule.when else ''} for {where} passed "
        f"with {chain}, which {'their runbooks lack' if len(names) > 1 else 'its runbook lacks'}. As a skill it has a "
        "name and versions, and binds each first plan, whichever brain makes it."
    )
    if skill and joining:
        title = f"Share the skill {skill.name} with {where}"
        shared = (*skill.playbooks, *names)
        return found.answered(Remedy("skill_fix", title, rationale, skill.but(playbooks=shared)))
    if (
        (skill := group[0].service.skill_with([rule]))
        and skill.rules[0].when == rule.when
        and set(names) <= set(skill.playbooks)
    ):
        return found.answered(enforcing(group[0].service, [rule], hits, rationale))
    name = slug(*rule.steps, *(word for each in rule.when.items() for word in each))
    text = f"{action[0].upper()}{action[1:]}."
    skill = Guide(name=name, kind="skill", playbooks=names, rules=(rule,), text=text, facts=common_facts(hits))
    return found.answered(Remedy("new_skill", f"A skill for {where}: {action}", rationale, skill))


def _plain_requests(service: PlaybookHistory, special: set[tuple[str, str]]) -> Iterator[Candidate]:
    """The commonest labels whose tickets need nothing of their own."""
    labels = [
        fact for fact, _ in kinds(service.passes).most_common() if fact[0].startswith(LABEL) and fact not in special
    ]
    for name, value in labels[:3]:
        hits = [hit for hit in service.passes if hit.episode.facts.get(name) == value]
        share = sum(len(hit.episode.attempts) == 1 for hit in hits) / len(hits)
        summary = f"Tickets are labelled {name.removeprefix(LABEL)}"
        found = Candidate(
            key_of("label", service.name, name), "repeated_request", (service.name,), summary, hits, share, HABIT
        )
        yield found.rejected("inherent", f"They share no plan of their own, and {share:.0%} passed first time.")
